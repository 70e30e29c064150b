#include "query/export/plan.h"

#include "schema/base/text.h"
#include "schema/expression.h"

static guint hash_function(gconstpointer key)
{
	const struct unit_function *function = key;

	return function->function * 2654435761U + function->unit;
}

static gboolean are_one_function(gconstpointer first, gconstpointer second)
{
	const struct unit_function *a = first, *b = second;

	return a->function == b->function && a->unit == b->unit;
}

/* A damaged index may name a unit that there is not. */
static uint32_t unit_of(const struct plan *plan, const struct scope *scope)
{
	return MIN(scope->unit, plan->units.count - 1);
}

const struct unit_function *plan_function(const struct plan *plan, const struct scope *scope)
{
	return g_hash_table_lookup(plan->functions,
				   &(struct unit_function){ .function = scope->function,
							    .unit = unit_of(plan, scope) });
}

static bool has_name_at_entry(const struct module *module, const struct scope *root,
			      const char *name)
{
	const struct aliases *aliases =
		root->entries.count ? store_aliases(module, root->entries.at->address) : NULL;

	for (uint32_t i = 0; aliases && i < aliases->symbols.count; i++)
		if (text_is(aliases->symbols.at[i].name, name))
			return true;
	return false;
}

/* Whether the body is no clone, and has each block of its function once, with its own variables. */
static bool is_whole_function(const struct module *module, const struct body *body)
{
	const struct function *function = store_function(module->store, body->scopes.at->function);
	uint32_t blocks = 0;

	vec_each (scope, &body->scopes) {
		if (scope->instance)
			continue;
		if (scope->kind == SCOPE_BLOCK && scope->block != ++blocks)
			return false;
		for (uint32_t i = 0; i < scope->bindings; i++) {
			uint32_t variable = body->bindings.at[scope->first_binding + i].variable;

			if (variable >= function->variables.count ||
			    function->variables.at[variable].block != scope->block ||
			    function->variables.at[variable].flags & VARIABLE_FIXED)
				return false;
		}
	}
	vec_each (variable, &function->variables)
		if (variable->block > blocks)
			return false;
	return has_name_at_entry(module, body->scopes.at, function->name);
}

static void note_function(struct plan *plan, struct output *output, const struct body *body,
			  const struct scope *scope)
{
	struct unit_function *known = (struct unit_function *)plan_function(plan, scope);

	if (known) {
		known->is_abstract = true;
		return;
	}
	known = arena_new(output->arena, struct unit_function);
	known->function = scope->function;
	known->unit = unit_of(plan, scope);
	known->is_abstract =
		scope->kind != SCOPE_FUNCTION || !is_whole_function(output->module, body);
	g_hash_table_add(plan->functions, known);
	vec_push(output->arena, &plan->units.at[known->unit].functions, known);
}

static void note_value_types(struct unit_plan *unit, struct bytes expression, struct arena *arena,
			     bool is_nested)
{
	for (struct cursor in = cursor_over(expression); in.left;) {
		struct op op = op_decode(&in);
		uint64_t type = op_value_type(&op);

		if (op.code == OP_ENTRY_VALUE && !is_nested)
			note_value_types(unit, op.data, arena, true);
		if (type && !u64s_have(&unit->value_types, type)) {
			vec_push(arena, &unit->value_types, type);
			u64s_sort_unique(&unit->value_types);
		}
	}
}

static void note_body(struct plan *plan, struct output *output, uint32_t number,
		      const struct body *body)
{
	uint32_t home = unit_of(plan, body->scopes.at);
	struct unit_plan *unit = &plan->units.at[home];

	vec_push(output->arena, &unit->bodies, number);
	vec_each (range, &body->scopes.at->ranges)
		if (range->start < range->end)
			vec_push(output->arena, &plan->ranges,
				 (struct code_range){ range->start,
						      range->end,
						      number,
						      home,
						      !body->scopes.at->function,
						      { 0 } });
	vec_each (scope, &body->scopes)
		if (scope->kind != SCOPE_BLOCK && scope->function)
			note_function(plan, output, body, scope);
	vec_each (binding, &body->bindings)
		vec_each (location, &binding->locations)
			note_value_types(unit, location->expression, output->arena, false);
}

static int compare_ranges(const void *first, const void *second)
{
	const struct code_range *a = first, *b = second;

	return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->body, b->body);
}

/*
 * A function's lines, and its unit's range, reach over its padding, where the return address of its
 * last call may be. A longer gap may be code that the index has nothing of.
 */
static void divide_code(struct plan *plan, struct output *output)
{
	enum { LONGEST_PADDING = 32 };
	const struct section *last_section = NULL;
	struct code_range *last = NULL;

	vec_sort(&plan->ranges, compare_ranges);
	vec_each (range, &plan->ranges)
		if (range->is_open && range != vec_last(&plan->ranges) &&
		    range[1].start > range->start)
			range->end = MIN(range->end, range[1].start);
	vec_each (range, &plan->ranges) {
		const struct section *section =
			section_for(&output->module->object, range->start, NULL);
		struct unit_plan *unit = &plan->units.at[range->unit];

		if (last && last->end >= range->end)
			continue;
		range->own = (struct range){ MAX(range->start, last ? last->end : 0), range->end };
		if (last && last->unit == range->unit && section == last_section &&
		    range->own.start - last->end < LONGEST_PADDING) {
			vec_last(&unit->ranges)->end = range->end;
			last->own.end = range->own.start;
		} else {
			vec_push(output->arena, &unit->ranges, range->own);
		}
		last_section = section;
		last = range;
	}
}

static void give_labels(struct unit_function *known, struct output *output)
{
	struct store *store = output->module->store;
	const struct function *function = store_function(store, known->function);

	/* An index without details says only which blocks have variables. */
	known->blocks = store_function_detail(store, known->function)->depths.count;
	vec_each (variable, &function->variables)
		if (variable->block <= MAX_BODY_ITEMS)
			known->blocks = MAX(known->blocks, variable->block);
	known->label = labels_new(output, 1 + known->blocks + function->variables.count);
}

void plan_make(struct plan *plan, struct output *output, struct arena *scratch)
{
	const struct module *module = output->module;
	struct error ignored;

	*plan = (struct plan){ .functions = g_hash_table_new(hash_function, are_one_function) };

	/* A damaged count ends at the first record that is missing. */
	for (uint32_t i = 0; i < module->object.units && store_ok(module->store, &ignored); i++) {
		uint32_t labels = labels_new(output, store_unit(module, i)->globals.count);

		vec_push(output->arena, &plan->units, (struct unit_plan){ .first_global = labels });
	}
	for (uint32_t i = 0;
	     plan->units.count && i < module->object.bodies && store_ok(module->store, &ignored);
	     i++) {
		void *mark = arena_mark(scratch);

		note_body(plan, output, i, store_body(module, i, scratch));
		arena_rewind(scratch, mark);
	}
	divide_code(plan, output);
	vec_each (unit, &plan->units)
		vec_each (function, &unit->functions)
			if ((*function)->is_abstract)
				give_labels(*function, output);
}

void plan_free(struct plan *plan)
{
	g_clear_pointer(&plan->functions, g_hash_table_destroy);
}

struct range plan_own_range(const struct plan *plan, uint32_t body, struct range range)
{
	for (uint32_t i = vec_rank(&plan->ranges, start, range.start);
	     i < plan->ranges.count && plan->ranges.at[i].start == range.start; i++)
		if (plan->ranges.at[i].body == body)
			return plan->ranges.at[i].own;
	return (struct range){ 0 };
}
