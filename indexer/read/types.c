/*
 * Types. Each is hashed with the hashes of the types it refers to, and only a
 * hash that the batch has not seen becomes a record.
 *
 * A reference to a named struct, union or enum stops at its tag (see
 * schema/type.h), so nothing here follows a pointer into another struct. The
 * definitions behind the tags are queued and read last, each once a unit.
 */
#include "indexer/read/reader.h"
#include "schema/base/text.h"

/* In the memo: a tag at file scope that has not been read. Else it holds 1 + the type. */
#define AT_FILE_SCOPE UINT32_MAX

/*
 * Tags of one name that are not the same tag. A unit with FLAW_FEW_STRUCTS only declares
 * even the structs that it looks into, so another file's own struct of that name would
 * often pass for the one that it means. Its declarations therefore have tags of their
 * own, which are given only the definitions in the headers that the whole kernel shares.
 */
#define BORROWING_TAG UINT64_MAX
#define RUST_TAG (UINT64_MAX - 1)

static uint32_t type_at(struct reader *reader, Dwarf_Die *die);

void content_add_type(struct reader *reader, uint32_t type)
{
	XXH128_hash_t hash =
		type ? reader->batch->types.at[type - 1]->identity.hash : (XXH128_hash_t){ 0 };

	put_raw(&reader->content, &hash, sizeof(hash));
}

struct identity *content_find(struct reader *reader, size_t start, GHashTable *set,
			      XXH128_hash_t *hash)
{
	struct identity wanted = { .hash = XXH3_128bits(reader->content.at + start,
							reader->content.size - start) };

	reader->content.size = start;
	*hash = wanted.hash;
	return g_hash_table_lookup(set, &wanted);
}

/* `distinction` keeps apart types that are otherwise alike. The type is copied if it is new. */
static uint32_t intern(struct reader *reader, const struct type *type, uint64_t distinction)
{
	struct buffer *content = &reader->content;
	struct batch *batch = reader->batch;
	uint64_t head[] = { type->kind, type->encoding, type->size, distinction };
	size_t start = content->size;
	XXH128_hash_t hash;

	put_raw(content, head, sizeof(head));
	put_text(content, type->name);
	content_add_type(reader, type->target);
	vec_each (member, &type->members) {
		put_text(content, member->name);
		put_int(content, member->value);
		put_uint(content, member->bit_size);
		content_add_type(reader, member->type);
	}

	struct identity *known = content_find(reader, start, reader->types, &hash);

	if (known)
		return known->number;

	struct type_record *record = arena_new(&batch->arena, struct type_record);

	record->type = *type;
	record->type.name = arena_strdup(&batch->arena, type->name);
	vec_detach(&batch->arena, &record->type.members);
	vec_each (member, &record->type.members)
		member->name = arena_strdup(&batch->arena, member->name);
	vec_push(&batch->arena, &batch->types, record);
	record->identity = (struct identity){ hash, batch->types.count };
	g_hash_table_add(reader->types, record);
	return record->identity.number;
}

static struct type_record *record_of(const struct reader *reader, uint32_t type)
{
	return reader->batch->types.at[type - 1];
}

/* Types that differ only in their details are different types. */
static uint64_t distinction_of(const struct type_detail *detail)
{
	uint64_t head = (uint64_t)detail->flags << 32 | detail->alignment;

	if (!detail->members.count)
		return head;
	return XXH3_64bits_withSeed(detail->members.at,
				    detail->members.count * sizeof(*detail->members.at), head);
}

static uint32_t intern_detailed(struct reader *reader, const struct type *type,
				const struct type_detail *detail)
{
	uint32_t known = reader->batch->types.count;
	uint32_t number = intern(reader, type, distinction_of(detail));

	if (number > known) {
		record_of(reader, number)->detail = *detail;
		vec_detach(&reader->batch->arena, &record_of(reader, number)->detail.members);
	}
	return number;
}

/*
 * Nearly every struct is a repeat, and its names and types need not be visited to
 * see that: the linker gives equal strings one address, and the batch equal types
 * one number. What differs in those is judged by its content.
 */
