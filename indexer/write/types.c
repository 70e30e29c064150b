#include "indexer/write/types.h"

/* Nearly every unit defines the common structs, so their lists are kept small: as steps. */
struct unit_list {
	uint32_t last; /* a position in the table's units */
	struct buffer steps;
};

struct known_definition {
	uint32_t type;
	struct unit_list units;
};

struct known_type {
	struct identity identity;
	struct type type;
	struct type_detail detail;
	bool named, at_file_scope;
	bool depends_on_unit; /* it is, or refers to, a tag with several definitions */
	VEC(struct known_definition) definitions;
	struct unit_list *units; /* for an enum of C, those that define it; else NULL */
	bool is_in_header;	 /* for such an enum: in any of those units */
};

void types_init(struct type_table *table)
{
	*table = (struct type_table){ .by_hash = identity_set_new(),
				      .path_numbers = g_hash_table_new(g_str_hash, g_str_equal) };
	arena_init_large(&table->arena);
}

void types_free(struct type_table *table)
{
	g_hash_table_destroy(table->by_hash);
	g_hash_table_destroy(table->path_numbers);
	arena_free(&table->arena);
}

static void add_place(struct type_table *table, struct known_type *known, struct source_place place)
{
	uint32_t number =
		place.path ? GPOINTER_TO_UINT(g_hash_table_lookup(table->path_numbers, place.path))
			   : 0;

	if (place.path && !number) {
		char *path = arena_strdup(&table->arena, place.path);

		vec_push(&table->arena, &table->paths, path);
		number = table->paths.count;
		g_hash_table_insert(table->path_numbers, path, GUINT_TO_POINTER(number));
	}
	vec_push(&table->arena, &known->detail.places, (struct type_place){ number, place.line });
}

static void merge_type(struct type_table *table, const struct batch *batch,
		       struct type_record *record)
{
	struct known_type *known =
		identity_admit(&table->arena, table->by_hash, &record->identity, sizeof(*known));

	if (known) {
		known->type = record->type;
		known->type.name = arena_strdup(&table->arena, record->type.name);
		known->type.target = type_number(batch, record->type.target);
		vec_detach(&table->arena, &known->type.members);
		vec_each (member, &known->type.members) {
			member->name = arena_strdup(&table->arena, member->name);
			member->type = type_number(batch, member->type);
		}
		known->detail = record->detail;
		vec_detach(&table->arena, &known->detail.members);
		if (known->type.kind == TYPE_TYPEDEF)
			add_place(table, known, record->place);
		vec_push(&table->arena, &table->types, known);
	}
	known = table->types.at[record->identity.number - 1];
	known->named |= record->named;
	known->at_file_scope |= record->at_file_scope;
}

/*
 * Adds the table's latest unit. The one that holds an export's types comes last, and counts only if
 * no other unit has said that the type is its own.
 */
static void list_unit(struct type_table *table, const struct unit_record *record,
		      struct unit_list *list)
{
	uint32_t unit = table->units.count - 1;

	if (record->only_shares && list->steps.size &&
	    ref_object(table->units.at[list->last]) == table->objects)
		return;
	list->steps.arena = &table->arena;
	if (!list->steps.size || list->last != unit)
		put_uint(&list->steps, unit - list->last);
	list->last = unit;
}

static u64_vec listed_units(const struct type_table *table, const struct unit_list *list,
			    struct arena *arena)
{
	u64_vec refs = { 0 };
	uint64_t unit = 0;

	for (struct cursor steps = cursor_over(buffer_bytes(&list->steps)); steps.left;) {
		unit += get_uint(&steps);
		vec_push(arena, &refs, table->units.at[unit]);
	}
	return refs;
}

static void note_enum(struct type_table *table, const struct unit_record *unit,
		      struct known_type *known, bool is_local)
{
	if (!is_local)
		known->is_in_header = true;
	if (!known->units)
		known->units = arena_new(&table->arena, struct unit_list);
	list_unit(table, unit, known->units);
}

