#include "query/resolve/variables.h"

#include "query/resolve/suggest.h"
#include "schema/base/text.h"

/* How surely a site is in a scope. Ranges have no views, so at their edges it is not sure. */
enum presence { OUTSIDE, AT_END, AT_START, INSIDE };

/* One variable of the site's function, and the innermost scope there that has it. */
struct candidate {
	const struct variable *variable;
	const struct scope *scope;
	const struct binding *binding;
	enum presence presence;
};

uint32_t site_unit(const struct site *site)
{
	return site->body ? site->body->scopes.at[site->scope == NO_SCOPE ? 0 : site->scope].unit
			  : UINT32_MAX;
}

static bool is_at_instruction(const struct site *site)
{
	const struct row *row = row_at(site->body, site->at.address);

	return !row || row->address != site->at.address || row->view <= site->at.view;
}

static enum presence presence_in(const struct site *site, const struct scope *scope)
{
	uint64_t address = site->at.address;
	enum presence presence = OUTSIDE;

	if (scope->kind != SCOPE_BLOCK)
		return INSIDE;
	vec_each (range, &scope->ranges) {
		if (address < range->start || address > range->end)
			continue;

		enum presence here = address == range->start ? AT_START
				     : address == range->end ? AT_END
							     : INSIDE;

		if (is_at_instruction(site))
			here = address < range->end ? INSIDE : OUTSIDE;
		if (here > presence)
			presence = here;
	}
	return presence;
}

static const struct binding *binding_in(const struct body *body, const struct scope *scope,
					uint32_t variable)
{
	for (uint32_t i = scope->first_binding; i < scope->first_binding + scope->bindings; i++)
		if (body->bindings.at[i].variable == variable)
			return &body->bindings.at[i];
	return NULL;
}

static struct candidate candidate_for(const struct site *site, const struct function *function,
				      const struct variable *variable)
{
	const struct body *body = site->body;
	const struct scope *instance = &body->scopes.at[site->scope];
	struct candidate best = { .variable = variable };

	for (const struct scope *scope = instance;
	     scope <= vec_last(&body->scopes) &&
	     (scope == instance || scope->depth > instance->depth);
	     scope++) {
		if (scope->instance != site->scope)
			continue;

		const struct binding *binding =
			binding_in(body, scope, (uint32_t)(variable - function->variables.at));
		enum presence presence =
			binding || (variable->block && scope->block == variable->block)
				? presence_in(site, scope)
				: OUTSIDE;

		if (presence &&
		    (presence > best.presence || (presence == best.presence && binding)))
			best = (struct candidate){ variable, scope, binding, presence };
	}

	/* The function's outermost variables are in scope all through it, and its blocks' not
	 * before their line. */
	if (!variable->block) {
		best.presence = INSIDE;
		best.scope = best.scope ? best.scope : instance;
	} else if (site->entry || (site->file == function->file && site->line < variable->line)) {
		best.presence = OUTSIDE;
	}
	return best;
}

/* Whether a statement that is surely in the block comes at or after the site's line. */
static bool block_reaches_line(const struct site *site, const struct scope *block)
{
	vec_each (range, &block->ranges)
		for (uint32_t i = vec_rank(&site->body->rows, address, range->start);
		     i < site->body->rows.count && site->body->rows.at[i].address < range->end;
		     i++) {
			const struct row *row = &site->body->rows.at[i];
			bool last = row == vec_last(&site->body->rows) ||
				    row[1].address != row->address;

			if ((row->address > range->start || last) && row->file == site->file &&
			    row->line >= site->line &&
			    site_in_body(site->module, site->body, row->address).scope ==
				    site->scope)
				return true;
		}
	return false;
}

static bool is_below_stack(const struct query *query, const struct value *address)
{
	return address->kind == VALUE_REGISTER && address->number == query->arch->stack_pointer &&
	       address->offset < -(int64_t)query->arch->red_zone;
}

/*
 * One location for a whole scope claims too much: a slot or register is the
 * variable's only once something has been put there.
 */