static uint32_t intern_repeated(struct reader *reader, const struct type *type,
				const struct type_detail *detail)
{
	struct bytes strings = reader->binary->sections.str;
	struct buffer *content = &reader->content;
	size_t start = content->size;
	uint64_t head[] = { type->kind, type->encoding, type->size, type->target,
			    distinction_of(detail) };
	struct identity seen;

	put_raw(content, head, sizeof(head));
	vec_each (member, &type->members) {
		uint64_t offset = (uintptr_t)member->name - (uintptr_t)strings.at;
		uint64_t fields[] = { offset < strings.size ? offset : UINT64_MAX,
				      (uint64_t)member->value,
				      (uint64_t)member->type << 32 | member->bit_size };

		put_raw(content, fields, sizeof(fields));
		if (offset >= strings.size)
			put_text(content, member->name);
	}

	const struct identity *known = content_find(reader, start, reader->repeats, &seen.hash);

	if (known)
		return known->number;
	seen.number = intern_detailed(reader, type, detail);
	g_hash_table_add(reader->repeats, arena_copy(&reader->lasting, &seen, sizeof(seen)));
	return seen.number;
}

uint32_t type_of(struct reader *reader, struct attributes *attributes)
{
	Dwarf_Die die;

	return attribute_die(reader, attributes, AT_TYPE, &die) ? type_at(reader, &die) : 0;
}

uint32_t type_encoding_of(uint64_t encoding)
{
	switch (encoding) {
	case DW_ATE_signed:
		return ENCODING_SIGNED;
	case DW_ATE_signed_char:
		return ENCODING_SIGNED_CHAR;
	case DW_ATE_unsigned_char:
		return ENCODING_UNSIGNED_CHAR;
	case DW_ATE_boolean:
		return ENCODING_BOOL;
	case DW_ATE_float:
	case DW_ATE_complex_float:
		return ENCODING_FLOAT;
	default:
		return ENCODING_UNSIGNED;
	}
}

static uint64_t member_byte_offset(struct reader *reader, struct attributes *member)
{
	Dwarf_Attribute *location = attribute(member, AT_MEMBER_LOCATION);
	uint64_t offset = 0;
	Dwarf_Op *ops;
	size_t count;

	if (!location || form_constant(location, &offset))
		return offset;
	if (dwarf_getlocation(location, &ops, &count) == 0 && count == 1 &&
	    ops->atom == DW_OP_plus_uconst)
		return ops->number;
	return reader_fail(reader, "a member's offset is not a constant");
}

/* DWARF 4's DW_AT_bit_offset counts from the most significant bit of a storage unit. */
static uint64_t member_bit_offset(struct reader *reader, struct attributes *member)
{
	if (attribute(member, AT_DATA_BIT_OFFSET))
		return attribute_number(member, AT_DATA_BIT_OFFSET);

	uint64_t bits = 8 * member_byte_offset(reader, member);

	if (!attribute(member, AT_BIT_OFFSET))
		return bits;

	uint64_t from_top = attribute_number(member, AT_BIT_OFFSET);

	if (reader->image->arch->big_endian)
		return bits + from_top;
	return bits + 8 * attribute_number(member, AT_BYTE_SIZE) - from_top -
	       attribute_number(member, AT_BIT_SIZE);
}

static uint32_t alignment_of(struct attributes *attributes)
{
	return (uint32_t)attribute_number(attributes, AT_ALIGNMENT);
}

/* Reads the children with this tag as the type's members, and interns it. */
static uint32_t with_members(struct reader *reader, Dwarf_Die *die, struct type *type,
			     struct type_detail detail, int member_tag)
{
	uint32_t first = reader->members.count;
	struct attributes attributes;
	Dwarf_Die child;

