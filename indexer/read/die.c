#include "indexer/read/reader.h"

enum { MAX_DEPTH = MAX_SCOPE_DEPTH - 1 };

uint32_t reader_fail(struct reader *reader, const char *reason)
{
	if (!reader->failure)
		reader->failure = reason ? reason : dwarf_errmsg(-1);
	return 0;
}

bool reader_enter(struct reader *reader)
{
	if (reader->depth >= MAX_DEPTH)
		reader_fail(reader, "DIEs nest or refer to one another without end");
	reader->depth += !reader->failure;
	return !reader->failure;
}

void reader_leave(struct reader *reader)
{
	reader->depth--;
}

/* 1 + the slot of an attribute, or 0. */
static unsigned slot_of(unsigned code)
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
	};

	if (code < COUNT_OF(slots))
		return slots[code];
	return code == DW_AT_GNU_locviews     ? 1 + AT_VIEWS
	       : code == DW_AT_GNU_entry_view ? 1 + AT_ENTRY_VIEW
					      : 0;
}

static int keep_attribute(Dwarf_Attribute *found, void *data)
{
	struct attributes *attributes = data;
	unsigned slot = slot_of(found->code);

	if (slot--) {
		attributes->present |= UINT32_C(1) << slot;
		/* libdw has just stored the fields one by one, and a wider load would stall on
		 * that. */
		const volatile Dwarf_Attribute *fields = found;

		attributes->at[slot] =
			(Dwarf_Attribute){ fields->code, fields->form, fields->valp, fields->cu };
	}
	return DWARF_CB_OK;
}

void attributes_read(struct reader *reader, Dwarf_Die *die, struct attributes *attributes)
{
	attributes->present = 0;
	if (dwarf_getattrs(die, keep_attribute, attributes, 0) != 1)
		reader_fail(reader, NULL);
}

void attributes_complete(struct reader *reader, struct attributes *attributes)
{
	static const enum attribute inherited[] = { AT_NAME, AT_TYPE, AT_EXTERNAL,
						    AT_FILE, AT_LINE, AT_COLUMN };
	struct attributes earlier;
	Dwarf_Die die;

	if ((!attribute_die(reader, attributes, AT_SPECIFICATION, &die) &&
	     !attribute_die(reader, attributes, AT_ORIGIN, &die)) ||
	    !reader_enter(reader))
		return;
	attributes_read(reader, &die, &earlier);
	attributes_complete(reader, &earlier);
	reader_leave(reader);
	for (size_t i = 0; i < COUNT_OF(inherited); i++)
		if (!attribute(attributes, inherited[i]) && attribute(&earlier, inherited[i]))
			keep_attribute(&earlier.at[inherited[i]], attributes);
}

bool form_constant(Dwarf_Attribute *attribute, uint64_t *value)
{
	Dwarf_Sword signed_value;

	switch (attribute->form) {
	case DW_FORM_sdata:
	case DW_FORM_implicit_const:
		if (dwarf_formsdata(attribute, &signed_value) != 0)
			return false;
		*value = (uint64_t)signed_value;
		return true;
	case DW_FORM_data1:
	case DW_FORM_data2:
	case DW_FORM_data4:
	case DW_FORM_data8:
	case DW_FORM_udata:
		return dwarf_formudata(attribute, value) == 0;
	default:
		return false;
	}
}

uint64_t attribute_number(struct attributes *attributes, enum attribute which)
{
	uint64_t value;

	return attribute(attributes, which) && form_constant(&attributes->at[which], &value) ? value
											     : 0;
}

const char *attribute_name(struct reader *reader, struct attributes *attributes)
{
	if (!attribute(attributes, AT_NAME))
		return "";

	const char *name = dwarf_formstring(&attributes->at[AT_NAME]);

	if (!name)
		reader_fail(reader, NULL);
	return name ? name : "";
}

bool attribute_die(struct reader *reader, struct attributes *attributes, enum attribute which,
		   Dwarf_Die *die)
{
	return attribute(attributes, which) &&
	       (dwarf_formref_die(&attributes->at[which], die) || reader_fail(reader, NULL));
}

bool die_first_child(struct reader *reader, Dwarf_Die *parent, Dwarf_Die *child)
{
	int status = dwarf_child(parent, child);

	return status < 0 ? reader_fail(reader, NULL) : status == 0;
}

bool die_next_sibling(struct reader *reader, Dwarf_Die *die)
{
	int status = dwarf_siblingof(die, die);

	return status < 0 ? reader_fail(reader, NULL) : status == 0 && !reader->failure;
}

static size_t memo_slot(const struct reader *reader, const Dwarf_Die *die)
{
	return (uintptr_t)die->addr - (uintptr_t)reader->context->die.addr;
}

uint32_t memo_get(const struct reader *reader, const Dwarf_Die *die)
{
	size_t slot = memo_slot(reader, die);

	if (slot < reader->memo_size)
		return reader->memo[slot];
	return GPOINTER_TO_UINT(g_hash_table_lookup(reader->foreign_memo, die->addr));
}

void memo_set(struct reader *reader, const Dwarf_Die *die, uint32_t value)
{
	size_t slot = memo_slot(reader, die);

	if (slot < reader->memo_size)
		reader->memo[slot] = value;
	else
		g_hash_table_insert(reader->foreign_memo, die->addr, GUINT_TO_POINTER(value));
}
