/*
 * A name may mean several variables of a function, each in a block of its own, and DWARF gives
 * a block's extent only by addresses. At an address where one block ends and the next begins,
 *
 *	{ int i = 1; use(i); }
 *	{ int i = 2; use(i); }
 *
 * the line decides which `i` is meant, and if it cannot, neither is read.
 */
#include "query/scope/variables.h"

#include "query/scope/enumerators.h"
#include "query/scope/macros.h"
#include "query/scope/tracepoints.h"
#include "query/sites/taking.h"
#include "query/store/suggest.h"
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

		enum presence here = address == range->end ? AT_END : INSIDE;

		if (address == range->start)
			here = AT_START;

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

	/* An outermost variable is always in scope, and one of a block not before its line. */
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

static bool is_below_stack(struct question *question, const struct term *address)
{
	return address->kind == TERM_REGISTER &&
	       address->number == question->indexes->arch->stack_pointer &&
	       address->offset < -(int64_t)question->indexes->arch->red_zone;
}

/*
 * One location for a whole scope claims too much: a slot or register is the
 * variable's only once something has been put there.
 */
static const char *unset_reason(const struct site *site, const struct variable *variable,
				const struct storage *storage)
{
	bool in_memory = storage->kind == STORAGE_MEMORY && storage->term->kind != TERM_ADDRESS;
	bool in_register = storage->kind == STORAGE_TERM && storage->term->kind == TERM_REGISTER;

	if (!in_memory && !in_register)
		return NULL;
	if (!(variable->flags & VARIABLE_PARAMETER))
		return site->entry || (site->file == site_function(site)->file &&
				       site->line <= variable->line)
			       ? "is not set yet here"
			       : NULL;
	if (site->scope && !scope_touches(&site->body->scopes.at[site->scope], site->at.address))
		return "is optimised out here";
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
	return location_at(binding, (struct view_address){ site->at.address, site->at.view + 1 });
}

static struct storage storage_of_binding(struct question *question, const struct site *site,
					 const struct variable *variable,
					 const struct binding *binding)
{
	const struct location *location = binding ? location_at(binding, site->at) : NULL;

	if (!location && binding && variable->flags & VARIABLE_PARAMETER)
		location = location_after_mark(site, binding);
	if (!location && variable->flags & VARIABLE_FIXED)
		return location_storage(question, site, site->module, variable->location);
	if (!location)
		return no_storage("is optimised out here");

	struct storage storage =
		location_storage(question, site, site->module, location->expression);
	const char *unset = binding->everywhere ? unset_reason(site, variable, &storage) : NULL;

	if (storage.kind == STORAGE_MEMORY && is_below_stack(question, storage.term))
		unset = "is in a stack slot that is not set up here";
	return unset ? no_storage(unset) : storage;
}

bool variable_find_local(struct question *question, const struct site *site, const char *name,
			 struct found_variable *found)
{
	const struct function *function = site_function(site);
	struct candidate inner = { 0 };
	unsigned count = 0;

	if (question->options.taking && site->module &&
	    text_is(name, question->options.taking->name))
		name = parameter_taken(question, site->module->store, function, name);
	if (site->tracepoint)
		return tracepoint_parameter_find(question, site, name, found) ||
		       tracepoint_field_find(question, site, name, found);
	vec_each (variable, &function->variables) {
		if (!text_is(variable->name, name))
			continue;

		struct candidate candidate = candidate_for(site, function, variable);

		if (candidate.presence == OUTSIDE)
			continue;
		count++;
		if (!inner.presence || variable->block > inner.variable->block)
			inner = candidate;
	}
	if (!inner.presence)
		return false;

	/* At a block's edge, a name that is also an outer one's could mean either. */
	bool shadows = inner.presence != INSIDE && (count > 1 || unit_global(site, name));

	if (inner.presence == AT_END && !shadows)
		return false;
	*found = (struct found_variable){ .variable = inner.variable,
					  .local = true,
					  .typed = site_typed(site, inner.variable->type) };
	if (shadows && !block_reaches_line(site, inner.scope))
		found->storage = no_storage("could be either of two variables of that name here");
	else if (inner.variable->flags & VARIABLE_DECLARED)
		found->storage = storage_of_extern(question, site, name);
	else
		found->storage = storage_of_binding(question, site, inner.variable, inner.binding);
	return true;
}

static bool declares(const struct function *function, const char *name)
{
	vec_each (variable, &function->variables)
		if (text_is(variable->name, name))
			return true;
	return false;
}

bool variable_find(struct question *question, const struct site *site, const char *name,
		   struct found_variable *found)
{
	if (site->body && site->scope == NO_SCOPE)
		return fail(
			question->error, ERROR_UNAVAILABLE,
			"%s cannot be read: the DWARF does not say which inlined copy this line is of",
			name);
	if (variable_find_local(question, site, name, found))
		return true;

	if (!site->tracepoint && !unit_global(site, name) && declares(site_function(site), name))
		return fail(question->error, ERROR_UNAVAILABLE, "%s is not in scope here", name);
	return global_find(question, site, name, found);
}

static string_vec names_of_tracepoint(struct question *question, const struct site *site,
				      enum variable_set set)
{
	string_vec names = tracepoint_parameters(question, site), fields = { 0 };