static const char *unset_reason(const struct site *site, const struct variable *variable,
				const struct place *place)
{
	bool in_memory = place->kind == PLACE_MEMORY && place->value->kind != VALUE_ADDRESS;
	bool in_register = place->kind == PLACE_VALUE && place->value->kind == VALUE_REGISTER;

	if (!(variable->flags & VARIABLE_PARAMETER))
		return (in_memory || in_register) &&
				       (site->entry || (site->file == site_function(site)->file &&
							site->line <= variable->line))
			       ? "is not set yet here"
			       : NULL;
	if (site->scope && !scope_touches(&site->body->scopes.at[site->scope], site->at.address))
		return in_memory || in_register ? "is optimised out here" : NULL;
	return in_memory && site->scope && site->entry && body_is_optimised(site->body)
		       ? "may not be stored in its stack slot yet"
		       : NULL;
}

/*
 * GCC binds some parameters just after the row that marks an inline function's
 * entry. That row runs nothing, so the next view is still the entry.
 */
static const struct location *location_after_mark(const struct site *site,
						  const struct binding *binding)
{
	const row_vec *rows = &site->body->rows;
	uint64_t mark = (uint64_t)vec_rank(rows, address, site->at.address) + site->at.view;

	if (!site->entry || !site->scope || mark >= rows->count ||
	    rows->at[mark].address != site->at.address || rows->at[mark].file != site->file ||
	    rows->at[mark].line != site->line)
		return NULL;
	return location_at(binding, (struct point){ site->at.address, site->at.view + 1 });
}

static struct place place_of_binding(struct query *query, const struct site *site,
				     const struct variable *variable, const struct binding *binding)
{
	const struct location *location = binding ? location_at(binding, site->at) : NULL;

	if (!location && binding && variable->flags & VARIABLE_PARAMETER)
		location = location_after_mark(site, binding);
	if (!location && variable->flags & VARIABLE_FIXED)
		return evaluate(query, site, site->module, variable->location);
	if (!location)
		return no_place("is optimised out here");

	struct place place = evaluate(query, site, site->module, location->expression);
	const char *unset = binding->everywhere ? unset_reason(site, variable, &place) : NULL;

	if (place.kind == PLACE_MEMORY && is_below_stack(query, place.value))
		unset = "is in a stack slot that is not set up here";
	return unset ? no_place(unset) : place;
}

static const struct variable *global_in(const struct unit *unit, const char *name, uint32_t owner)
{
	vec_each (variable, &unit->globals)
		if (variable->block == owner && text_is(variable->name, name))
			return variable;
	return NULL;
}

static const struct variable *unit_global(const struct site *site, const char *name)
{
	return site->body ? global_in(store_unit(site->module, site_unit(site)), name, 0) : NULL;
}

static struct located global_located(struct query *query, const struct site *site,
				     const struct module *module, uint64_t unit,
				     const struct variable *variable)
{
	return (struct located){ .variable = variable,
				 .typed = { module->store, variable->type,
					    ref_make(module->number,
						     variable->block ? variable->block - 1 : unit),
					    0 },
				 .place = evaluate(query, site, module, variable->location) };
}

static const struct symbol *symbol_at(const struct module *module, uint64_t address,
				      const char *name)
{
	const struct label *label = store_label(module, address);

	if (label)
		vec_each (symbol, &label->symbols)
			if (text_is(symbol->name, name))
				return symbol;
	return NULL;
}

/* How near a module is to a site's: 2 for its own, 1 for vmlinux, 0 for another. */
static int nearness(const struct site *site, const struct module *module)
{
	return module == site->module ? 2 : is_vmlinux(module);
}

/* An `extern` variable is where the linker, or the module loader, would find its name. */
static struct place place_of_extern(struct query *query, const struct site *site, const char *name)
{
	struct value address = { .kind = VALUE_ADDRESS };
	int best = -1;
	bool tied = false;

