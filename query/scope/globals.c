#include "query/scope/globals.h"

#include "query/sites/files.h"
#include "schema/base/text.h"

const struct variable *unit_global(const struct site *site, const char *name)
{
	if (!site->body)
		return NULL;

	const struct unit *unit = store_unit(site->module, site_unit(site));

	vec_each (variable, &unit->globals)
		if (!variable->block && text_is(variable->name, name))
			return variable;
	return NULL;
}

static struct found_variable found_global(struct question *question, const struct site *site,
					  const struct module *module, uint64_t unit,
					  const struct variable *variable)
{
	return (struct found_variable){
		.variable = variable,
		.typed = { module->store, variable->type,
			   ref_make(module->number, variable->block ? variable->block - 1 : unit),
			   0, NULL },
		.storage = location_storage(question, site, module, variable->location)
	};
}

int module_nearness(const struct site *site, const struct module *module)
{
	if (module == site->module)
		return 2;
	return is_vmlinux(module) ? 1 : 0;
}

struct storage storage_of_extern(struct question *question, const struct site *site,
				 const char *name)
{
	struct term address = { .kind = TERM_ADDRESS };
	int best = -1;
	bool tied = false;

	vec_each (store, &question->indexes->stores) {
		struct name found = store_name(*store, name, question->arena);

		for (enum name_kind kind = NAMED_CODE; kind <= NAMED_DATA; kind++) {
			vec_each (ref, &found.refs[kind]) {
				const struct module *module =
					store_module(*store, ref_object(*ref));
				const struct symbol *symbol =
					symbol_named_at(module, ref_number(*ref), name);
				int merit = 2 * module_nearness(site, module);

				/* Linking may hide a global, so a sole local of vmlinux serves. */
				if (!symbol || (!(symbol->flags & SYMBOL_GLOBAL) &&
						(module != site->module || !is_vmlinux(module))))
					continue;
				if (symbol->flags & SYMBOL_GLOBAL)
					merit++;
				tied = merit == best || (merit < best && tied);
				if (merit > best) {
					best = merit;
					address.module = module;
					address.number = ref_number(*ref);
				}
			}
		}
	}
	if (best < 0 || tied)
		return no_storage(tied ? "is defined in several modules"
				       : "is not defined in anything that was indexed");
	return (struct storage){ .kind = STORAGE_MEMORY,
				 .term = term_new(question->arena, address) };
}

/* A definition in the build, and how well it answers to its name from a site. */
struct global {
	const struct module *module;
	uint64_t unit;
	const struct variable *variable;
	int merit;
};

typedef VEC(struct global) global_vec;

/*
 * Best is the unit's own static that link-time optimisation moved. Then come what
 * the linker would take, what it would take if only a declaration were indexed,
 * and last another file's static.
 */
static int merit_of(const struct site *site, const struct global *global)
{
	const struct variable *variable = global->variable;

	if (global->module == site->module && variable->block &&
	    variable->block - 1 == site_unit(site))
		return 12;
	if (variable->flags & VARIABLE_DECLARED)
		return 3;
	return variable->flags & VARIABLE_EXTERNAL ? 4 + module_nearness(site, global->module)
						   : module_nearness(site, global->module);
}

static const char *home_of(const struct global *global)
{
	uint64_t unit = global->variable->block ? global->variable->block - 1 : global->unit;

	return store_path_of(global->module->store, store_unit(global->module, unit)->file);
}

/* Gives the definitions of the highest merit. The name may end in @FILE. */
static global_vec build_globals(struct question *question, const struct site *site,
				const char *spelling)
{
	struct qualified_name wanted = name_split(question->arena, spelling);
	const char *name = wanted.name;
	global_vec best = { 0 };

	vec_each (store, &question->indexes->stores) {
		u64_vec units = store_name(*store, name, question->arena).refs[NAMED_GLOBAL];

		u64s_sort_unique(&units);
		vec_each (unit, &units) {
			const struct module *module = store_module(*store, ref_object(*unit));

			vec_each (variable, &store_unit(module, ref_number(*unit))->globals) {
				struct global global = { module, ref_number(*unit), variable, 0 };

				if (!text_is(variable->name, name) ||
				    (wanted.file && !path_matches(home_of(&global), wanted.file)))
					continue;
				global.merit = merit_of(site, &global);
				if (best.count && global.merit > best.at->merit)
					best.count = 0;
				if (!best.count || global.merit == best.at->merit)
					vec_push(question->arena, &best, global);
			}
		}
	}
	return best;
}

static bool is_foreign_static(const struct global *global)
{
	return global->merit <= 2;
}

static bool find_in_build(struct question *question, const struct site *site, const char *name,
			  struct found_variable *found)
{
	global_vec globals = build_globals(question, site, name);
	struct qualified_name wanted = name_split(question->arena, name);
	string_vec homes = { 0 };

	if (!globals.count ||
	    (!wanted.file && site_hides_private_names(site) && is_foreign_static(globals.at)))
		return fail(question->error, ERROR_NOT_FOUND, "no variable %s", name);

	const struct global *global = globals.at;

	*found = found_global(question, site, global->module, global->unit, global->variable);
	if (global->variable->flags & (VARIABLE_EXTERNAL | VARIABLE_DECLARED)) {
		found->storage = storage_of_extern(question, site, wanted.name);
		return true;
	}
	if (globals.count == 1)
		return true;
	vec_each (other, &globals)
		vec_push(question->arena, &homes,
			 arena_printf(question->arena, "%s@%s", wanted.name, home_of(other)));
	return fail(question->error, ERROR_AMBIGUOUS,
		    "%s is a static of several files; write one of %s", name,
		    strings_join(question->arena, &homes, ", ", 4));
}

void global_homes(struct question *question, const struct site *site, const char *name,
		  string_vec *homes)
{
	global_vec globals = build_globals(question, site, name);

	vec_each (global, &globals)
		vec_push(question->arena, homes, home_of(global));
}

bool global_find(struct question *question, const struct site *site, const char *name,
		 struct found_variable *found)
{
	const struct variable *global = unit_global(site, name);

	if (!global)
		return find_in_build(question, site, name, found);

	*found = found_global(question, site, site->module, site_unit(site), global);
	if (global->flags & VARIABLE_FIXED &&
	    !(global->flags & VARIABLE_EXTERNAL && found->storage.kind == STORAGE_MEMORY))
		return true;

	/* The symbol is found by its name, since a weak definition may have been overridden. */
	if (global->flags & (VARIABLE_EXTERNAL | VARIABLE_DECLARED)) {
		struct storage linked = storage_of_extern(question, site, name);

		if (linked.kind != STORAGE_NONE || !(global->flags & VARIABLE_FIXED))
			found->storage = linked;
		return true;
	}

	global_vec moved = build_globals(question, site, name);

	if (moved.count && moved.at->module == site->module &&
	    moved.at->variable->block == site_unit(site) + 1)
		*found = found_global(question, site, site->module, moved.at->unit,
				      moved.at->variable);
	return true;
}
