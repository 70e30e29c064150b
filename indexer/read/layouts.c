/*
 * libdw works out a DIE's shape anew at every question about it, and a kernel has
 * twenty million DIEs of a few hundred shapes. So libdw is asked once for each
 * abbreviation of a unit. If all its forms have a fixed size, the answer holds for
 * every DIE that has it.
 */
#include "indexer/read/reader.h"

enum { MAX_CODE = 4096, VARIES = -1 };

unsigned attribute_slot(unsigned code)
{
	static const uint8_t slots[] = {
		[DW_AT_name] = 1 + AT_NAME,
		[DW_AT_type] = 1 + AT_TYPE,
		[DW_AT_abstract_origin] = 1 + AT_ORIGIN,
		[DW_AT_specification] = 1 + AT_SPECIFICATION,
		[DW_AT_declaration] = 1 + AT_DECLARATION,
		[DW_AT_external] = 1 + AT_EXTERNAL,
		[DW_AT_decl_file] = 1 + AT_FILE,
		[DW_AT_decl_line] = 1 + AT_LINE,
		[DW_AT_decl_column] = 1 + AT_COLUMN,
		[DW_AT_call_file] = 1 + AT_CALL_FILE,
		[DW_AT_call_line] = 1 + AT_CALL_LINE,
		[DW_AT_call_column] = 1 + AT_CALL_COLUMN,
		[DW_AT_location] = 1 + AT_LOCATION,
		[DW_AT_const_value] = 1 + AT_CONSTANT,
		[DW_AT_low_pc] = 1 + AT_LOW_PC,
		[DW_AT_ranges] = 1 + AT_RANGES,
		[DW_AT_entry_pc] = 1 + AT_ENTRY_PC,
		[DW_AT_frame_base] = 1 + AT_FRAME_BASE,
		[DW_AT_byte_size] = 1 + AT_BYTE_SIZE,
		[DW_AT_bit_size] = 1 + AT_BIT_SIZE,
		[DW_AT_bit_offset] = 1 + AT_BIT_OFFSET,
		[DW_AT_data_bit_offset] = 1 + AT_DATA_BIT_OFFSET,
		[DW_AT_data_member_location] = 1 + AT_MEMBER_LOCATION,
		[DW_AT_encoding] = 1 + AT_ENCODING,
		[DW_AT_count] = 1 + AT_COUNT,
		[DW_AT_upper_bound] = 1 + AT_UPPER_BOUND,
		[DW_AT_alignment] = 1 + AT_ALIGNMENT,
		[DW_AT_prototyped] = 1 + AT_PROTOTYPED,
		[DW_AT_inline] = 1 + AT_INLINE,
		[DW_AT_noreturn] = 1 + AT_NORETURN,
	};

	if (code < COUNT_OF(slots))
		return slots[code];
	if (code == DW_AT_GNU_locviews)
		return 1 + AT_VIEWS;
	return code == DW_AT_GNU_entry_view ? 1 + AT_ENTRY_VIEW : 0;
}

static int form_size(const struct context *context, unsigned form)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1:
	case DW_FORM_flag:
	case DW_FORM_strx1:
		return 1;
	case DW_FORM_data2:
	case DW_FORM_strx2:
		return 2;
	case DW_FORM_data4:
	case DW_FORM_ref4:
		return 4;
	case DW_FORM_data8:
		return 8;
	case DW_FORM_strp:
	case DW_FORM_sec_offset:
		return context->offset_size;
	case DW_FORM_addr:
		return context->address_size;
	default:
		return VARIES;
	}
}

struct learning {
	const struct context *context;
	const Dwarf_Die *die;
	struct layout *layout;
};

static int place_attribute(Dwarf_Attribute *found, void *data)
{
	struct learning *learning = data;
	struct layout *layout = learning->layout;
	int size = form_size(learning->context, found->form);
	bool implicit = found->form == DW_FORM_implicit_const;
	unsigned slot = attribute_slot(found->code);

	/* DW_FORM_indirect shows only as a value that is not where it should be. */
	if (size == VARIES || (slot && layout->present >> (slot - 1) & 1) ||
	    (!implicit && found->valp != (unsigned char *)learning->die->addr + layout->size))
		return DWARF_CB_ABORT;

	if (found->code == DW_AT_sibling && found->form == DW_FORM_ref4)
		layout->sibling = layout->size;
	if (slot--) {
		layout->present |= UINT32_C(1) << slot;
		layout->at[layout->count++] =
			(struct placed_attribute){ *found, slot, implicit ? 0 : layout->size };
	}
	layout->size += (uint32_t)size;
	return DWARF_CB_OK;
}

/* This is rare, and kept apart so that layout_of() need save no registers. */
__attribute__((noinline)) static const struct layout *learn(struct reader *reader, Dwarf_Die *die,
							    uint32_t code, uint32_t code_size)
{
	struct layout *layout =
		arena_alloc(&reader->layout_arena,
			    sizeof(*layout) + ATTRIBUTES * sizeof(struct placed_attribute));

	*layout = (struct layout){ .tag = dwarf_tag(die),
				   .has_children = dwarf_haschildren(die) != 0,
				   .size = code_size };
	if (dwarf_getattrs(die, place_attribute, &(struct learning){ reader->context, die, layout },
			   0) != 1)
		layout->size = 0;
	while (code >= reader->layouts.count)
		vec_push(&reader->layout_arena, &reader->layouts, NULL);
	reader->layouts.at[code] = layout;
	return layout_of(reader, die);
}

const struct layout *layout_of(struct reader *reader, Dwarf_Die *die)
{
	size_t offset = (uintptr_t)die->addr - (uintptr_t)reader->context->die.addr;

	if (offset + 2 >= reader->unit_size || offset >= reader->unit_size)
		return NULL;

	const uint8_t *at = die->addr;
	bool wide = at[0] & 0x80;
	uint32_t code = wide ? (at[0] & 0x7fU) | (uint32_t)at[1] << 7 : at[0];

	if (code >= MAX_CODE || (wide && !at[1]))
		return NULL;
	if (code >= reader->layouts.count || !reader->layouts.at[code])
		return learn(reader, die, code, 1 + wide);
	return reader->layouts.at[code]->size < reader->unit_size - offset
		       ? reader->layouts.at[code]
		       : NULL;
}
