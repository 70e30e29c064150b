/* Lists of ranges and of locations. Both count from the unit's base address while they can. */
#include "query/export/unit.h"
#include "schema/expression.h"

struct list {
	struct unit_writer *writer;
	struct chunk *chunk;
	uint8_t base_entry, pair_entry; /* the two kinds of list number their entries differently */
	uint64_t base;
	const struct section *section; /* of the base, or NULL */
};

static void put_range(struct list *list, struct range range)
{
	struct output *output = list->writer->output;
	const struct section *section = section_for(&output->module->object, range.start, NULL);

	/* An empty range at a section's end is not at the start of the next. */
	if (range.start == range.end)
		section = section_for(&output->module->object, range.start, list->writer->near);
	if (!section || section != list->section || range.start < list->base) {
		put_byte(&list->chunk->bytes, list->base_entry);
		put_address(output, list->chunk, range.start, section);
		list->base = range.start;
		list->section = section;
	}
	put_byte(&list->chunk->bytes, list->pair_entry);
	put_uint(&list->chunk->bytes, range.start - list->base);
	put_uint(&list->chunk->bytes, range.end - list->base);
}

void die_ranges(struct unit_writer *writer, struct die *die, const struct range *ranges,
		uint32_t count)
{
	struct list list = { writer,
			     &writer->output->sections[DEBUG_RNGLISTS],
			     DW_RLE_base_address,
			     DW_RLE_offset_pair,
			     writer->base,
			     writer->section };

	if (count == 1) {
		die_address(die, DW_AT_low_pc, ranges->start,
			    ranges->start == ranges->end ? writer->near : NULL);
		die_number(die, DW_AT_high_pc, ranges->end - ranges->start);
	} else if (count) {
		/* A block often has the ranges of the scope before it, and can have its list. */
		struct range_list *last = &writer->last_ranges;

		if (last->count != count ||
		    memcmp(last->ranges, ranges, count * sizeof(*ranges)) != 0) {
			*last = (struct range_list){ ranges, count, chunk_size(list.chunk) };
			for (uint32_t i = 0; i < count; i++)
				put_range(&list, ranges[i]);
			put_byte(&list.chunk->bytes, DW_RLE_end_of_list);
		}
		die_offset(die, DW_AT_ranges, last->offset);
	}
}

static void die_expression(struct unit_writer *writer, struct die *die, unsigned name,
			   struct bytes expression)
{
	if (!expression_is_exportable(writer, expression))
		return;
	die_attribute(die, name, DW_FORM_exprloc);
	put_expression(writer, die->info, expression);
}

/* A constant that holds everywhere was a DW_AT_const_value, which more tools can read. */
void die_fixed_location(struct unit_writer *writer, struct die *die, struct bytes expression)
{
	struct cursor in = cursor_over(expression);
	struct op op = op_decode(&in);
	bool is_value = in.left == 1 && *in.at == OP_STACK_VALUE;

	if (op.code == OP_CONSTU && is_value) {
		die_number(die, DW_AT_const_value, op.number);
	} else if (op.code == OP_CONSTS && is_value) {
		die_signed(die, DW_AT_const_value, op.offset);
	} else if (op.code == OP_IMPLICIT_VALUE && !in.left && !in.bad) {
		die_attribute(die, DW_AT_const_value, DW_FORM_block);
		put_bytes(&die->info->bytes, op.data);
	} else {
		die_expression(writer, die, DW_AT_location, expression);
	}
}

/* As GCC has it, the views are in a list of their own, with a pair for each location. */
static void put_views(struct unit_writer *writer, struct die *die, const struct binding *binding)
{
	struct chunk *chunk = &writer->output->sections[DEBUG_LOCLISTS];
	bool has_views = false;

	vec_each (location, &binding->locations)
		has_views |= location->start.view || location->end.view;
	if (!has_views)
		return;
	die_offset(die, DW_AT_GNU_locviews, chunk_size(chunk));
	vec_each (location, &binding->locations) {
		put_uint(&chunk->bytes, location->start.view);
		put_uint(&chunk->bytes, location->end.view);
	}
}

void die_locations(struct unit_writer *writer, struct die *die, unsigned name,
		   const struct binding *binding)
{
	struct list list = { writer,
			     &writer->output->sections[DEBUG_LOCLISTS],
			     DW_LLE_base_address,
			     DW_LLE_offset_pair,
			     writer->base,
			     writer->section };
	struct binding kept = { 0 };

	if (binding->everywhere && binding->locations.count) {
		if (name == DW_AT_location)
			die_fixed_location(writer, die, binding->locations.at->expression);
		else
			die_expression(writer, die, name, binding->locations.at->expression);
		return;
	}
	vec_each (location, &binding->locations)
		if (expression_is_exportable(writer, location->expression))
			vec_push(writer->scratch, &kept.locations, *location);
	if (!kept.locations.count)
		return;
	if (name == DW_AT_location)
		put_views(writer, die, &kept);
	die_offset(die, name, chunk_size(list.chunk));
	vec_each (location, &kept.locations) {
		put_range(&list, (struct range){ location->start.address, location->end.address });
		put_expression(writer, list.chunk, location->expression);
	}
	put_byte(&list.chunk->bytes, DW_LLE_end_of_list);
}
