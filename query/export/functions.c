/* The DIEs of functions, their scopes and their variables. */
#include "query/export/unit.h"
#include "query/sites/site.h"
#include "schema/base/text.h"

static uint8_t tag_of_variable(const struct variable *variable)
{
	return variable->flags & VARIABLE_PARAMETER ? DW_TAG_formal_parameter : DW_TAG_variable;
}

static void declare_variable(struct unit_writer *writer, struct die *die,
			     const struct variable *variable, uint32_t file, uint32_t unit)
{
	die_text(die, DW_AT_name, variable->name);

	/* gdb takes a line without a file for one of the unit's own. */
	if (file)
		die_number(die, DW_AT_decl_file, file_of_index(writer, file));
	else if (variable->line)
		die_number(die, DW_AT_decl_file, file_of_path(writer, "<unknown>"));
	die_unless_zero(die, DW_AT_decl_line, variable->line);
	die_type(writer, die, variable->type, unit);
	die_flag(die, DW_AT_external, variable->flags & VARIABLE_EXTERNAL);
	die_flag(die, DW_AT_declaration, variable->flags & VARIABLE_DECLARED);
	if (variable->flags & VARIABLE_FIXED)
		die_fixed_location(writer, die, variable->location);
}

/* Link-time optimisation gives a global its address in another unit than the one that declares it.
 */
static uint32_t label_of_declaration(const struct unit_writer *writer,
				     const struct variable *global)
{
	if (!global->block || global->block > writer->plan->units.count)
		return NO_LABEL;

	const variable_vec *declared =
		&store_unit(writer->output->module, global->block - 1)->globals;

	for (uint32_t i = 0; i < declared->count; i++)
		if (!declared->at[i].block && text_is(declared->at[i].name, global->name))
			return writer->plan->units.at[global->block - 1].first_global + i;
	return NO_LABEL;
}

/* The index has only the line of a global, and whether its file is the unit's own. */
void global_write(struct unit_writer *writer, const struct unit *unit, uint32_t position)
{
	const struct object_detail *detail = writer->types->detail;
	const struct variable *global = &unit->globals.at[position];
	uint32_t declaration = label_of_declaration(writer, global);
	bool is_in_own_file =
		detail && !(global->flags & VARIABLE_DECLARED) && !global->block &&
		!u64s_have(&detail->header_globals,
			   (uint64_t)writer->number << GLOBAL_POSITION_BITS | position);
	struct die die;

	die_begin(&die, writer->output, DW_TAG_variable, writer->unit->first_global + position);
	if (declaration == NO_LABEL) {
		declare_variable(writer, &die, global, is_in_own_file ? unit->file : 0,
				 writer->number);
	} else {
		die_reference(&die, DW_AT_abstract_origin, declaration);
		die_fixed_location(writer, &die, global->location);
	}
	die_end(&die);
}

static void declare_function(struct unit_writer *writer, struct die *die,
			     const struct unit_function *known)
{
	const struct function *function = store_function(writer->store, known->function);
	uint32_t flags = store_function_detail(writer->store, known->function)->flags;

	die_text(die, DW_AT_name, function->name);
	if (function->file)
		die_number(die, DW_AT_decl_file, file_of_index(writer, function->file));
	die_unless_zero(die, DW_AT_decl_line, function->line);
	die_type(writer, die, function->return_type, known->unit);
	die_flag(die, DW_AT_external, flags & FUNCTION_EXTERNAL);
	die_flag(die, DW_AT_prototyped, !(flags & FUNCTION_UNPROTOTYPED));
	die_flag(die, DW_AT_noreturn, flags & FUNCTION_NORETURN);
	if (known->is_abstract)
		die_number(die, DW_AT_inline,
			   flags & FUNCTION_DECLARED_INLINE ? DW_INL_declared_inlined
							    : DW_INL_inlined);
}

static void write_ellipsis(struct unit_writer *writer, uint32_t function)
{
	struct die die;

	if (store_function_detail(writer->store, function)->flags & FUNCTION_VARIADIC) {
		die_begin(&die, writer->output, DW_TAG_unspecified_parameters, NO_LABEL);
		die_end(&die);
	}
}

