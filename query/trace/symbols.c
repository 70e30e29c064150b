#include "query/trace/symbols.h"

#include <search.h>

#include "schema/base/text.h"

/* Wild values of a function pointer must not fill memory. */
enum { MOST_KEPT = 1 << 18 };

struct known {
	const struct module *module; /* of an indexed address; NULL for a live one */
	uint64_t address;
	struct spot spot;
	uint64_t live;
	bool absent;
};

static int compare_known(const void *a, const void *b)
{
	const struct known *x = a, *y = b;

	return x->module != y->module ? ORDER((uintptr_t)x->module, (uintptr_t)y->module)
				      : ORDER(x->address, y->address);
}

static void keep_node(void *node)
{
	(void)node;
}

void symbols_free(struct symbols *symbols)
{
	if (!symbols->loaded)
		return;
	tdestroy(symbols->known, keep_node);
	arena_free(&symbols->arena);
	*symbols = (struct symbols){ .query = symbols->query,
				     .kernel = symbols->kernel,
				     .arrivals = symbols->arrivals,
				     .refreshed = symbols->refreshed };
}

/* NAME SIZE USERS DEPENDENTS STATE ADDRESS [TAINTS], sorted. */
static string_vec loaded_modules(const struct kernel *kernel, struct arena *arena)
{
	char *text = kernel_read(kernel, "/proc/modules", arena);
	string_vec modules = { 0 };

	for (char *line; (line = strsep(&text, "\n"));) {
		const char *address = strstr(line, " 0x");

		if (address)
			vec_push(arena, &modules,
				 arena_printf(arena, "%.*s%.*s", (int)strcspn(line, " "), line,
					      (int)strcspn(address + 1, " ") + 1, address));
	}
	strings_sort_unique(&modules);
	return modules;
}

bool symbols_load(struct symbols *symbols)
{
	struct query own = *symbols->query;

	symbols_free(symbols);
	arena_init(&symbols->arena);
	own.arena = &symbols->arena;
	symbols->loaded = true;
	symbols->modules = loaded_modules(symbols->kernel, &symbols->arena);
	if (!layout_read(&symbols->layout, symbols->kernel, &own))
		symbols_free(symbols);
	return symbols->loaded;
}

/* Learns where a new module's init text is, and by when that has run. */
static void follow_arrival(struct symbols *symbols, struct arrival *arrival, struct arena *scratch,
			   uint64_t (*now)(void))
{
	const struct module *module = arrival->module;
	const char *state = kernel_read(
		symbols->kernel,
		arena_printf(scratch, "/sys/module/%s/initstate", module->object.name), scratch);

	if (!arrival->start && kernel_has_loaded(symbols->kernel, module, scratch))
		layout_address(&symbols->layout, module, arrival->section->address, scratch,
			       &arrival->start);
	if (state && !starts_with(state, "coming"))
		arrival->until = now();
}

static void add_arrivals(struct symbols *symbols, const char *line, struct arena *scratch)
{
	struct query own = *symbols->query;

	own.arena = scratch;

	const struct module *module =
		query_module(&own, arena_strndup(scratch, line, strcspn(line, " ")));

	if (module)
		vec_each (section, &module->object.sections)
			if (section->flags & SECTION_INIT && section->flags & SECTION_CODE)
				vec_push(symbols->query->arena, &symbols->arrivals,
					 (struct arrival){ module, section, 0, symbols->refreshed,
							   UINT64_MAX });
}

void symbols_refresh(struct symbols *symbols, uint64_t (*now)(void))
{
	if (!symbols->loaded)
		return;

	void *mark = arena_mark(&symbols->arena);
	uint64_t unloaded = symbols->unloaded, started = now();
	string_vec modules = loaded_modules(symbols->kernel, &symbols->arena);
	uint32_t stayed = 0, known = 0;

	vec_each (module, &modules) {
		while (known < symbols->modules.count &&
		       strcmp(symbols->modules.at[known], *module) < 0)
			known++;
		if (known < symbols->modules.count && text_is(symbols->modules.at[known], *module))
			stayed++;
		else
			add_arrivals(symbols, *module, &symbols->arena);
	}
	vec_each (arrival, &symbols->arrivals)
		if (arrival->until == UINT64_MAX)
			follow_arrival(symbols, arrival, &symbols->arena, now);
	arena_rewind(&symbols->arena, mark);
	symbols->refreshed = started;
	if (stayed < symbols->modules.count)
		unloaded = now();
	else if (stayed == modules.count)
		return;
	symbols_load(symbols);
	symbols->unloaded = unloaded;
}

/* NULL if it is not known, and there is no room for it. */
static const struct known *look_up(struct symbols *symbols, const struct module *module,
				   uint64_t address)
{
	struct known known = { .module = module, .address = address };
	struct known *const *node = tfind(&known, &symbols->known, compare_known);

	if (node || !symbols->loaded || symbols->kept == MOST_KEPT)
		return node ? *node : NULL;

	CLEANUP(arena_free) struct arena scratch;
	struct query own = *symbols->query;
	struct error ignored;

	arena_init(&scratch);
	own.arena = &scratch;
	own.error = &ignored;
	if (module)
		known.spot = spot_of_address(&own, module, address);
	known.absent =
		module ? !layout_address(&symbols->layout, module, address, &scratch, &known.live)
		       : !layout_spot(&symbols->layout, &own, address, &known.spot) ||
				 !known.spot.symbol;
	vec_detach(&symbols->arena, &known.spot.frames);
	symbols->kept++;
	node = tsearch(arena_copy(&symbols->arena, &known, sizeof(known)), &symbols->known,
		       compare_known);
	return node ? *node : NULL;
}

const struct spot *symbols_spot(struct symbols *symbols, uint64_t live, uint64_t time)
{
	const struct known *known = look_up(symbols, NULL, live);
	const struct arrival *owner = NULL;
	unsigned owners = 0;

	vec_each (arrival, &symbols->arrivals) {
		if (arrival->start && live - arrival->start < arrival->section->size &&
		    time >= arrival->since && time <= arrival->until) {
			owner = arrival;
			owners++;
		}
	}

	/* Init text is freed at once, and the next module may get the same addresses. */
	if (owner) {
		if (owners > 1 || (known && known->spot.frames.count))
			return NULL;
		known = look_up(symbols, owner->module,
				owner->section->address + (live - owner->start));
		return known && known->spot.symbol ? &known->spot : NULL;
	}
	return known && !known->absent &&
			       (time > symbols->unloaded || text_is(known->spot.module, "vmlinux"))
		       ? &known->spot
		       : NULL;
}

bool symbols_address(struct symbols *symbols, const struct module *module, uint64_t address,
		     uint64_t time, uint64_t *live)
{
	const struct known *known = look_up(symbols, module, address);

	*live = known ? known->live : 0;
	return known && !known->absent && (time > symbols->unloaded || is_vmlinux(module));
}
