/*
 * Location lists, with their views.
 *
 * GCC writes a pair of views for each entry of a list, in a list of their own.
 * libdw does not read those, and stops at an operation that it does not know,
 * after which the pairs could not be matched up. So the lists are decoded here.
 */
#include "indexer/read/reader.h"

struct list {
	struct reader *reader;
	struct context *context;
	struct cursor in;
	uint64_t base;
};

/* What reading one entry gave. */
enum step { STEP_END, STEP_BASE, STEP_RANGE };

static uint64_t get_word(struct list *list, unsigned size)
{
	return get_fixed(&list->in, size, list->reader->image->arch->big_endian);
}

static uint64_t get_address(struct list *list)
{
	return get_word(list, list->context->address_size);
}

static uint64_t get_indexed(struct list *list)
{
	return context_address(list->reader, list->context, get_uint(&list->in));
}

static enum step step_dwarf4(struct list *list, struct range *range)
{
	range->start = get_address(list);
	range->end = get_address(list);
	if (!range->start && !range->end)
		return STEP_END;
	if (range->start == (list->context->address_size == 4 ? UINT32_MAX : UINT64_MAX)) {
		list->base = range->end;
		return STEP_BASE;
	}
	range->start += list->base;
	range->end += list->base;
	return STEP_RANGE;
}

/* DWARF 4's split lists have the first four kinds of DWARF 5's, but a four-byte length. */
static enum step step_dwarf5(struct list *list, struct range *range)
{
	switch (get_byte(&list->in)) {
	case DW_LLE_end_of_list:
		return STEP_END;
	case DW_LLE_base_addressx:
		list->base = get_indexed(list);
		return STEP_BASE;
	case DW_LLE_base_address:
		list->base = get_address(list);
		return STEP_BASE;
	case DW_LLE_startx_endx:
		range->start = get_indexed(list);
		range->end = get_indexed(list);
		return STEP_RANGE;
	case DW_LLE_startx_length:
		range->start = get_indexed(list);
		range->end = range->start +
			     (list->context->version < 5 ? get_word(list, 4) : get_uint(&list->in));
		return STEP_RANGE;
	case DW_LLE_offset_pair:
		range->start = list->base + get_uint(&list->in);
		range->end = list->base + get_uint(&list->in);
		return STEP_RANGE;
	case DW_LLE_start_end:
		range->start = get_address(list);
		range->end = get_address(list);
		return STEP_RANGE;
	case DW_LLE_start_length:
		range->start = get_address(list);
		range->end = range->start + get_uint(&list->in);
		return STEP_RANGE;
	default:
		cursor_spoil(&list->in);
		return STEP_END;
	}
}

/* A cursor at the list that an attribute points to. */
static struct cursor list_at(struct reader *reader, struct context *context,
			     Dwarf_Attribute *attribute)
{
	bool big_endian = reader->image->arch->big_endian;
	struct cursor in = cursor_over(context->version < 5 ? context->sections.loc
							    : context->sections.loclists);
	/* libdw has checked that the value is within the unit. */
	struct cursor value = cursor_over((struct bytes){ attribute->valp, 10 });

	if (attribute->form == DW_FORM_loclistx) {
		struct cursor offsets = in;

		get_raw(&offsets, context->loclists_base + get_uint(&value) * context->offset_size);
		get_raw(&in, context->loclists_base +
				     get_fixed(&offsets, context->offset_size, big_endian));
		if (offsets.bad)
			cursor_spoil(&in);
	} else {
		/* In a split unit, GCC counts a view list's offset from the base too. */
		get_raw(&in, context->unit_type == DW_UT_split_compile && context->version >= 5 &&
					     attribute->code == DW_AT_GNU_locviews
				     ? context->loclists_base
				     : 0);
		get_raw(&in, get_fixed(&value,
				       attribute->form == DW_FORM_data4 ? 4 : context->offset_size,
				       big_endian));
	}
	return in;
}

static struct view_address point_at(const struct image *image, uint64_t linked,
				    struct cursor *views)
{
	uint64_t view = views->at ? get_uint(views) : 0;

	return (struct view_address){ linked - image->record.object.base,
				      (uint32_t)MIN(view, MAX_VIEW) };
}

static void read_list(struct reader *reader, Dwarf_Attribute *location, Dwarf_Attribute *view_list,
		      bindings_by_die *bindings, struct binding *binding)
{
	struct context *context = context_of(reader, location->cu);
	struct list list = { reader, context, list_at(reader, context, location),
			     context->base_address };
	struct cursor views =
		view_list ? list_at(reader, context, view_list) : (struct cursor){ 0 };
	bool old = context->version < 5 && context->unit_type != DW_UT_split_compile;
	struct range range;

	reader->locations.count = 0;
	for (enum step step;
	     (step = old ? step_dwarf4(&list, &range) : step_dwarf5(&list, &range));) {
		if (step == STEP_BASE)
			continue;

		struct bytes dwarf = get_raw(&list.in, context->version < 5 ? get_word(&list, 2)
									    : get_uint(&list.in));
		struct location entry = { .start = point_at(reader->image, range.start, &views) };

		entry.end = point_at(reader->image, range.end, &views);
		if (view_order(entry.start, entry.end) > 0 || entry.end.address > MAX_ADDRESS)
			continue;
		entry.expression = expression_read(reader, context, dwarf, bindings);
		vec_push(&reader->lasting, &reader->locations, entry);
	}
	if (list.in.bad || views.bad)
		reader_fail(reader, "a location list is damaged");
	binding->locations.at = reader->locations.at;
	binding->locations.count = reader->locations.count;
	vec_detach(&reader->batch->arena, &binding->locations);
}

void locations_read(struct reader *reader, Dwarf_Attribute *location, Dwarf_Attribute *views,
		    bindings_by_die *bindings, struct binding *binding)
{
	unsigned form = location->form;
	struct bytes expression = { 0 };
	Dwarf_Block block;

	if (location->code == DW_AT_const_value) {
		expression = expression_of_constant(reader, location);
	} else if (form == DW_FORM_sec_offset || form == DW_FORM_loclistx ||
		   form == DW_FORM_data4 || form == DW_FORM_data8) {
		read_list(reader, location, views, bindings, binding);
		return;
	} else if (dwarf_formblock(location, &block) == 0) {
		expression = expression_read(reader, context_of(reader, location->cu),
					     (struct bytes){ block.data, block.length }, bindings);
	} else {
		reader_fail(reader, NULL);
	}
	binding->everywhere = true;
	vec_make(&reader->batch->arena, &binding->locations, 1);
	binding->locations.at->expression = expression;
}