static void note_definition(struct type_table *table, const struct batch *batch,
			    const struct unit_record *unit, const struct unit_tag *noted)
{
	struct known_type *tag = table->types.at[type_number(batch, noted->tag) - 1];
	uint32_t type = type_number(batch, noted->definition), i = 0;

	while (i < tag->definitions.count && tag->definitions.at[i].type != type)
		i++;
	if (i == tag->definitions.count) {
		vec_push(&table->arena, &tag->definitions,
			 (struct known_definition){ .type = type });
		add_place(table, tag, noted->place);
	}
	list_unit(table, unit, &tag->definitions.at[i].units);
}

void types_merge(struct type_table *table, struct batch *batch)
{
	vec_each (type, &batch->types)
		merge_type(table, batch, *type);
	vec_each (unit, &batch->units) {
		vec_push(&table->arena, &table->units, ref_make(table->objects, unit->number));
		vec_each (tag, &unit->tags)
			note_definition(table, batch, unit, tag);
		vec_each (each, &unit->enums)
			note_enum(table, unit, table->types.at[type_number(batch, each->type) - 1],
				  each->is_local);
	}
	table->has_vmlinux |= !(batch->object->object.flags & OBJECT_MODULE);
	table->objects += batch->last;
}

const struct type *types_enum(const struct type_table *table, uint32_t number)
{
	const struct known_type *known = table->types.at[number - 1];

	return known->units ? &known->type : NULL;
}

u64_vec types_enum_units(const struct type_table *table, uint32_t number, struct arena *arena)
{
	return listed_units(table, table->types.at[number - 1]->units, arena);
}

u64_vec types_local_enums(const struct type_table *table, struct arena *arena)
{
	u64_vec numbers = { 0 };

	vec_each (known, &table->types)
		if ((*known)->units && !(*known)->is_in_header)
			vec_push(arena, &numbers, (*known)->identity.number);
	return numbers;
}

void types_post_names(const struct type_table *table, struct names *names)
{
	vec_each (type, &table->types)
		if ((*type)->named)
			names_post(names, names_intern(names, (*type)->type.name), NAMED_TYPE,
				   (*type)->identity.number);
}

static bool depends_on_unit(const struct type_table *table, uint32_t type)
{
	return type && table->types.at[type - 1]->depends_on_unit;
}

static void find_dependence(const struct type_table *table, struct known_type *known)
{
	known->depends_on_unit =
		known->definitions.count > 1 || depends_on_unit(table, known->type.target);
	vec_each (member, &known->type.members)
		known->depends_on_unit |= depends_on_unit(table, member->type);
}

static void write_type(struct type_table *table, struct known_type *known,
		       struct stream_writer *writer, struct arena *scratch)
{
	void *mark = arena_mark(scratch);
	struct type type = known->type;

	vec_each (definition, &known->definitions) {
		struct tag_definition listed = { .type = definition->type };

		if (known->depends_on_unit || depends_on_unit(table, definition->type))
			listed.units = listed_units(table, &definition->units, scratch);
		vec_push(scratch, &type.definitions, listed);
	}
	code_type(&writer->codec, &type);
	stream_end_record(writer, known->identity.number);
	arena_rewind(scratch, mark);
}

void types_write(struct type_table *table, struct stream_writer *writer)
{
	struct arena scratch;

	arena_init(&scratch);
	DEFER(arena_free, &scratch);
	vec_each (type, &table->types)
		find_dependence(table, *type);
	vec_each (type, &table->types)
		write_type(table, *type, writer, &scratch);
}

void types_write_details(struct type_table *table, struct stream_writer *writer)
{
	struct type_detail details[DETAILS_PER_PAGE];
	type_detail_vec page = { .at = details };

	code_paths(&writer->codec, &table->paths);
	stream_end_record(writer, DETAIL_PATHS);
	vec_each (each, &table->types) {
		const struct known_type *known = *each;
		struct type_detail *detail = &details[page.count++];

		*detail = known->detail;
		if (known->type.kind == TYPE_ENUM) {
			detail->underlying = known->type.target;
			detail->flags |= known->at_file_scope ? 0 : TYPE_NESTED;
		}
		if (page.count == DETAILS_PER_PAGE || each == vec_last(&table->types)) {
			code_type_details(&writer->codec, &page);
			stream_end_record(writer, known->identity.number + 1 - page.count);
			page.count = 0;
		}
	}
}
