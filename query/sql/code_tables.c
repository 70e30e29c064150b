/* The tables of functions, their lines, their variables and their calls. */
#include "query/sites/position.h"
#include "query/sites/symbols.h"
#include "query/sql/location.h"
#include "query/sql/tables.h"
#include "query/types/types.h"

static struct store *store_of(const struct cell *cell)
{
	return cell->source->module->store;
}

/* NULL for a global. */
static const struct scope *scope_of(const struct cell *cell)
{
	return cell->source->body ? &cell->source->body->scopes.at[cell->item->scope] : NULL;
}

static const variable_vec *variables_of(const struct source *source, uint32_t scope)
{
	return source->body ? &store_function(source->module->store,
					      source->body->scopes.at[scope].function)
				       ->variables
			    : &store_unit(source->module, source->number)->globals;
}

static const struct variable *variable_of(const struct cell *cell)
{
	return &variables_of(cell->source, cell->item->scope)->at[cell->item->index];
}

static const struct row *row_of(const struct cell *cell)
{
	return &cell->source->body->rows.at[cell->item->index];
}

static void give_function(const struct cell *cell, uint32_t scope)
{
	if (cell->source->body)
		give_text(cell, store_function(store_of(cell),
					       cell->source->body->scopes.at[scope].function)
					->name);
}

static void subprogram(const struct cell *cell)
{
	give_function(cell, 0);
}

static void subprogram_id(const struct cell *cell)
{
	if (cell->source->body)
		give_number(cell, (uint64_t)cell->source->id);
}

static void scope_number(const struct cell *cell)
{
	if (cell->source->body)
		give_number(cell, cell->item->scope);
}

static void function(const struct cell *cell)
{
	give_function(cell, cell->item->scope);
}

static void function_file(const struct cell *cell)
{
	uint32_t file = scope_of(cell)
				? store_declaration(store_of(cell), scope_of(cell)->function).file
				: store_unit(cell->source->module, cell->source->number)->file;

	give_text(cell, store_path_of(store_of(cell), file));
}

static void function_line(const struct cell *cell)
{
	give_line(cell, store_declaration(store_of(cell), scope_of(cell)->function).line);
}

static struct symbolic entry_of(const struct cell *cell)
{
	const struct body *body = cell->source->body;

	return address_symbol(cell->source->module, scope_of(cell)->entries.at->address,
			      store_function(store_of(cell), body->scopes.at->function)->name);
}

static void entry_symbol(const struct cell *cell)
{
	give_text(cell, entry_of(cell).symbol);
}

static void entry_offset(const struct cell *cell)
{
	give_number(cell, entry_of(cell).offset);
}

static void entry_address(const struct cell *cell)
{
	give_address(cell, scope_of(cell)->entries.at->address);
}

static void give_refusal(const struct cell *cell, uint64_t address)
{
	const struct refusal *refusal = address_refusal(cell->source->module, address);

	give_text(cell, refusal ? refusal->name : NULL);
}

static void entry_refusal(const struct cell *cell)
{
	give_refusal(cell, scope_of(cell)->entries.at->address);
}

static void scope_size(const struct cell *cell)
{
	uint64_t size = 0;

	vec_each (range, &scope_of(cell)->ranges)
		size += range->end - range->start;
	give_number(cell, size);
}

static void is_call(const struct cell *cell)
{
	give_number(cell, scope_of(cell)->kind == SCOPE_INLINE);
}

static void caller(const struct cell *cell)
{
	give_function(cell, scope_of(cell)->parent);
}

static void caller_scope(const struct cell *cell)
{
	give_number(cell, scope_call(cell->source->body, scope_of(cell)->parent));
}

static void call_file(const struct cell *cell)
{
	give_text(cell, store_path_of(store_of(cell), scope_of(cell)->call_file));
}

static void call_line(const struct cell *cell)
{
	give_line(cell, scope_of(cell)->call_line);
}

static void row_file(const struct cell *cell)
{
	give_text(cell, store_path_of(store_of(cell), row_of(cell)->file));
}

static void row_line(const struct cell *cell)
{
	give_line(cell, row_of(cell)->line);
}