	vec_each (store, &query->stores) {
		struct name found = store_name(*store, name, query->arena);

		for (enum name_kind kind = NAMED_CODE; kind <= NAMED_DATA; kind++) {
			vec_each (ref, &found.refs[kind]) {
				const struct module *module =
					store_module(*store, ref_object(*ref));
				const struct symbol *symbol =
					symbol_at(module, ref_number(*ref), name);
				int merit = 2 * nearness(site, module);

				/* Linking may hide a global, so a local of vmlinux serves if it is
				 * the only one. */
				if (!symbol || (!(symbol->flags & SYMBOL_GLOBAL) &&
						(module != site->module || !is_vmlinux(module))))
					continue;
				merit += !!(symbol->flags & SYMBOL_GLOBAL);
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
		return no_place(tied ? "is defined in several modules"
				     : "is not defined in anything that was indexed");
	return (struct place){ .kind = PLACE_MEMORY, .value = value_new(query->arena, address) };
}

bool variable_find_local(struct query *query, const struct site *site, const char *name,
			 struct located *located)
{
	const struct function *function = site_function(site);
	struct candidate inner = { 0 };
	unsigned count = 0;

	vec_each (variable, &function->variables) {
		struct candidate candidate = text_is(variable->name, name)
						     ? candidate_for(site, function, variable)
						     : (struct candidate){ 0 };

		count += candidate.presence != OUTSIDE;
		if (candidate.presence &&
		    (!inner.presence || variable->block > inner.variable->block))
			inner = candidate;
	}
	if (!inner.presence)
		return false;

	/* At a block's edge, a name that is also an outer one's could mean either. */
	bool shadows = inner.presence != INSIDE && (count > 1 || unit_global(site, name));

	if (inner.presence == AT_END && !shadows)
		return false;
	*located =
		(struct located){ .variable = inner.variable,
				  .local = true,
				  .typed = { site->module->store, inner.variable->type,
					     ref_make(site->module->number, site_unit(site)), 0 } };
	if (shadows && !block_reaches_line(site, inner.scope))
		located->place = no_place("could be either of two variables of that name here");
	else if (inner.variable->flags & VARIABLE_DECLARED)
		located->place = place_of_extern(query, site, name);
	else
		located->place = place_of_binding(query, site, inner.variable, inner.binding);
	return true;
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
	return variable->flags & VARIABLE_EXTERNAL ? 4 + nearness(site, global->module)
						   : nearness(site, global->module);
}

/* Those of the highest merit. */
static global_vec build_globals(struct query *query, const struct site *site, const char *name)
{
	global_vec best = { 0 };

	vec_each (store, &query->stores) {
		u64_vec units = store_name(*store, name, query->arena).refs[NAMED_GLOBAL];

		u64s_sort_unique(&units);
		vec_each (unit, &units) {
			const struct module *module = store_module(*store, ref_object(*unit));

			vec_each (variable, &store_unit(module, ref_number(*unit))->globals) {
				struct global global = { module, ref_number(*unit), variable, 0 };

				if (!text_is(variable->name, name))
					continue;
				global.merit = merit_of(site, &global);
				if (best.count && global.merit > best.at->merit)
					best.count = 0;
				if (!best.count || global.merit == best.at->merit)
					vec_push(query->arena, &best, global);
			}
		}
	}
	return best;
}

static const char *home_of(const struct global *global)
{
	uint64_t unit = global->variable->block ? global->variable->block - 1 : global->unit;

	return store_path_of(global->module->store, store_unit(global->module, unit)->file);
}

static bool find_in_build(struct query *query, const struct site *site, const char *name,
			  struct located *located)
{
	global_vec globals = build_globals(query, site, name);
	string_vec homes = { 0 };

	if (!globals.count)
		return fail(query->error, ERROR_NOT_FOUND, "no variable %s", name);

	const struct global *global = globals.at;

	*located = global_located(query, site, global->module, global->unit, global->variable);
	if (global->variable->flags & (VARIABLE_EXTERNAL | VARIABLE_DECLARED)) {
		located->place = place_of_extern(query, site, name);
		return true;
	}
	if (globals.count == 1) {
		if (global->merit <= 2)
			query_warn(query, "%s is not in scope here; it is the static of %s", name,
				   home_of(global));
		return true;
	}
	vec_each (other, &globals)
		vec_push(query->arena, &homes, home_of(other));
	return fail(query->error, ERROR_AMBIGUOUS,
		    "%s is not in scope here, and is a static of several files: %s", name,
		    strings_join(query->arena, &homes, ", ", 4));
}

static bool declares(const struct function *function, const char *name)
{
	vec_each (variable, &function->variables)
		if (text_is(variable->name, name))
			return true;
	return false;
}

bool variable_find(struct query *query, const struct site *site, const char *name,
		   struct located *located)
{
	if (site->body && site->scope == NO_SCOPE)
		return fail(query->error, ERROR_UNAVAILABLE,
			    "%s cannot be read: the DWARF does not say which inlined copy this "
			    "line is of",
			    name);
	if (variable_find_local(query, site, name, located))
		return true;

	const struct variable *global = unit_global(site, name);

	if (!global && declares(site_function(site), name))
		return fail(query->error, ERROR_UNAVAILABLE, "%s is not in scope here", name);
	if (!global)
		return find_in_build(query, site, name, located);

	*located = global_located(query, site, site->module, site_unit(site), global);
	if (global->flags & VARIABLE_FIXED &&
	    !(global->flags & VARIABLE_EXTERNAL && located->place.kind == PLACE_MEMORY))
		return true;

	/* By its name, since a weak definition may have been overridden. */
	if (global->flags & (VARIABLE_EXTERNAL | VARIABLE_DECLARED)) {
		struct place linked = place_of_extern(query, site, name);

		if (linked.kind != PLACE_NONE || !(global->flags & VARIABLE_FIXED))
			located->place = linked;
		return true;
	}

	global_vec moved = build_globals(query, site, name);

	if (moved.count && moved.at->module == site->module &&
	    moved.at->variable->block == site_unit(site) + 1)
		*located = global_located(query, site, site->module, moved.at->unit,
					  moved.at->variable);
	return true;
}

string_vec variable_names(struct query *query, const struct site *site, enum variable_set set)
{
	const struct function *function = site_function(site);
	const variable_vec *variables =
		set == SET_GLOBALS && site->body
			? &store_unit(site->module, site_unit(site))->globals
			: &function->variables;
	string_vec names = { 0 };

	vec_each (variable, variables) {
		bool repeated = false;

		if (set == SET_PARAMETERS && !(variable->flags & VARIABLE_PARAMETER))
			continue;
		for (uint32_t i = 0; set != SET_GLOBALS && i < names.count && !repeated; i++)
			repeated = text_is(names.at[i], variable->name);
		if (!repeated)
			vec_push(query->arena, &names, variable->name);
	}
	return names;
}

const char *variable_suggestions(struct query *query, const struct site *site, const char *name)
{
	struct suggestions suggestions = { .arena = query->arena, .wanted = name };

	if (site->body && site->scope != NO_SCOPE)
		for (uint32_t outer = site->scope; outer;) {
			outer = site->body->scopes.at[outer].parent;

			const struct function *caller = store_function(
				site->module->store, site->body->scopes.at[outer].function);

			if (declares(caller, name))
				return arena_printf(
					query->arena,
					"; it belongs to %s, into which this code was inlined",
					caller->name);
		}
	vec_each (variable, &site_function(site)->variables)
		suggestions_offer(&suggestions, "", variable->name);
	if (!suggestions.count)
		suggestions_offer_names(&suggestions, query, 1U << NAMED_GLOBAL);
	if (!site->body || !site_function(site)->variables.count)
		return suggestions_text(&suggestions,
					"; the debug information has no variables for this code");
	return suggestions_text(&suggestions, "; -V lists the variables");
}

bool variable_of_binding(struct query *query, const struct site *site, uint64_t binding,
			 struct located *located)
{
	if (!site->body || binding - 1 >= site->body->bindings.count)
		return false;
	vec_each (scope, &site->body->scopes) {
		const struct function *function =
			binding - 1 - scope->first_binding < scope->bindings
				? store_function(site->module->store, scope->function)
				: NULL;
		const struct binding *target = &site->body->bindings.at[binding - 1];

		if (!function || target->variable >= function->variables.count)
			continue;

		/* The pointer's own location says that its target is alive, in whichever scope. */
		struct site there = *site;

		there.scope = 0;
		there.entry = false;
		there.file = UINT32_MAX;
		*located = (struct located){ .variable = &function->variables.at[target->variable],
					     .local = true };
		located->typed = (struct typed){ site->module->store, located->variable->type,
						 ref_make(site->module->number, scope->unit), 0 };
		located->place = place_of_binding(query, &there, located->variable, target);
		return true;
	}
	return false;
}
