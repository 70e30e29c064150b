/* The tables of named types and of their members. */
#include "query/sql/tables.h"

static const struct type *named_type(const struct source *source)
{
	return store_type(source->module->store, source->number);
}

/* A tag's definition is seen from one of the units that have it. */
static struct typed typed_of(const struct source *source)
{
	const struct type *type = named_type(source);
	struct typed typed = { .store = source->module->store, .type = (uint32_t)source->number };

	if (type->kind == TYPE_TAG) {
		const struct tag_definition *definition = &type->definitions.at[source->definition];

		typed.type = definition->type;
		typed.unit = definition->units.count ? definition->units.at[0] : 0;
	}
	return typed;
}

static void name(const struct cell *cell)
{
	give_text(cell, named_type(cell->source)->name);
}

static void kind(const struct cell *cell)
{
	const struct type *type = named_type(cell->source);

	if (type->kind == TYPE_TAG)
		give_text(cell, type_keyword(type->encoding));
	else
		give_text(cell, type->kind == TYPE_TYPEDEF ? "typedef" : "base");
}

static void size(const struct cell *cell)
{
	struct shape shape = type_shape(cell->question, typed_of(cell->source));

	if (shape.size || kind_takes_tag(shape.kind))
		give_number(cell, shape.size);
}

static void target(const struct cell *cell)
{
	if (named_type(cell->source)->kind != TYPE_TYPEDEF)
		return;

	const struct outline *outline =
		outline_of(cell->question, typed_of(cell->source), named_type(cell->source)->name);

	if (outline)
		give_text(cell, outline->target.type);
}

static struct type_place place_of(const struct source *source)
{
	const struct type_detail *detail = store_type_detail(source->module->store, source->number);

	return source->definition < detail->places.count ? detail->places.at[source->definition]
							 : (struct type_place){ 0 };
}

static void file(const struct cell *cell)
{
	give_text(cell, store_place_path(cell->source->module->store, place_of(cell->source)));
}

static void line(const struct cell *cell)
{
	give_line(cell, place_of(cell->source).line);
}

static void type_id(const struct cell *cell)
{
	give_number(cell, (uint64_t)cell->source->id);
}

static void member_name(const struct cell *cell)
{
	give_text(cell, cell->item->member ? cell->item->member->declared.name
					   : cell->item->enumerator->name);
}

static void member_type(const struct cell *cell)
{
	if (cell->item->member)
		give_text(cell, cell->item->member->declared.type);
}

static void member_offset(const struct cell *cell)
{
	if (cell->item->member)
		give_number(cell, cell->item->member->bit_offset / 8);
}

static void member_size(const struct cell *cell)
{
	if (cell->item->member && cell->item->member->declared.size != SIZE_UNKNOWN)
		give_number(cell, cell->item->member->declared.size);
}

static void member_bit_offset(const struct cell *cell)
{
	if (cell->item->member)
		give_number(cell, cell->item->member->bit_offset);
}

static void member_bit_size(const struct cell *cell)
{
	if (cell->item->member && cell->item->member->bit_size)
		give_number(cell, cell->item->member->bit_size);
}

static void member_value(const struct cell *cell)
{
	if (cell->item->enumerator)
		give_number(cell, (uint64_t)cell->item->enumerator->value);
}

static void member_position(const struct cell *cell)
{
	give_number(cell, cell->item->index);
}

/* C names the members of an anonymous struct or union as if they were the outer one's. */
static void add_members(struct question *question, const struct outline *outline, item_vec *items)
{
	if (outline->kind == TYPE_ENUM)
		vec_each (enumerator, &outline->type->members)
			vec_push(question->arena, items,
				 (struct item){ .index = items->count, .enumerator = enumerator });
	vec_each (member, &outline->members) {
		if (*member->declared.name)
			vec_push(question->arena, items,
				 (struct item){ .index = items->count, .member = member });
		else if (member->declared.body && member->declared.body->kind != TYPE_ENUM)
			add_members(question, member->declared.body, items);
	}
}

/* A typedef has members if it is the only name of their struct, as atomic_t is. */
static bool list_members(struct question *question, const struct source *source, item_vec *items)
{
	const struct type *type = named_type(source);
	bool is_only_name = type->kind == TYPE_TYPEDEF &&
			    kind_takes_tag(store_type(source->module->store, type->target)->kind);

	if (type->kind != TYPE_TAG && !is_only_name)
		return true;

	const struct outline *outline = outline_of(question, typed_of(source), type->name);

	if (outline && (!is_only_name || outline->target.body))
		add_members(question, is_only_name ? outline->target.body : outline, items);
	return outline;
}

#define TYPE_ID { "type_id", "INTEGER", type_id, BY_ID }

const struct table *type_table(size_t number)
{
	/* clang-format off */
	static const struct table tables[] = {
		{ "types", list_itself, SOURCE_TYPE, {
			NAME("name", name), TEXT("kind", kind), NUMBER("size", size),
			TEXT("target", target), TEXT("file", file), NUMBER("line", line),
			TYPE_ID } },
		{ "members", list_members, SOURCE_TYPE, {
			NAME("parent", name), TEXT("name", member_name), TEXT("type", member_type),
			NUMBER("offset", member_offset), NUMBER("size", member_size),
			NUMBER("bit_offset", member_bit_offset), NUMBER("bit_size", member_bit_size),
			NUMBER("value", member_value), NUMBER("position", member_position),
			TYPE_ID } },
	};
	/* clang-format on */

	return number < COUNT_OF(tables) ? &tables[number] : NULL;
}
