#include "query/decode/datum.h"

int datum_order(const struct datum *a, const struct datum *b)
{
	int order = ORDER(a->kind, b->kind);
	size_t common = a->text.size < b->text.size ? a->text.size : b->text.size;

	if (!order)
		order = a->kind == DATUM_SIGNED ? ORDER((int64_t)a->number, (int64_t)b->number)
						: ORDER(a->number, b->number);
	if (!order && common)
		order = memcmp(a->text.at, b->text.at, common);
	if (!order)
		order = ORDER(a->text.size, b->text.size);
	if (!order)
		order = ORDER(a->lacks_start, b->lacks_start);
	if (!order)
		order = ORDER(a->cut, b->cut);
	if (!order)
		order = ORDER(a->deleted, b->deleted);
	if (!order)
		order = ORDER(a->items.count, b->items.count);
	for (uint32_t i = 0; !order && i < a->items.count; i++)
		order = datum_order(&a->items.at[i], &b->items.at[i]);
	return order;
}

void datum_keep(struct arena *arena, struct datum *datum)
{
	if (datum->text.size)
		datum->text.at = arena_copy(arena, datum->text.at, datum->text.size);
	vec_detach(arena, &datum->items);
	vec_each (item, &datum->items)
		datum_keep(arena, item);
}
