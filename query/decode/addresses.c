#include "query/decode/addresses.h"

#include <search.h>

#include "schema/base/text.h"

/* Wild values of a function pointer must not fill memory. */
enum { MOST_KEPT = 1 << 18 };

struct known {
	const struct module *module; /* of an indexed address; NULL for a live one */
	uint64_t address;
	struct position position;
	uint64_t live;
	bool absent;
};

static int compare_known(const void *a, const void *b)
{
	const struct known *x = a, *y = b;

	return x->module != y->module ? ORDER((uintptr_t)x->module, (uintptr_t)y->module)
				      : ORDER(x->address, y->address);
}

void addresses_init(struct addresses *addresses, const struct kernel *kernel,
		    struct question *trace)
{
	*addresses = (struct addresses){ .kernel = kernel, .trace = trace };
	question_begin(&addresses->scratch, trace->indexes, &trace->options);
	question_begin(&addresses->current, trace->indexes, &trace->options);
}

static void forget(struct addresses *addresses)
{
	tree_free(&addresses->known);
	question_clear(&addresses->current);
	addresses->known = NULL;
	addresses->kept = 0;
	addresses->loaded = false;
}

void addresses_free(struct addresses *addresses)
{
	forget(addresses);
	question_end(&addresses->current);
	question_end(&addresses->scratch);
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

bool addresses_load(struct addresses *addresses)
{
	struct question *current = &addresses->current;

	forget(addresses);
	addresses->modules = loaded_modules(addresses->kernel, current->arena);
	addresses->loaded = load_map_read(&addresses->load_map, addresses->kernel, current);
	return addresses->loaded ||
	       fail(addresses->trace->error, current->error->code, "%s", current->error->message);
}

/* Learns where a new module's init text is, and by when that has run. */
static void follow_arrival(struct addresses *addresses, struct arrival *arrival,
			   struct arena *scratch)
{
	const struct module *module = arrival->module;
	const char *state = kernel_read(
		addresses->kernel,
		arena_printf(scratch, "/sys/module/%s/initstate", module->object.name), scratch);

	if (!arrival->start && kernel_has_loaded(addresses->kernel, module, scratch))
		load_map_address(&addresses->load_map, module, arrival->section->address, scratch,
				 &arrival->start);
	if (state && !starts_with(state, "coming"))
		arrival->until = kernel_clock(addresses->kernel);
}

static void add_arrivals(struct addresses *addresses, const char *line, struct arena *scratch)
{
	const struct module *module =
		indexes_module(addresses->trace->indexes,
			       arena_strndup(scratch, line, strcspn(line, " ")), scratch);

	if (module)
		vec_each (section, &module->object.sections)
			if (section->flags & SECTION_INIT && section->flags & SECTION_CODE)
				vec_push(addresses->trace->arena, &addresses->arrivals,
					 (struct arrival){ module, section, 0, addresses->refreshed,
							   UINT64_MAX });
}

void addresses_refresh(struct addresses *addresses)
{
	if (!addresses->loaded)
		return;

	struct arena *scratch = addresses->scratch.arena;
	uint64_t unloaded = addresses->unloaded, started = kernel_clock(addresses->kernel);

	question_clear(&addresses->scratch);

	string_vec modules = loaded_modules(addresses->kernel, scratch);
	uint32_t stayed = 0, known = 0;

	vec_each (module, &modules) {
		while (known < addresses->modules.count &&
		       strcmp(addresses->modules.at[known], *module) < 0)
			known++;
		if (known < addresses->modules.count &&
		    text_is(addresses->modules.at[known], *module))
			stayed++;
		else
			add_arrivals(addresses, *module, scratch);
	}
	vec_each (arrival, &addresses->arrivals)
		if (arrival->until == UINT64_MAX)
			follow_arrival(addresses, arrival, scratch);
	addresses->refreshed = started;
	if (stayed < addresses->modules.count)
		unloaded = kernel_clock(addresses->kernel);
	else if (stayed == modules.count)
		return;
	addresses_load(addresses);
	addresses->unloaded = unloaded;
}

/* Gives NULL if the address is not known yet, and there is no room for it. */
static const struct known *look_up(struct addresses *addresses, const struct module *module,
				   uint64_t address)
{
	struct known known = { .module = module, .address = address };
	struct known *const *node = tfind(&known, &addresses->known, compare_known);

	if (node)
		return *node;
	if (!addresses->loaded || addresses->kept == MOST_KEPT)
		return NULL;

	struct question *scratch = &addresses->scratch;
	const struct load_map *load_map = &addresses->load_map;

	question_clear(scratch);
	if (module) {
		known.position = position_of_address(scratch, module, address);
		known.absent =
			!load_map_address(load_map, module, address, scratch->arena, &known.live);
	} else {
		known.absent = !load_map_position(load_map, scratch, address, &known.position) ||
			       !known.position.symbol;
	}
	vec_detach(addresses->current.arena, &known.position.frames);
	addresses->kept++;
	node = tsearch(arena_copy(addresses->current.arena, &known, sizeof(known)),
		       &addresses->known, compare_known);
	return node ? *node : NULL;
}

const struct position *addresses_position(struct addresses *addresses, uint64_t live, uint64_t time)
{
	const struct known *known = look_up(addresses, NULL, live);
	const struct arrival *owner = NULL;
	unsigned owners = 0;

	vec_each (arrival, &addresses->arrivals) {
		if (arrival->start && live - arrival->start < arrival->section->size &&
		    time >= arrival->since && time <= arrival->until) {
			owner = arrival;
			owners++;
		}
	}

	/* Init text is freed at once, and the next module may get the same addresses. */
	if (owner) {
		if (owners > 1 || (known && known->position.frames.count))
			return NULL;
		known = look_up(addresses, owner->module,
				owner->section->address + (live - owner->start));
		return known && known->position.symbol ? &known->position : NULL;
	}
	if (!known || known->absent)
		return NULL;
	if (time <= addresses->unloaded && !text_is(known->position.module, "vmlinux"))
		return NULL;
	return &known->position;
}

bool addresses_address(struct addresses *addresses, const struct module *module, uint64_t address,
		       uint64_t time, uint64_t *live)
{
	const struct known *known = look_up(addresses, module, address);

	*live = known ? known->live : 0;
	return known && !known->absent && (time > addresses->unloaded || is_vmlinux(module));
}