static void row_address(const struct cell *cell)
{
	give_address(cell, row_of(cell)->address);
}

static void row_view(const struct cell *cell)
{
	give_number(cell, row_of(cell)->view);
}

static void row_is_statement(const struct cell *cell)
{
	give_number(cell, row_of(cell)->flags & ROW_STATEMENT ? 1 : 0);
}

static void row_refusal(const struct cell *cell)
{
	give_refusal(cell, row_of(cell)->address);
}

static void variable_name(const struct cell *cell)
{
	give_text(cell, variable_of(cell)->name);
}

static void variable_position(const struct cell *cell)
{
	give_number(cell, cell->item->index);
}

static void variable_type(const struct cell *cell)
{
	give_text(cell,
		  type_spelling(cell->question, (struct typed){ .store = store_of(cell),
								.type = variable_of(cell)->type }));
}

static void variable_kind(const struct cell *cell)
{
	if (!cell->source->body)
		give_text(cell, "global");
	else
		give_text(cell,
			  variable_of(cell)->flags & VARIABLE_PARAMETER ? "parameter" : "local");
}

static void variable_line(const struct cell *cell)
{
	give_line(cell, variable_of(cell)->line);
}

static void location_start(const struct cell *cell)
{
	if (!cell->item->everywhere)
		give_address(cell, cell->item->location->start.address);
}

static void location_start_view(const struct cell *cell)
{
	if (!cell->item->everywhere)
		give_number(cell, cell->item->location->start.view);
}

static void location_end(const struct cell *cell)
{
	if (!cell->item->everywhere)
		give_address(cell, cell->item->location->end.address);
}

static void location_end_view(const struct cell *cell)
{
	if (!cell->item->everywhere)
		give_number(cell, cell->item->location->end.view);
}

static void location_expression(const struct cell *cell)
{
	const struct location *location = cell->item->location;

	give_text(cell, location_text(location ? location->expression : variable_of(cell)->location,
				      cell->source->module->object.base, cell->question->arena));
}

static struct frame call_frame(const struct cell *cell)
{
	struct site site =
		site_in_body(cell->source->module, cell->source->body, cell->item->call->address);

	return *position_of_instruction(cell->question, &site).frames.at;
}

static void calling_function(const struct cell *cell)
{
	give_text(cell, call_frame(cell).function);
}

static void calling_file(const struct cell *cell)
{
	give_text(cell, call_frame(cell).path);
}

static void calling_line(const struct cell *cell)
{
	give_line(cell, call_frame(cell).line);
}

static void calling_address(const struct cell *cell)
{
	give_address(cell, cell->item->call->address);
}

static void callee(const struct cell *cell)
{
	give_text(cell, cell->item->call->callee);
}

static void callee_module(const struct cell *cell)
{
	if (cell->item->call->module)
		give_text(cell, cell->item->call->module->object.name);
}

static void is_tail(const struct cell *cell)
{
	give_number(cell, cell->item->call->tail);
}

static bool list_instances(struct question *question, const struct source *source, item_vec *items)
{
	for (uint32_t i = 0; i < source->body->scopes.count; i++)
		if (scope_is_inlined(&source->body->scopes.at[i]))
			vec_push(question->arena, items, (struct item){ .scope = i });
	return true;
}

static bool list_lines(struct question *question, const struct source *source, item_vec *items)
{
	vec_make(question->arena, items, source->body->rows.count);
	for (uint32_t i = 0; i < items->count; i++)
		items->at[i].index = i;
	return true;
}

/* Lists the variables of each instance of a function, even those that it optimised out. */
static bool list_variables(struct question *question, const struct source *source, item_vec *items)
{
	for (uint32_t scope = 0; scope < (source->body ? source->body->scopes.count : 1); scope++) {
		if (source->body && source->body->scopes.at[scope].kind == SCOPE_BLOCK)
			continue;

		const variable_vec *variables = variables_of(source, scope);

		for (uint32_t i = 0; i < variables->count; i++)
			if (!(variables->at[i].flags & VARIABLE_DECLARED))
				vec_push(question->arena, items,
					 (struct item){
						 .scope = scope, .index = i, .everywhere = true });
	}
	return true;
}

