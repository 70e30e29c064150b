/*
 * What is particular to the DWARF of `probedex --export`. It has no columns, so it states what was
 * worked out from them when the original was indexed. docs/format.md lists these statements.
 */
#include "indexer/read/reader.h"
#include "schema/export.h"
#include "schema/hazard.h"

void exported_take_verdicts(struct reader *reader, struct body *body)
{
	struct batch *batch = reader->batch;

	vec_push(&batch->arena, &batch->hazards,
		 hazard_make(body_entry(body).address, HAZARD_UNDECODED));
	vec_each (row, &body->rows) {
		if (row->column & VERDICT_CONTINUES)
			row->flags |= ROW_CONTINUES;
		if (row->column & VERDICT_DOUBTED)
			vec_push(&batch->arena, &batch->doubts,
				 (struct doubt){ row->address, row->view,
						 row->column >> VERDICT_LEAD_IN_SHIFT });
	}
}

void exported_add_entry(struct reader *reader, Dwarf_Die *label, struct scope *scope)
{
	struct attributes attributes;
	Dwarf_Addr linked;

	attributes_read(reader, label, &attributes);
	if (dwarf_lowpc(label, &linked) != 0 || scope->kind == SCOPE_BLOCK)
		return;

	struct view_address entry = { image_address(reader->image, linked),
				      (uint32_t)MIN(attribute_number(&attributes, AT_ENTRY_VIEW),
						    MAX_VIEW) };

	if (image_is_code(reader->image, entry.address))
		vec_push(&reader->batch->arena, &scope->entries, entry);
}