	die_each_child (reader, child, die) {
		int tag = die_tag(reader, &child);

		if (tag == DW_TAG_enumeration_type)
			type_read_enum(reader, &child);
		if (tag == DW_TAG_unspecified_parameters)
			detail.flags |= TYPE_VARIADIC;
		if (tag != member_tag)
			continue;
		attributes_read(reader, &child, &attributes);

		struct member member = { .name = "", .type = type_of(reader, &attributes) };

		if (member_tag != DW_TAG_formal_parameter)
			member.name = attribute_name(reader, &attributes);
		if (member_tag == DW_TAG_enumerator)
			member.value = (int64_t)attribute_number(&attributes, AT_CONSTANT);
		if (member_tag == DW_TAG_member) {
			member.value = (int64_t)member_bit_offset(reader, &attributes);
			member.bit_size = (uint32_t)attribute_number(&attributes, AT_BIT_SIZE);
		}
		if (attribute(&attributes, AT_ALIGNMENT))
			vec_push(&reader->scratch, &detail.members,
				 (struct member_alignment){ reader->members.count - first,
							    alignment_of(&attributes) });
		vec_push(&reader->lasting, &reader->members, member);
	}
	type->members.count = reader->members.count - first;
	type->members.at = type->members.count ? &reader->members.at[first] : NULL;
	reader->members.count = first;
	return intern_repeated(reader, type, &detail);
}

static enum type_kind tagged_kind(int tag)
{
	switch (tag) {
	case DW_TAG_structure_type:
		return TYPE_STRUCT;
	case DW_TAG_union_type:
		return TYPE_UNION;
	case DW_TAG_enumeration_type:
		return TYPE_ENUM;
	default:
		return TYPE_VOID;
	}
}

/* Call for each enum that the unit has. A member's value has only 64 bits. */
static void note_enum(struct reader *reader, uint32_t number, struct attributes *attributes)
{
	if (record_of(reader, number)->type.size > sizeof(int64_t))
		return;

	bool is_local = ends_with(file_name_of_attribute(reader, attributes, AT_FILE), ".c");

	record_of(reader, number)->defined = true;
	vec_push(&reader->scratch, &reader->unit.enums, (struct unit_enum){ number, is_local });
}

static uint32_t read_definition(struct reader *reader, Dwarf_Die *die,
				struct attributes *attributes)
{
	struct type type = { .kind = tagged_kind(die_tag(reader, die)),
			     .name = "",
			     .size = attribute_number(attributes, AT_BYTE_SIZE) };
	struct type_detail detail = { .alignment = alignment_of(attributes) };

	if (type.kind != TYPE_ENUM)
		return with_members(reader, die, &type, detail, DW_TAG_member);

	type.target = type_of(reader, attributes);
	type.encoding = type.target ? record_of(reader, type.target)->type.encoding
				    : type_encoding_of(attribute_number(attributes, AT_ENCODING));

	const struct context *context = context_of(reader, die->cu);
	uint32_t number = with_members(reader, die, &type, detail, DW_TAG_enumerator);

	if (context->number == reader->unit.number && !context->is_rust)
		note_enum(reader, number, attributes);
	return number;
}

void type_read_enum(struct reader *reader, Dwarf_Die *die)
{
	if (!context_of(reader, die->cu)->is_rust)
		type_at(reader, die);
}

void type_note_file_scope(struct reader *reader, Dwarf_Die *die)
{
	if (tagged_kind(die_tag(reader, die)) && !memo_get(reader, die))
		memo_set(reader, die, AT_FILE_SCOPE);
}

static bool is_at_file_scope(struct reader *reader, struct context *context, Dwarf_Die *die)
{
	Dwarf_Die child;

	/* All units share one list of types there, which is too long for each to go through. */
	if (reader->binary->is_export)
		return !dwarf_hasattr(die, DW_AT_visibility);
	if (!context->scanned) {
		context->scanned = true;
		die_each_child (reader, child, &context->die)
			type_note_file_scope(reader, &child);
	}
	return memo_get(reader, die) == AT_FILE_SCOPE;
}

