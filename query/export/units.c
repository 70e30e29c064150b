/* Writes an object unit by unit. */
#include "query/export/debug_info.h"
#include "query/export/unit.h"

enum { DWARF_VERSION = 5, ARANGES_VERSION = 2 };

/* The lists of all units are under one header, and are found by their offsets. */
static uint32_t begin_lists(struct output *output, enum debug_section section)
{
	struct chunk *chunk = &output->sections[section];
	uint32_t mark = length_reserve(output, chunk);

	put_fixed(output, &chunk->bytes, DWARF_VERSION, 2);
	put_byte(&chunk->bytes, output->arch->word);
	put_byte(&chunk->bytes, 0);
	put_fixed(output, &chunk->bytes, 0, 4);
	return mark;
}

static void write_address_ranges(struct unit_writer *writer)
{
	struct output *output = writer->output;
	struct chunk *chunk = &output->sections[DEBUG_ARANGES];
	unsigned word = output->arch->word;

	if (!writer->unit->ranges.count)
		return;

	uint32_t mark = length_reserve(output, chunk);

	put_fixed(output, &chunk->bytes, ARANGES_VERSION, 2);
	put_fixed(output, &chunk->bytes, writer->start, 4);
	put_byte(&chunk->bytes, (uint8_t)word);
	put_byte(&chunk->bytes, 0);
	put_fixed(output, &chunk->bytes, 0, 4); /* so that the pairs are aligned */
	vec_each (range, &writer->unit->ranges) {
		put_address(output, chunk, range->start, NULL);
		put_fixed(output, &chunk->bytes, range->end - range->start, word);
	}
	put_fixed(output, &chunk->bytes, 0, word);
	put_fixed(output, &chunk->bytes, 0, word);
	length_fill(output, chunk, mark);
}

static uint64_t language_of(uint32_t flags)
{
	if (flags & UNIT_ASSEMBLY)
		return DW_LANG_Mips_Assembler;
	return flags & UNIT_FOREIGN ? DW_LANG_Rust : DW_LANG_C11;
}

/* Gives the DIE of a unit, to which the caller may add. */
static void begin_unit(struct unit_writer *writer, struct die *die, const char *name,
		       uint32_t flags)
{
	struct output *output = writer->output;
	struct chunk *info = &output->sections[DEBUG_INFO];
	const struct object_detail *detail = writer->types->detail;
	const struct unit_plan *unit = writer->unit;

	writer->start = length_reserve(output, info);
	writer->section = NULL;
	put_fixed(output, &info->bytes, DWARF_VERSION, 2);
	put_byte(&info->bytes, DW_UT_compile);
	put_byte(&info->bytes, output->arch->word);
	put_fixed(output, &info->bytes, 0, 4);
	die_begin(die, output, DW_TAG_compile_unit, NO_LABEL);

	/* gdb trusts the locations in a prologue only if it knows the compiler. */
	if (detail && !(flags & (UNIT_ASSEMBLY | UNIT_FOREIGN)))
		die_text(die, DW_AT_producer, detail->compiler);
	die_number(die, DW_AT_language, language_of(flags));
	die_text(die, DW_AT_name, name);
	die_text(die, DW_AT_comp_dir, writer->directory);
	die_offset(die, DW_AT_stmt_list, chunk_size(&output->sections[DEBUG_LINE]));
	if (!unit->ranges.count)
		return;
	writer->base = unit->ranges.at->start;
	writer->section = section_for(&output->module->object, writer->base, NULL);
	if (unit->ranges.count > 1)
		die_address(die, DW_AT_low_pc, writer->base, NULL);
	die_ranges(writer, die, unit->ranges.at, unit->ranges.count);
}

static void end_unit(struct unit_writer *writer, struct children children, const char *name)
{
	children_end(children);
	length_fill(writer->output, &writer->output->sections[DEBUG_INFO], writer->start);
	lines_finish(writer, name);
	write_address_ranges(writer);
}

