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
	*symbols = (struct symbols){ .query = symbols->query, .kernel = symbols->kernel };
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

void symbols_refresh(struct symbols *symbols, uint64_t (*now)(void))
{
	if (!symbols->loaded)
		return;

	void *mark = arena_mark(&symbols->arena);
	string_vec modules = loaded_modules(symbols->kernel, &symbols->arena);
	uint64_t unloaded = symbols->unloaded;
	uint32_t stayed = 0;

	vec_each (module, &modules)
		stayed += stayed < symbols->modules.count &&
			  text_is(*module, symbols->modules.at[stayed]);
	arena_rewind(&symbols->arena, mark);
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