/* The index does not have their addresses. */
static void write_source_labels(struct unit_writer *writer, uint32_t function)
{
	label_vec labels;
	struct die die;

	store_labels(writer->store, function, &labels);
	vec_each (label, &labels) {
		die_begin(&die, writer->output, DW_TAG_label, NO_LABEL);
		die_text(&die, DW_AT_name, label->name);
		die_number(&die, DW_AT_decl_line, label->line);
		die_end(&die);
	}
}

static uint32_t label_of_variable(const struct unit_function *known, uint32_t position)
{
	return known->label + 1 + known->blocks + position;
}

static void write_abstract_variables(struct unit_writer *writer, const struct unit_function *known,
				     uint32_t block)
{
	const struct function *function = store_function(writer->store, known->function);
	struct die die;

	for (uint32_t i = 0; i < function->variables.count; i++) {
		const struct variable *variable = &function->variables.at[i];

		if (MIN(variable->block, known->blocks) != block)
			continue;
		die_begin(&die, writer->output, tag_of_variable(variable),
			  label_of_variable(known, i));
		declare_variable(writer, &die, variable, function->file, known->unit);
		die_end(&die);
	}
}

void abstract_function_write(struct unit_writer *writer, const struct unit_function *known)
{
	const struct function_detail *detail =
		store_function_detail(writer->store, known->function);
	struct children open[1 + MAX_SCOPE_DEPTH];
	uint32_t depth = 0;
	struct die die;

	die_begin(&die, writer->output, DW_TAG_subprogram, known->label);
	declare_function(writer, &die, known);
	open[0] = die_open(&die, writer->start);
	write_abstract_variables(writer, known, 0);
	write_ellipsis(writer, known->function);
	write_source_labels(writer, known->function);
	for (uint32_t block = 1; block <= known->blocks; block++) {
		uint32_t wanted = block <= detail->depths.count ? detail->depths.at[block - 1] : 0;

		while (depth > MIN(wanted, MAX_SCOPE_DEPTH - 1))
			children_end(open[depth--]);
		die_begin(&die, writer->output, DW_TAG_lexical_block, known->label + block);
		open[++depth] = die_open(&die, writer->start);
		write_abstract_variables(writer, known, block);
	}
	for (uint32_t i = depth + 1; i--;)
		children_end(open[i]);
}

/* Link-time optimisation inlines a function of one unit into another. */
static void die_origin(struct unit_writer *writer, struct die *die,
		       const struct unit_function *known, uint32_t label)
{
	if (known->unit == writer->number)
		die_near_reference(die, DW_AT_abstract_origin, label, writer->start);
	else
		die_reference(die, DW_AT_abstract_origin, label);
}

/* A scope lists each variable of its block, so that a debugger can say that one has no value. */
static void write_variables(struct unit_writer *writer, const struct scope *scope,
			    const struct unit_function *known)
{
	const struct function *function = store_function(writer->store, known->function);
	const struct binding *bindings = writer->body->bindings.at;
	uint32_t *bound = arena_array(writer->scratch, uint32_t, function->variables.count);
	struct die die;

	for (uint32_t i = scope->first_binding; i < scope->first_binding + scope->bindings; i++)
		if (bindings[i].variable < function->variables.count &&
		    !bound[bindings[i].variable])
			bound[bindings[i].variable] = 1 + i;
	for (uint32_t i = 0; i < function->variables.count; i++) {
		const struct variable *variable = &function->variables.at[i];
		bool is_here = variable->block == scope->block &&
			       (scope->block || scope->kind != SCOPE_BLOCK);

		if (known->is_abstract && variable->flags & (VARIABLE_FIXED | VARIABLE_DECLARED))
			is_here = false;
		if (!bound[i] && !is_here)
			continue;
		die_begin(&die, writer->output, tag_of_variable(variable),
			  bound[i] ? writer->first_binding + bound[i] - 1 : NO_LABEL);
		if (known->is_abstract)
			die_origin(writer, &die, known, label_of_variable(known, i));
		else
			declare_variable(writer, &die, variable, function->file, known->unit);
		if (bound[i])
			die_locations(writer, &die, DW_AT_location, &bindings[bound[i] - 1]);
		die_end(&die);
	}
}

