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
	bool named;
	bool depends_on_unit; /* it is, or refers to, a tag with several definitions */
	VEC(struct known_definition) definitions;
	struct unit_list *units; /* for an enum of C, those that define it; else NULL */
	bool is_in_header;	 /* for such an enum: in any of those units */
};

void types_init(struct type_table *table)
{
	*table = (struct type_table){ .by_hash = identity_set_new() };
	arena_init_large(&table->arena);
}

void types_free(struct type_table *table)
{
	g_hash_table_destroy(table->by_hash);
	arena_free(&table->arena);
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
		vec_push(&table->arena, &table->types, known);
	}
	known = table->types.at[record->identity.number - 1];
	known->named |= record->named;
}

/* Adds the table's latest unit. */
static void list_unit(struct type_table *table, struct unit_list *list)
{
	uint32_t unit = table->units.count - 1;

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

static void note_enum(struct type_table *table, struct known_type *known, bool is_local)
{
	if (!is_local)
		known->is_in_header = true;
	if (!known->units)
		known->units = arena_new(&table->arena, struct unit_list);
	list_unit(table, known->units);
}

static void note_definition(struct type_table *table, struct known_type *tag, uint32_t type)
{
	uint32_t i = 0;

	while (i < tag->definitions.count && tag->definitions.at[i].type != type)
		i++;
	if (i == tag->definitions.count)
		vec_push(&table->arena, &tag->definitions,
			 (struct known_definition){ .type = type });
	list_unit(table, &tag->definitions.at[i].units);
}

void types_merge(struct type_table *table, struct batch *batch)
{
	vec_each (type, &batch->types)
		merge_type(table, batch, *type);
	vec_each (unit, &batch->units) {
		vec_push(&table->arena, &table->units, ref_make(table->objects, unit->number));
		vec_each (tag, &unit->tags)
			note_definition(table, table->types.at[type_number(batch, tag->tag) - 1],
					type_number(batch, tag->definition));
		vec_each (each, &unit->enums)
			note_enum(table, table->types.at[type_number(batch, each->type) - 1],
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