	if (set == SET_LOCALS)
		fields = tracepoint_fields(question, site);
	vec_each (field, &fields)
		if (!tracepoint_parameter_find(question, site, *field,
					       &(struct found_variable){ 0 }))
			vec_push(question->arena, &names, *field);
	return names;
}

string_vec variable_names(struct question *question, const struct site *site, enum variable_set set)
{
	const struct function *function = site_function(site);
	const variable_vec *variables =
		set == SET_GLOBALS && site->body
			? &store_unit(site->module, site_unit(site))->globals
			: &function->variables;
	string_vec names = { 0 };

	if (site->tracepoint && set != SET_GLOBALS)
		return names_of_tracepoint(question, site, set);
	vec_each (variable, variables) {
		bool repeated = false;

		if (set == SET_PARAMETERS && !(variable->flags & VARIABLE_PARAMETER))
			continue;
		for (uint32_t i = 0; set != SET_GLOBALS && i < names.count && !repeated; i++)
			repeated = text_is(names.at[i], variable->name);
		if (!repeated)
			vec_push(question->arena, &names, variable->name);
	}
	return names;
}

/* How to ask for what another file keeps to itself under that name, or "". */
static const char *private_advice(struct question *question, const struct site *site,
				  const char *spelling)
{
	struct arena *arena = question->arena;
	const char *name = name_split(arena, spelling).name;
	string_vec homes = { 0 };

	global_homes(question, site, name, &homes);
	if (!enumerator_homes(question, site, name, &homes) && !homes.count)
		return "; an enumerator has that name, but this index does not say whether it is private to another file, so run probedex-index again";
	strings_sort_unique(&homes);
	vec_each (home, &homes)
		*home = arena_printf(arena, "%s@%s", name, *home);
	if (!homes.count)
		return "";
	return arena_printf(arena, "; what another file has of that name is written %s",
			    strings_join(arena, &homes, " or ", 3));
}

static const char *tracepoint_advice(struct question *question, const struct site *site)
{
	if (!site->tracepoint)
		return "";

	string_vec all = variable_names(question, site, SET_LOCALS);

	return arena_printf(
		question->arena, "; the tracepoint has %s%s",
		all.count ? strings_join(question->arena, &all, ", ", all.count) : "no values",
		store_tracepoints(site->module) ? "" : ", and its fields need a new index");
}

static const char *bpftrace_advice(const char *name)
{
	static const char *const pairs[][2] = {
		{ "tid", "; the thread's id is $pid" },
		{ "kstack", "; use --stack, or --by '$callers'" },
		{ "curtask", "; the running task is current" },
		{ "nsecs", "; each hit has its time, and a return or a span has $duration" },
	};

	for (size_t i = 0; i < COUNT_OF(pairs); i++)
		if (text_is(name, pairs[i][0]))
			return pairs[i][1];
	return NULL;
}

const char *variable_suggestions(struct question *question, const struct site *site,
				 const char *name)
{
	struct suggestions suggestions = { .arena = question->arena, .wanted = name };

	if (bpftrace_advice(name))
		return bpftrace_advice(name);
	if (site->attachment == ATTACH_NOTHING)
		return "; a span that has not ended has only the arguments of --from";
	if (site->body && site->scope != NO_SCOPE)
		for (uint32_t outer = site->scope; outer;) {
			outer = site->body->scopes.at[outer].parent;

			const struct function *caller = store_function(
				site->module->store, site->body->scopes.at[outer].function);

			if (declares(caller, name))
				return arena_printf(
					question->arena,
					"; it belongs to %s, into which this code was inlined",
					caller->name);
		}

	const char *advice = private_advice(question, site, name);

	if (!*advice && !strchr(name, '@'))
		advice = macro_advice(question, name);
	advice = arena_join(question->arena, tracepoint_advice(question, site), advice);
	if (*advice)
		return advice;
	vec_each (variable, &site_function(site)->variables)
		suggestions_consider(&suggestions, "", variable->name);
	if (!suggestions.count)
		suggestions_consider_names(&suggestions, question, 1U << NAMED_GLOBAL);
	if (!site->body || !site_function(site)->variables.count)
		return suggestions_text(&suggestions,
					"; the debug information has no variables for this code");
	return suggestions_text(&suggestions, "; -V lists the variables");
}

bool variable_of_binding(struct question *question, const struct site *site, uint64_t binding,
			 struct found_variable *found)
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
		*found = (struct found_variable){ .variable =
							  &function->variables.at[target->variable],
						  .local = true };
		found->typed =
			(struct typed){ site->module->store, found->variable->type,
					ref_make(site->module->number, scope->unit), 0, NULL };
		found->storage = storage_of_binding(question, &there, found->variable, target);
		return true;
	}
	return false;
}

enum result site_result(struct question *question, const struct site *site)
{
	const struct function *function = site_function(site);

	if (!site->body || store_unit(site->module, site_unit(site))->flags)
		return RESULT_SOME;

	/* GCC keeps only the lines of a function that it has merged with an identical one. */
	if (!*function->name)
		return RESULT_UNKNOWN;

	struct typed typed = site_typed(site, function->return_type);

	return type_shape(question, typed).kind == TYPE_VOID ? RESULT_VOID : RESULT_SOME;
}
