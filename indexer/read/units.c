/* Reads a batch, unit by unit. */
#include "indexer/code/calls.h"
#include "indexer/read/reader.h"
#include "schema/base/text.h"

typedef VEC(Dwarf_Die) die_vec;

/* What a unit has at file scope. */
struct contents {
	die_vec types, variables;
};

static void gather(struct reader *reader, Dwarf_Die *parent, struct contents *contents,
		   bool file_scope);

/* dwz moves what units share into partial units, which they import. */
static void gather_import(struct reader *reader, Dwarf_Die *import, struct contents *contents)
{
	Dwarf_Attribute found;
	Dwarf_Die unit;

	if (!dwarf_formref_die(dwarf_attr(import, DW_AT_import, &found), &unit)) {
		reader_fail(reader, "it imports a unit that is missing; is its dwz file in place?");
		return;
	}

	struct context *context = context_of(reader, unit.cu);

	if (!context->numbered && !context->scanned) {
		context->scanned = true;
		gather(reader, &unit, contents, true);
	}
}

static void gather(struct reader *reader, Dwarf_Die *parent, struct contents *contents,
		   bool file_scope)
{
	Dwarf_Die child;

	if (!reader_enter(reader))
		return;
	die_each_child (reader, child, parent) {
		switch (die_tag(reader, &child)) {
		case DW_TAG_subprogram:
			vec_push(&reader->scratch, &reader->pending_bodies, child);
			break;
		case DW_TAG_variable:
			if (file_scope)
				vec_push(&reader->scratch, &contents->variables, child);
			break;
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
		case DW_TAG_enumeration_type:
		case DW_TAG_typedef:
		case DW_TAG_base_type:
			if (file_scope) {
				type_note_file_scope(reader, &child);
				vec_push(&reader->scratch, &contents->types, child);
			}
			break;
		case DW_TAG_imported_unit:
			gather_import(reader, &child, contents);
			break;
		case DW_TAG_imported_declaration:
			if (reader->binary->is_export)
				type_read_imported(reader, &child);
			break;
		case DW_TAG_namespace:
			gather(reader, &child, contents, false);
			break;
		default:
			break;
		}
	}
	reader_leave(reader);
}

/*
 * GCC's LTO gives a variable's address in a unit of its own making. The variable
 * belongs with the unit that declared it, which is noted in place of a block.
 */
static uint32_t declaring_unit(struct reader *reader, struct attributes *attributes)
{
	Dwarf_Die origin;

	return attribute_die(reader, attributes, AT_ORIGIN, &origin)
		       ? context_of(reader, origin.cu)->number
		       : reader->unit.number;
}

static void note_header_global(struct reader *reader, struct attributes *attributes,
			       const struct variable *variable, uint32_t position)
{
	if (!(variable->flags & VARIABLE_DECLARED) &&
	    !text_is(path_base(file_name_of_attribute(reader, attributes, AT_FILE)),
		     path_base(reader->context->name)))
		vec_push(&reader->batch->arena, &reader->unit.header_globals, position);
}

static void read_globals(struct reader *reader, die_vec *dies)
{
	g_autoptr(GHashTable) positions = g_hash_table_new(g_str_hash, g_str_equal);
	variable_vec *globals = &reader->unit.unit.globals;
	struct attributes attributes;
	struct variable variable;

	vec_each (die, dies) {
		attributes_read(reader, die, &attributes);
		if (!variable_read(reader, die, &attributes, &variable))
			continue;

		uint32_t owner = declaring_unit(reader, &attributes);
		uint32_t earlier = GPOINTER_TO_UINT(g_hash_table_lookup(positions, variable.name));

		variable.name = arena_strdup(&reader->batch->arena, variable.name);
		variable.block = owner == reader->unit.number ? 0 : owner + 1;
		if (!earlier || variable.block != globals->at[earlier - 1].block) {
			note_header_global(reader, &attributes, &variable, globals->count);
			vec_push(&reader->scratch, globals, variable);
			g_hash_table_insert(positions, (gpointer)variable.name,
					    GUINT_TO_POINTER(globals->count));
		} else if (!(variable.flags & VARIABLE_DECLARED)) {
			/* This is the definition of what was declared. */
			note_header_global(reader, &attributes, &variable, earlier - 1);
			globals->at[earlier - 1] = variable;
		}
	}
}

static uint32_t unit_flags(struct reader *reader, const struct contents *contents)
{
	switch (dwarf_srclang(&reader->context->die)) {
	case DW_LANG_Mips_Assembler:
		return UNIT_ASSEMBLY;
	case -1: /* a skeleton, or what is left of a unit */
	case DW_LANG_C:
	case DW_LANG_C89:
	case DW_LANG_C99:
	case DW_LANG_C11:
	case 0x2c: /* DW_LANG_C17 */
		return reader->rows.count && !contents->types.count &&
				       !g_hash_table_size(reader->foreign_memo)
			       ? UNIT_REDUCED
			       : 0;
	default:
		return UNIT_FOREIGN;
	}
}

/*
 * For a function that none of the unit's code has led to. LTO has its code in another unit,
 * and clang keeps the enums of an inlined function in a subprogram of their own.
 */
