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
	if (!reader->failure)
		reader->depth++;
	return !reader->failure;
}

void reader_leave(struct reader *reader)
{
	reader->depth--;
}

static int keep_attribute(Dwarf_Attribute *found, void *data)
{
	struct attributes *attributes = data;
	/* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): a present attribute has been set */
	unsigned slot = attribute_slot(found->code);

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
	const struct layout *layout = layout_of(reader, die);

	if (!layout || !layout->size) {
		attributes->present = 0;
		if (dwarf_getattrs(die, keep_attribute, attributes, 0) != 1)
			reader_fail(reader, NULL);
		return;
	}
	attributes->present = layout->present;
	for (uint32_t i = 0; i < layout->count; i++) {
		const struct placed_attribute *placed = &layout->at[i];

		attributes->at[placed->slot] = placed->attribute;
		if (placed->offset)
			attributes->at[placed->slot].valp =
				(unsigned char *)die->addr + placed->offset;
	}
}

void attributes_complete(struct reader *reader, struct attributes *attributes)
{
	static const enum attribute inherited[] = { AT_NAME, AT_TYPE,	AT_EXTERNAL,  AT_FILE,
						    AT_LINE, AT_COLUMN, AT_PROTOTYPED };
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

int die_tag(struct reader *reader, Dwarf_Die *die)
{
	const struct layout *layout = layout_of(reader, die);

	return layout ? layout->tag : dwarf_tag(die);
}

/* Whether a DIE starts `distance` bytes on, within the unit, and not the 0 that ends a list. */
static bool die_after(const Dwarf_Die *die, size_t distance, Dwarf_Die *next)
{
	uint8_t *at = (uint8_t *)die->addr + distance;

	if (*at)
		*next = (Dwarf_Die){ .addr = at, .cu = die->cu };
	return *at;
}

bool die_first_child(struct reader *reader, Dwarf_Die *parent, Dwarf_Die *child)
{
	const struct layout *layout = layout_of(reader, parent);

	if (layout && layout->size)
		return layout->has_children && die_after(parent, layout->size, child);

	int status = dwarf_child(parent, child);

	return status < 0 ? reader_fail(reader, NULL) : status == 0;
}

bool die_next_sibling(struct reader *reader, Dwarf_Die *die)
{
	const struct layout *layout = layout_of(reader, die);

	if (layout && layout->size && !layout->has_children)
		return die_after(die, layout->size, die) && !reader->failure;

	if (layout && layout->size && layout->sibling) {
		uint8_t *at = die->addr;
		Dwarf_Attribute link = { DW_AT_sibling, DW_FORM_ref4, at + layout->sibling,
					 die->cu };
		Dwarf_Die next;

		/* A link that does not lead forward is left for libdw to refuse. */
		if (dwarf_formref_die(&link, &next) && (uint8_t *)next.addr > at)
			return die_after(&next, 0, die) && !reader->failure;
	}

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

	if (slot < reader->unit_size)
		return reader->memo[slot];
	return GPOINTER_TO_UINT(g_hash_table_lookup(reader->foreign_memo, die->addr));
}

void memo_set(struct reader *reader, const Dwarf_Die *die, uint32_t value)
{
	size_t slot = memo_slot(reader, die);

	if (slot >= reader->unit_size) {
		g_hash_table_insert(reader->foreign_memo, die->addr, GUINT_TO_POINTER(value));
		return;
	}
	if (!reader->memo[slot])
		vec_push(&reader->lasting, &reader->memo_used, (uint32_t)slot);
	reader->memo[slot] = value;
}

void memo_clear(struct reader *reader)
{
	vec_each (slot, &reader->memo_used)
		reader->memo[*slot] = 0;
	reader->memo_used.count = 0;
	g_hash_table_remove_all(reader->foreign_memo);
}
