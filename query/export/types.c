/* The DIEs of types. */
#include "query/export/unit.h"
#include "schema/export.h"
#include "schema/expression.h"

static uint8_t tag_of_kind(uint32_t kind)
{
	static const uint8_t tags[] = {
		[TYPE_BASE] = DW_TAG_base_type,		[TYPE_POINTER] = DW_TAG_pointer_type,
		[TYPE_CONST] = DW_TAG_const_type,	[TYPE_VOLATILE] = DW_TAG_volatile_type,
		[TYPE_RESTRICT] = DW_TAG_restrict_type, [TYPE_ATOMIC] = DW_TAG_atomic_type,
		[TYPE_TYPEDEF] = DW_TAG_typedef,	[TYPE_ARRAY] = DW_TAG_array_type,
		[TYPE_STRUCT] = DW_TAG_structure_type,	[TYPE_UNION] = DW_TAG_union_type,
		[TYPE_ENUM] = DW_TAG_enumeration_type,	[TYPE_FUNCTION] = DW_TAG_subroutine_type,
	};

	return kind < COUNT_OF(tags) && tags[kind] ? tags[kind] : DW_TAG_unspecified_type;
}

static void die_encoding(struct die *die, uint64_t encoding)
{
	static const uint8_t encodings[] = {
		[ENCODING_UNSIGNED] = DW_ATE_unsigned,
		[ENCODING_SIGNED] = DW_ATE_signed,
		[ENCODING_UNSIGNED_CHAR] = DW_ATE_unsigned_char,
		[ENCODING_SIGNED_CHAR] = DW_ATE_signed_char,
		[ENCODING_BOOL] = DW_ATE_boolean,
		[ENCODING_FLOAT] = DW_ATE_float,
	};

	die_number(die, DW_AT_encoding, encodings[encoding < COUNT_OF(encodings) ? encoding : 0]);
}

void die_type(struct unit_writer *writer, struct die *die, uint32_t type, uint32_t unit)
{
	uint64_t asker = ref_make(writer->output->module->number, unit);

	die_reference(die, DW_AT_type,
		      type_label(writer->types, type, (unit_refs){ &asker, 1, 1 }));
}

void value_type_write(struct unit_writer *writer, uint64_t value_type)
{
	struct die die;

	die_begin(&die, writer->output, DW_TAG_base_type, NO_LABEL);
	die_text(&die, DW_AT_name, VALUE_TYPE_NAME);
	die_number(&die, DW_AT_byte_size, value_type >> VALUE_TYPE_SHIFT);
	die_encoding(&die, low_bits(value_type, VALUE_TYPE_SHIFT));
	die_end(&die);
}

static void die_inner_type(struct unit_writer *writer, struct die *die,
			   const struct type_node *node, uint32_t type)
{
	die_reference(die, DW_AT_type, type_label_within(writer->types, node, type));
}

static void die_place(struct unit_writer *writer, struct die *die, const struct type_node *node)
{
	const struct type_detail *detail =
		store_type_detail(writer->store, node->tag ? node->tag : node->type);

	if (node->definition < detail->places.count) {
		struct type_place place = detail->places.at[node->definition];
		const char *path = store_place_path(writer->store, place);

		if (path) {
			die_number(die, DW_AT_decl_file, file_of_path(writer, path));
			die_number(die, DW_AT_decl_line, place.line);
		}
	}
}

static void write_member(struct unit_writer *writer, const struct type_node *node,
			 const struct member *member, uint32_t alignment)
{
	struct die die;

	die_begin(&die, writer->output, DW_TAG_member, NO_LABEL);
	die_text(&die, DW_AT_name, member->name);
	die_inner_type(writer, &die, node, member->type);
	die_unless_zero(&die, DW_AT_alignment, alignment);
	die_unless_zero(&die, DW_AT_bit_size, member->bit_size);
	if (member->bit_size || member->value % 8)
		die_number(&die, DW_AT_data_bit_offset, (uint64_t)member->value);
	else
		die_number(&die, DW_AT_data_member_location, (uint64_t)member->value / 8);
	die_end(&die);
}

static void write_members(struct unit_writer *writer, const struct type_node *node,
			  const struct type *type, const struct type_detail *detail)
{
	uint32_t aligned = 0;

	for (uint32_t i = 0; i < type->members.count; i++) {
		uint32_t alignment = 0;

		if (aligned < detail->members.count && detail->members.at[aligned].member == i)
			alignment = detail->members.at[aligned++].alignment;
		write_member(writer, node, &type->members.at[i], alignment);
	}
}

static void write_enumerators(struct unit_writer *writer, const struct type *type)
{
	struct die die;

	vec_each (member, &type->members) {
		die_begin(&die, writer->output, DW_TAG_enumerator, NO_LABEL);
		die_text(&die, DW_AT_name, member->name);
		if (encoding_is_signed(type->encoding))
			die_signed(&die, DW_AT_const_value, member->value);
		else
			die_number(&die, DW_AT_const_value, (uint64_t)member->value);
		die_end(&die);
	}
}