static void read_local_enums(struct reader *reader, Dwarf_Die *parent)
{
	Dwarf_Die child;

	if (!reader_enter(reader))
		return;
	die_each_child (reader, child, parent) {
		int tag = die_tag(reader, &child);

		if (tag == DW_TAG_enumeration_type)
			type_read_enum(reader, &child);
		else if (tag == DW_TAG_lexical_block)
			read_local_enums(reader, &child);
	}
	reader_leave(reader);
}

static void read_contents(struct reader *reader)
{
	struct contents contents = { 0 };

	reader->unit.only_shares =
		reader->binary->is_export && dwarf_hasattr(&reader->context->die, DW_AT_artificial);
	reader->unit.unit.file = file_of_unit(reader);
	lines_read(reader);
	reader->context->scanned = true;
	gather(reader, &reader->context->die, &contents, true);
	vec_each (type, &contents.types)
		type_read_named(reader, type);
	read_globals(reader, &contents.variables);

	/* Reading a body may find nested ones. */
	for (uint32_t i = 0; i < reader->pending_bodies.count && !reader->failure; i++) {
		Dwarf_Die die = reader->pending_bodies.at[i];

		body_read(reader, &die);
	}
	vec_each (function, &reader->codeless)
		if (!memo_get(reader, function))
			read_local_enums(reader, function);
	bodies_from_alias_groups(reader);
	types_finish_unit(reader);
	reader->unit.unit.flags = unit_flags(reader, &contents);
}

static void note_problem(struct reader *reader, const char *what, const char *why)
{
	struct batch *batch = reader->batch;
	const char *name = reader->context ? reader->context->name : "";

	vec_push(&batch->arena, &batch->problems,
		 arena_printf(&batch->arena, "%s: unit %u%s%s %s: %s",
			      reader->binary->input->debug->path, reader->unit.number,
			      *name ? ", " : "", name, what, why));
}

static void forget_unit(struct reader *reader)
{
	g_hash_table_remove_all(reader->contexts);
	memo_clear(reader);
	reader->content.size = reader->members.count = 0;
	memset(&reader->context, 0, sizeof(*reader) - offsetof(struct reader, context));
}

static void read_unit(struct reader *reader, uint32_t number)
{
	struct batch *batch = reader->batch;
	uint32_t bodies_before = batch->bodies.count;
	void *mark = arena_mark(&reader->scratch), *layouts = arena_mark(&reader->layout_arena);
	Dwarf_Die die;

	reader->unit.number = number;
	if (!dwarf_offdie(reader->dwarf, reader->binary->units.at[number], &die))
		reader_fail(reader, NULL);
	else if (!context_begin(reader, &die, number))
		note_problem(reader, "has only its lines",
			     "its .dwo file is not where the build left it");
	if (!reader->failure)
		read_contents(reader);
	if (reader->failure) {
		note_problem(reader, "was left out", reader->failure);
		batch->bodies.count = bodies_before;
		reader->unit = (struct unit_record){ .number = number };
	}
	vec_detach(&batch->arena, &reader->unit.unit.globals);
	vec_detach(&batch->arena, &reader->unit.tags);
	vec_detach(&batch->arena, &reader->unit.enums);
	vec_push(&batch->arena, &batch->units, reader->unit);
	forget_unit(reader);
	arena_rewind(&reader->scratch, mark);
	arena_rewind(&reader->layout_arena, layouts);
}

/* The first unit of a part. */
static uint32_t part_start(const struct binary *binary, uint32_t part, uint32_t parts)
{
	if (part == parts || !binary->units.count)
		return binary->units.count;
	return u64s_rank(&binary->units, *vec_last(&binary->units) * part / parts);
}

void binary_read(struct binary *binary, uint32_t part, uint32_t parts, struct batch *batch)
{
	uint32_t first = part_start(binary, part, parts), end = part_start(binary, part + 1, parts);

	batch->object = &binary->image.record;
	batch->last = part + 1 == parts;
	if (batch->last && binary->problem)
		vec_push(&batch->arena, &batch->problems,
			 arena_printf(&batch->arena, "%s: all after unit %u was left out: %s",
				      binary->input->debug->path, end, binary->problem));
	calls_find(&binary->image, part, parts, batch);
	if (first == end)
		return;

	g_autoptr(GHashTable) files = identity_set_new();
	g_autoptr(GHashTable) types = identity_set_new();
	g_autoptr(GHashTable) functions = identity_set_new();
	g_autoptr(GHashTable) repeats = identity_set_new();
	g_autoptr(GHashTable) contexts = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) foreign_memo = g_hash_table_new(NULL, NULL);
	struct reader reader = { .binary = binary,
				 .image = &binary->image,
				 .batch = batch,
				 .dwarf = binary_dwarf(binary),
				 .files = files,
				 .types = types,
				 .functions = functions,
				 .repeats = repeats,
				 .contexts = contexts,
				 .foreign_memo = foreign_memo };

	arena_init(&reader.lasting);
	arena_init_large(&reader.scratch);
	arena_init(&reader.layout_arena);
	reader.content.arena = &reader.lasting;
	for (uint32_t number = first; number < end; number++)
		read_unit(&reader, number);
	frames_release(&reader);
	g_free(reader.memo);
	arena_free(&reader.scratch);
	arena_free(&reader.layout_arena);
	arena_free(&reader.lasting);
	dwarf_end(reader.dwarf);
}
