#include "query/export/die.h"

/* Where the shape has these two. The abbreviation has 0 for no children. */
enum { SHAPE_TAG, SHAPE_CHILDREN, SHAPE_ATTRIBUTES };
enum { WITHOUT_CHILDREN = 1 + DW_CHILDREN_no, WITH_CHILDREN = 1 + DW_CHILDREN_yes };

void die_begin(struct die *die, struct output *output, uint8_t tag, uint32_t label)
{
	die->output = output;
	die->info = &output->sections[DEBUG_INFO];
	die->offset = uint_reserve(die->info);
	die->shape[SHAPE_TAG] = tag;
	die->shape[SHAPE_CHILDREN] = WITHOUT_CHILDREN;
	die->length = SHAPE_ATTRIBUTES;
	if (label != NO_LABEL)
		output->labels.at[label] = die->offset;
}

void die_attribute(struct die *die, unsigned name, uint8_t form)
{
	for (; name >= 0x80; name >>= 7)
		die->shape[die->length++] = (uint8_t)(name | 0x80);
	die->shape[die->length++] = (uint8_t)name;
	die->shape[die->length++] = form;
}

void die_text(struct die *die, unsigned name, const char *text)
{
	if (!*text)
		return;
	die_attribute(die, name, DW_FORM_strp);
	put_fixed(die->output, &die->info->bytes, string_offset(die->output, DEBUG_STR, text), 4);
}

void die_number(struct die *die, unsigned name, uint64_t number)
{
	die_attribute(die, name, DW_FORM_udata);
	put_uint(&die->info->bytes, number);
}

void die_unless_zero(struct die *die, unsigned name, uint64_t number)
{
	if (number)
		die_number(die, name, number);
}

void die_signed(struct die *die, unsigned name, int64_t number)
{
	die_attribute(die, name, DW_FORM_sdata);
	put_sleb(&die->info->bytes, number);
}

void die_flag(struct die *die, unsigned name, bool is_set)
{
	if (is_set)
		die_attribute(die, name, DW_FORM_flag_present);
}

void die_address(struct die *die, unsigned name, uint64_t address, const struct section *near)
{
	die_attribute(die, name, DW_FORM_addr);
	put_address(die->output, die->info, address, near);
}

void die_offset(struct die *die, unsigned name, uint32_t offset)
{
	die_attribute(die, name, DW_FORM_sec_offset);
	put_fixed(die->output, &die->info->bytes, offset, 4);
}

void die_reference(struct die *die, unsigned name, uint32_t label)
{
	if (label == NO_LABEL)
		return;
	die_attribute(die, name, DW_FORM_ref_addr);
	put_reference(die->output, die->info, label, 0);
}

void die_near_reference(struct die *die, unsigned name, uint32_t label, uint32_t unit_start)
{
	die_attribute(die, name, DW_FORM_ref4);
	put_reference(die->output, die->info, label, unit_start);
}

static uint32_t add_abbreviation(struct output *output, const char *shape)
{
	struct buffer *table = &output->sections[DEBUG_ABBREV].bytes;
	uint32_t code = g_hash_table_size(output->abbreviations) + 1;

	/* A zero ends the table, and the new code takes its place. */
	if (table->size)
		table->size--;
	put_uint(table, code);
	put_byte(table, (uint8_t)shape[SHAPE_TAG]);
	put_byte(table, shape[SHAPE_CHILDREN] == WITH_CHILDREN);
	put_raw(table, shape + SHAPE_ATTRIBUTES, strlen(shape + SHAPE_ATTRIBUTES));
	put_raw(table, "\0\0", 3);
	g_hash_table_insert(output->abbreviations, arena_strdup(output->arena, shape),
			    GUINT_TO_POINTER(code));
	return code;
}

void die_end(struct die *die)
{
	const char *shape = (const char *)die->shape;

	die->shape[die->length] = 0;

	uint32_t code = GPOINTER_TO_UINT(g_hash_table_lookup(die->output->abbreviations, shape));

	uint_fill(die->info, die->offset, code ? code : add_abbreviation(die->output, shape));
}

struct children die_open(struct die *die, uint32_t unit_start)
{
	struct children children = { die->output, NO_LABEL };

	if (die->shape[SHAPE_TAG] != DW_TAG_compile_unit) {
		children.sibling = labels_new(die->output, 1);
		die_near_reference(die, DW_AT_sibling, children.sibling, unit_start);
	}
	die->shape[SHAPE_CHILDREN] = WITH_CHILDREN;
	die_end(die);
	return children;
}

void children_end(struct children children)
{
	struct chunk *info = &children.output->sections[DEBUG_INFO];

	put_byte(&info->bytes, 0);
	if (children.sibling != NO_LABEL)
		children.output->labels.at[children.sibling] = chunk_size(info);
}