static void write_parameters(struct unit_writer *writer, const struct type_node *node,
			     const struct type *type, const struct type_detail *detail)
{
	struct die die;

	vec_each (member, &type->members) {
		die_begin(&die, writer->output, DW_TAG_formal_parameter, NO_LABEL);
		die_inner_type(writer, &die, node, member->type);
		die_end(&die);
	}
	if (detail->flags & TYPE_VARIADIC) {
		die_begin(&die, writer->output, DW_TAG_unspecified_parameters, NO_LABEL);
		die_end(&die);
	}
}

/* C's arrays of arrays are one DIE with a subrange for each dimension. Gives the element. */
static uint32_t write_dimensions(struct unit_writer *writer, uint32_t number, bool writes)
{
	const struct type *type = store_type(writer->store, number);
	struct die die;

	for (; type->kind == TYPE_ARRAY && type->target < number;
	     type = store_type(writer->store, number)) {
		if (writes) {
			die_begin(&die, writer->output, DW_TAG_subrange_type, NO_LABEL);
			if (type->size)
				die_number(&die, DW_AT_upper_bound, type->size - 1);
			else if (store_type_detail(writer->store, number)->flags & TYPE_ZERO_LENGTH)
				die_number(&die, DW_AT_count, 0);
			die_end(&die);
		}
		number = type->target;
	}
	return number;
}

static void write_children(struct unit_writer *writer, const struct type_node *node,
			   const struct type *type, const struct type_detail *detail)
{
	if (type->kind == TYPE_ENUM)
		write_enumerators(writer, type);
	else if (type->kind == TYPE_FUNCTION)
		write_parameters(writer, node, type, detail);
	else if (type->kind == TYPE_ARRAY)
		write_dimensions(writer, node->type, true);
	else
		write_members(writer, node, type, detail);
}

static void write_declaration(struct unit_writer *writer, const struct type_node *node)
{
	const struct type *tag = store_type(writer->store, node->tag);
	struct die die;

	die_begin(&die, writer->output,
		  tag_of_kind(kind_takes_tag(tag->encoding) ? tag->encoding : TYPE_STRUCT),
		  node->label);
	die_text(&die, DW_AT_name, tag->name);
	die_flag(&die, DW_AT_declaration, true);
	die_end(&die);
}

static void write_type(struct unit_writer *writer, const struct type_node *node)
{
	const struct type *type = store_type(writer->store, node->type);
	const struct type_detail *detail = store_type_detail(writer->store, node->type);
	uint32_t target = type->kind == TYPE_ENUM ? detail->underlying : type->target;
	struct die die;

	die_begin(&die, writer->output, tag_of_kind(type->kind), node->label);
	die_text(&die, DW_AT_name,
		 node->tag ? store_type(writer->store, node->tag)->name : type->name);
	die_place(writer, &die, node);
	if (node->is_local)
		die_number(&die, DW_AT_visibility, DW_VIS_local);
	if (type->kind == TYPE_POINTER)
		die_number(&die, DW_AT_byte_size, writer->output->arch->word);
	else if (type->kind == TYPE_BASE || kind_takes_tag(type->kind))
		die_number(&die, DW_AT_byte_size, type->size);
	else if (type->kind == TYPE_OTHER)
		die_unless_zero(&die, DW_AT_byte_size, type->size);
	if (type->kind == TYPE_BASE || type->kind == TYPE_ENUM)
		die_encoding(&die, type->encoding);
	die_unless_zero(&die, DW_AT_alignment, detail->alignment);
	die_flag(&die, DW_AT_prototyped,
		 type->kind == TYPE_FUNCTION && !(detail->flags & TYPE_UNPROTOTYPED));
	die_inner_type(writer, &die, node,
		       type->kind == TYPE_ARRAY ? write_dimensions(writer, node->type, false)
						: target);
	if (!type->members.count && type->kind != TYPE_ARRAY && !(detail->flags & TYPE_VARIADIC)) {
		die_end(&die);
		return;
	}

	struct children children = die_open(&die, writer->start);

	write_children(writer, node, type, detail);
	children_end(children);
}

/* The index does not say which function has a local type, so one without a name or code has it. */
static void write_local_type(struct unit_writer *writer, const struct type_node *node)
{
	struct die die;

	die_begin(&die, writer->output, DW_TAG_subprogram, NO_LABEL);
	die_flag(&die, DW_AT_artificial, true);

	struct children children = die_open(&die, writer->start);

	write_type(writer, node);
	children_end(children);
}

void types_write(struct unit_writer *writer, const node_vec *nodes, uint32_t first)
{
	for (uint32_t i = first; i < nodes->count; i++) {
		const struct type_node *node = nodes->at[i];

		if (!node->type)
			write_declaration(writer, node);
		else if (node->is_local)
			write_local_type(writer, node);
		else
			write_type(writer, node);
	}
}