static uint32_t read_tag(struct reader *reader, Dwarf_Die *die, struct attributes *attributes)
{
	struct context *context = context_of(reader, die->cu);
	struct type tag = { .kind = TYPE_TAG,
			    .encoding = tagged_kind(die_tag(reader, die)),
			    .name = attribute_name(reader, attributes) };
	bool defined = !attribute(attributes, AT_DECLARATION);

	if (!*tag.name)
		return read_definition(reader, die, attributes);

	/* Another compilation unit's definitions are noted when that unit is read. */
	if (defined && (context->number == reader->unit.number ||
			(reader->binary->is_export && !is_at_file_scope(reader, context, die))))
		vec_push(&reader->scratch, &reader->pending_tags, *die);

	if (context->is_rust)
		return intern(reader, &tag, RUST_TAG);
	if (!defined && (context->flaws | reader->context->flaws) & FLAW_FEW_STRUCTS)
		return intern(reader, &tag, BORROWING_TAG);

	/* A tag defined in a function is not the file's tag of that name. */
	if (defined && !is_at_file_scope(reader, context, die))
		return intern(reader, &tag,
			      1 + (attribute_number(attributes, AT_LINE) << 16) +
				      attribute_number(attributes, AT_COLUMN));
	return intern(reader, &tag, 0);
}

/* `subrange` is the array's first dimension; its siblings are the others. */
static uint32_t read_dimensions(struct reader *reader, Dwarf_Die subrange, uint32_t element)
{
	struct type array = { .kind = TYPE_ARRAY, .name = "", .target = element };
	struct attributes bounds;

	attributes_read(reader, &subrange, &bounds);
	if (attribute(&bounds, AT_UPPER_BOUND) &&
	    form_constant(&bounds.at[AT_UPPER_BOUND], &array.size))
		array.size++;
	else
		array.size = attribute_number(&bounds, AT_COUNT);

	uint64_t bound;
	Dwarf_Attribute *stated =
		attribute(&bounds, attribute(&bounds, AT_COUNT) ? AT_COUNT : AT_UPPER_BOUND);
	bool is_zero = !array.size && stated && form_constant(stated, &bound);

	if (die_next_sibling(reader, &subrange) && reader_enter(reader)) {
		array.target = read_dimensions(reader, subrange, element);
		reader_leave(reader);
	}
	return intern_detailed(reader, &array,
			       &(struct type_detail){ .flags = is_zero ? TYPE_ZERO_LENGTH : 0 });
}

static uint32_t read_typedef(struct reader *reader, uint32_t target, struct attributes *attributes)
{
	struct type type = { .kind = TYPE_TYPEDEF,
			     .name = attribute_name(reader, attributes),
			     .target = target };
	uint32_t number = intern_detailed(
		reader, &type, &(struct type_detail){ .alignment = alignment_of(attributes) });
	struct type_record *record = record_of(reader, number);

	if (!record->place.path)
		record->place = place_of(reader, attributes);
	return number;
}

static uint32_t read_type(struct reader *reader, Dwarf_Die *die)
{
	struct type type = { .name = "" };
	struct attributes attributes;
	int tag = die_tag(reader, die);
	Dwarf_Die child;

	attributes_read(reader, die, &attributes);
	if (tagged_kind(tag))
		return read_tag(reader, die, &attributes);
	type.target = type_of(reader, &attributes);

	switch (tag) {
	case DW_TAG_pointer_type:
		type.kind = TYPE_POINTER;
		break;
	case DW_TAG_const_type:
		type.kind = TYPE_CONST;
		break;
	case DW_TAG_volatile_type:
		type.kind = TYPE_VOLATILE;
		break;
	case DW_TAG_restrict_type:
		type.kind = TYPE_RESTRICT;
		break;
	case DW_TAG_atomic_type:
		type.kind = TYPE_ATOMIC;
		break;
	case DW_TAG_typedef:
		return read_typedef(reader, type.target, &attributes);
	case DW_TAG_subroutine_type:
		type.kind = TYPE_FUNCTION;
		return with_members(
			reader, die, &type,
			(struct type_detail){ .flags = attribute(&attributes, AT_PROTOTYPED)
							       ? 0
							       : TYPE_UNPROTOTYPED },
			DW_TAG_formal_parameter);
	case DW_TAG_array_type:
		if (die_first_child(reader, die, &child))
			return read_dimensions(reader, child, type.target);
		type.kind = TYPE_ARRAY;
		break;
	default:
		type = (struct type){ .kind = tag == DW_TAG_base_type ? TYPE_BASE : TYPE_OTHER,
				      .name = attribute_name(reader, &attributes),
				      .size = attribute_number(&attributes, AT_BYTE_SIZE),
				      .encoding = type_encoding_of(
					      attribute_number(&attributes, AT_ENCODING)) };
	}
	return intern(reader, &type, 0);
}