static void write_unit_types(struct unit_writer *writer)
{
	const struct unit_types *types = &writer->types->units.at[writer->number];
	const u64_vec *value_types = &writer->unit->value_types;
	struct die die;

	writer->value_types = arena_array(writer->scratch, uint32_t, value_types->count);
	for (uint32_t i = 0; i < value_types->count; i++) {
		writer->value_types[i] =
			chunk_size(&writer->output->sections[DEBUG_INFO]) - writer->start;
		value_type_write(writer, value_types->at[i]);
	}
	types_write(writer, &types->own, 0);
	vec_each (node, &types->imported) {
		die_begin(&die, writer->output, DW_TAG_imported_declaration, NO_LABEL);
		die_reference(&die, DW_AT_import, (*node)->label);
		die_end(&die);
	}
}

static void write_bodies(struct unit_writer *writer)
{
	const struct module *module = writer->output->module;

	vec_each (number, &writer->unit->bodies) {
		void *mark = arena_mark(writer->scratch);

		writer->body = store_body(module, *number, writer->scratch);

		const struct scope *root = writer->body->scopes.at;

		writer->near = root->entries.count ? section_for(&module->object,
								 root->entries.at->address, NULL)
						   : NULL;
		body_write(writer);
		lines_add_body(writer, *number);
		writer->last_ranges.count = 0;
		arena_rewind(writer->scratch, mark);
	}
	writer->body = NULL;
	writer->near = NULL;
}

static void write_unit(struct unit_writer *writer, uint32_t number)
{
	const struct unit *unit = store_unit(writer->output->module, number);
	const char *name = store_path_of(writer->store, unit->file);
	void *mark = arena_mark(writer->scratch);
	struct die die;

	writer->number = number;
	writer->unit = &writer->plan->units.at[number];
	begin_unit(writer, &die, name, unit->flags);

	struct children children = die_open(&die, writer->start);

	write_unit_types(writer);
	for (uint32_t i = 0; i < unit->globals.count; i++)
		global_write(writer, unit, i);
	vec_each (function, &writer->unit->functions)
		if ((*function)->is_abstract)
			abstract_function_write(writer, *function);
	write_bodies(writer);
	end_unit(writer, children, name);
	arena_rewind(writer->scratch, mark);
}

/* It has the name that GCC gives a unit without a source file. */
static void write_shared_types(struct unit_writer *writer)
{
	static const char name[] = "<artificial>";
	static const struct unit_plan no_code = { 0 };
	struct type_graph *graph = writer->types;
	struct die die;

	writer->unit = &no_code;
	begin_unit(writer, &die, name, 0);
	die_flag(&die, DW_AT_artificial, true);

	struct children children = die_open(&die, writer->start);

	types_write(writer, &graph->shared, 0);

	uint32_t written = graph->shared.count;

	type_graph_complete(graph);
	types_write(writer, &graph->shared, written);
	end_unit(writer, children, name);
}

void debug_info_write(struct output *output, const char *directory, struct progress progress)
{
	struct plan plan = { 0 };
	struct type_graph types = { 0 };
	struct arena scratch;
	struct unit_writer writer = { .output = output,
				      .store = output->module->store,
				      .plan = &plan,
				      .types = &types,
				      .scratch = &scratch,
				      .directory = directory,
				      .lines = { .numbers =
							 g_hash_table_new(g_str_hash, g_str_equal),
						 .program.bytes.arena = output->arena } };

	DEFER(g_hash_table_destroy, writer.lines.numbers);
	DEFER(plan_free, &plan);
	DEFER(type_graph_free, &types);
	arena_init_large(&scratch);
	DEFER(arena_free, &scratch);
	plan_make(&plan, output, &scratch);
	if (!plan.units.count)
		return;
	type_graph_make(&types, output, plan.units.count);

	uint32_t locations = begin_lists(output, DEBUG_LOCLISTS),
		 ranges = begin_lists(output, DEBUG_RNGLISTS);

	for (uint32_t i = 0; i < plan.units.count; i++) {
		progress.report(progress.listener, i, plan.units.count);
		write_unit(&writer, i);
	}
	write_shared_types(&writer);
	length_fill(output, &output->sections[DEBUG_LOCLISTS], locations);
	length_fill(output, &output->sections[DEBUG_RNGLISTS], ranges);
}