/* Without an address of its own, a scope's entry is the start of the range that is listed first. */
static void die_entry(struct unit_writer *writer, struct die *die, const struct scope *scope)
{
	const struct view_address *entry = scope->entries.at;

	if (!scope->entries.count)
		return;
	if (!scope->ranges.count || entry->address != scope->ranges.at->start ||
	    (scope->ranges.count > 1 && scope_is_inlined(scope)))
		die_address(die, DW_AT_entry_pc, entry->address, writer->near);
	die_unless_zero(die, DW_AT_GNU_entry_view, entry->view);
}

/* DWARF gives an inline instance one entry. Its copies are labels, which only the indexer reads. */
static void write_further_entries(struct unit_writer *writer, const struct scope *scope)
{
	struct die die;

	for (uint32_t i = 1; i < scope->entries.count; i++) {
		die_begin(&die, writer->output, DW_TAG_label, NO_LABEL);
		die_flag(&die, DW_AT_artificial, true);
		die_address(&die, DW_AT_low_pc, scope->entries.at[i].address, writer->near);
		die_unless_zero(&die, DW_AT_GNU_entry_view, scope->entries.at[i].view);
		die_end(&die);
	}
}

static struct children open_scope(struct unit_writer *writer, const struct scope *scope,
				  const struct unit_function *known)
{
	static const uint8_t tags[] = { [SCOPE_BLOCK] = DW_TAG_lexical_block,
					[SCOPE_FUNCTION] = DW_TAG_subprogram,
					[SCOPE_INLINE] = DW_TAG_inlined_subroutine,
					[SCOPE_RESUMED] = DW_TAG_inlined_subroutine };
	struct die die;

	die_begin(&die, writer->output, tags[scope->kind], NO_LABEL);
	if (scope->kind != SCOPE_BLOCK && known->is_abstract)
		die_origin(writer, &die, known, known->label);
	else if (scope->kind != SCOPE_BLOCK)
		declare_function(writer, &die, known);
	else if (known->is_abstract && scope->block && scope->block <= known->blocks)
		die_origin(writer, &die, known, known->label + scope->block);
	die_ranges(writer, &die, scope->ranges.at, scope->ranges.count);
	die_entry(writer, &die, scope);
	if (scope_is_inlined(scope) && scope->call_file) {
		die_number(&die, DW_AT_call_file, file_of_index(writer, scope->call_file));
		die_number(&die, DW_AT_call_line, scope->call_line);
	}
	die_flag(&die, DW_AT_artificial, scope->kind == SCOPE_RESUMED);
	if (scope->kind == SCOPE_FUNCTION)
		die_locations(writer, &die, DW_AT_frame_base, &writer->body->frame_base);
	if (scope->kind == SCOPE_FUNCTION && scope->entries.count &&
	    address_has_hazard(writer->output->module, scope->entries.at->address,
			       HAZARD_OWN_CONVENTION))
		die_number(&die, DW_AT_calling_convention, DW_CC_nocall);
	return die_open(&die, writer->start);
}

void body_write(struct unit_writer *writer)
{
	const struct body *body = writer->body;
	struct children open[MAX_SCOPE_DEPTH + 1];
	uint32_t depth = 0;

	writer->first_binding = labels_new(writer->output, body->bindings.count);
	vec_each (scope, &body->scopes) {
		const struct unit_function *known = plan_function(writer->plan, scope);

		if (!known || scope->depth > MIN(depth, MAX_SCOPE_DEPTH))
			continue;
		while (depth > scope->depth)
			children_end(open[--depth]);
		open[depth++] = open_scope(writer, scope, known);
		write_variables(writer, scope, known);
		if (scope->kind == SCOPE_FUNCTION && !known->is_abstract) {
			write_ellipsis(writer, known->function);
			write_source_labels(writer, known->function);
		}
		write_further_entries(writer, scope);
	}
	while (depth)
		children_end(open[--depth]);
}