static uint32_t type_at(struct reader *reader, Dwarf_Die *die)
{
	uint32_t known = memo_get(reader, die);

	if (known && known != AT_FILE_SCOPE)
		return known <= reader->batch->types.count + 1
			       ? known - 1
			       : reader_fail(reader, "a type is no type");
	if (!reader_enter(reader))
		return 0;

	uint32_t type = read_type(reader, die);

	reader_leave(reader);
	memo_set(reader, die, type + 1);
	return type;
}

void type_read_named(struct reader *reader, Dwarf_Die *die)
{
	const struct layout *layout = layout_of(reader, die);
	bool named = layout && layout->size ? (layout->present & 1U << AT_NAME) != 0
					    : dwarf_hasattr(die, DW_AT_name) != 0;

	/* Casts are C's, and Rust's u32 or char must not compete for their names. */
	if (reader->context->is_rust ||
	    (reader->context->flaws & FLAW_FEW_STRUCTS && dwarf_hasattr(die, DW_AT_declaration)))
		return;

	/* Any other anonymous type matters only if something has it, and is read then. */
	uint32_t type =
		named || die_tag(reader, die) == DW_TAG_enumeration_type ? type_at(reader, die) : 0;

	if (type && named)
		record_of(reader, type)->named = true;
	else if (type)
		record_of(reader, type)->at_file_scope = true;
}

static bool is_in_shared_header(struct reader *reader, struct attributes *attributes)
{
	uint32_t file = file_of_attribute(reader, attributes, AT_FILE);
	const char *path = file ? reader->batch->files.at[file - 1]->path : "";

	return starts_with(path, "include/") ||
	       (starts_with(path, "arch/") && strstr(path, "/include/"));
}

void type_read_imported(struct reader *reader, Dwarf_Die *import)
{
	struct attributes attributes;
	Dwarf_Attribute found;
	Dwarf_Die die;

	if (!dwarf_formref_die(dwarf_attr(import, DW_AT_import, &found), &die) ||
	    !tagged_kind(die_tag(reader, &die))) {
		reader_fail(reader, "it imports what is no struct, union or enum");
		return;
	}
	attributes_read(reader, &die, &attributes);
	if (attribute(&attributes, AT_NAME))
		vec_push(&reader->scratch, &reader->pending_tags, die);
	if (die_tag(reader, &die) == DW_TAG_enumeration_type)
		note_enum(reader, read_definition(reader, &die, &attributes), &attributes);
}

static void note_definition(struct reader *reader, struct unit_tag tag,
			    struct attributes *attributes)
{
	struct type_record *record = record_of(reader, tag.tag);

	if (record->placed != tag.definition)
		tag.place = place_of(reader, attributes);
	record->placed = tag.definition;
	record->defined = record_of(reader, tag.definition)->defined = true;
	vec_push(&reader->scratch, &reader->unit.tags, tag);
}

void types_finish_unit(struct reader *reader)
{
	struct attributes attributes;

	/* Reading one definition may queue more. */
	for (uint32_t i = 0; i < reader->pending_tags.count; i++) {
		Dwarf_Die die = reader->pending_tags.at[i];

		attributes_read(reader, &die, &attributes);

		struct unit_tag tag = { .tag = type_at(reader, &die) };

		tag.definition = read_definition(reader, &die, &attributes);
		if (reader->failure)
			return;
		note_definition(reader, tag, &attributes);
		if (reader->context->flaws & FLAW_FEW_STRUCTS &&
		    record_of(reader, tag.tag)->named && is_in_shared_header(reader, &attributes)) {
			tag.tag = intern(reader, &record_of(reader, tag.tag)->type, BORROWING_TAG);
			note_definition(reader, tag, &attributes);
		}
	}
}