static bool list_locations(struct question *question, const struct source *source, item_vec *items)
{
	const struct body *body = source->body;
	item_vec variables = { 0 };

	list_variables(question, source, &variables);
	vec_each (item, &variables)
		if (variables_of(source, item->scope)->at[item->index].flags & VARIABLE_FIXED)
			vec_push(question->arena, items, *item);
	if (!body)
		return true;
	vec_each (scope, &body->scopes) {
		for (uint32_t i = 0; i < scope->bindings; i++) {
			const struct binding *binding =
				&body->bindings.at[scope->first_binding + i];

			if (binding->variable >= variables_of(source, scope->instance)->count)
				continue;
			vec_each (location, &binding->locations)
				vec_push(question->arena, items,
					 (struct item){ .scope = scope->instance,
							.index = binding->variable,
							.location = location,
							.everywhere = binding->everywhere });
		}
	}
	return true;
}

static bool list_calls(struct question *question, const struct source *source, item_vec *items)
{
	call_vec calls = { 0 };

	if (!calls_of(question, source->module, body_entry(source->body).address, &calls))
		return false;
	vec_each (call, &calls)
		vec_push(question->arena, items, (struct item){ .call = call });
	return true;
}

#define SUBPROGRAM_ID { "subprogram_id", "INTEGER", subprogram_id, BY_ID }

const struct table *code_table(size_t number)
{
	/* clang-format off */
	static const struct table tables[] = {
		{ "subprograms", list_itself, SOURCE_BODY, {
			NAME("name", function), MODULE, TEXT("symbol", entry_symbol),
			NUMBER("address", entry_address), NUMBER("size", scope_size),
			TEXT("file", function_file), NUMBER("line", function_line),
			TEXT("refusal", entry_refusal), SUBPROGRAM_ID } },
		{ "inline_instances", list_instances, SOURCE_BODY, {
			NAME("name", function), MODULE, TEXT("symbol", entry_symbol),
			NUMBER("offset", entry_offset), NUMBER("address", entry_address),
			NUMBER("size", scope_size), NAME("caller", caller),
			TEXT("call_file", call_file), NUMBER("call_line", call_line),
			TEXT("refusal", entry_refusal), NAME("subprogram", subprogram),
			SUBPROGRAM_ID, NUMBER("scope", scope_number),
			NUMBER("caller_scope", caller_scope), NUMBER("is_call", is_call) } },
		{ "lines", list_lines, SOURCE_BODY, {
			TEXT("file", row_file), NUMBER("line", row_line), MODULE,
			NUMBER("address", row_address), NUMBER("view", row_view),
			NUMBER("is_statement", row_is_statement), TEXT("refusal", row_refusal),
			NAME("subprogram", subprogram), SUBPROGRAM_ID } },
		{ "variables", list_variables, SOURCE_UNIT, {
			TEXT("name", variable_name), TEXT("type", variable_type),
			TEXT("kind", variable_kind), NAME("function", function), MODULE,
			TEXT("file", function_file), NUMBER("line", variable_line),
			NAME("subprogram", subprogram), SUBPROGRAM_ID,
			NUMBER("scope", scope_number), NUMBER("position", variable_position) } },
		{ "variable_locations", list_locations, SOURCE_UNIT, {
			TEXT("name", variable_name), NAME("function", function), MODULE,
			NUMBER("start_address", location_start),
			NUMBER("start_view", location_start_view),
			NUMBER("end_address", location_end), NUMBER("end_view", location_end_view),
			TEXT("expression", location_expression), NAME("subprogram", subprogram),
			SUBPROGRAM_ID, NUMBER("scope", scope_number),
			NUMBER("position", variable_position) } },
		{ "calls", list_calls, SOURCE_BODY, {
			NAME("caller", calling_function), TEXT("callee", callee),
			TEXT("callee_module", callee_module), MODULE,
			NUMBER("address", calling_address), TEXT("file", calling_file),
			NUMBER("line", calling_line), NUMBER("is_tail", is_tail),
			NAME("subprogram", subprogram), SUBPROGRAM_ID } },
	};
	/* clang-format on */

	return number < COUNT_OF(tables) ? &tables[number] : NULL;
}
