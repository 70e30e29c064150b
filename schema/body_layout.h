/*
 * What the encoder and the decoder of bodies agree on.
 *
 * A body begins with the table of every address that it mentions and the
 * number of views at each. That numbers its points, and all else is written
 * as small steps in those numbers:
 *
 *	address	 views	 points
 *	0x1000	 3	 0 1 2
 *	0x1004	 1	 3
 *	0x1009	 2	 4 5	 [0x1000 view 2, 0x1009 view 1) is "2, 3 long"
 *
 * Steps are taken from the enclosing scope's start where possible, so copies
 * of an inline function come out as the same bytes, and zstd sees that.
 */
#ifndef SCHEMA_BODY_LAYOUT_H
#define SCHEMA_BODY_LAYOUT_H

#include "schema/body.h"

enum body_column {
	BODY_ADDRESSES,
	BODY_ROWS,
	BODY_SCOPES,
	BODY_RANGES,
	BODY_LOCATIONS,
	BODY_EXPRESSIONS,
};

/*
 * An address is step << 1 | unusual. Usually it has rows, and as many views as
 * rows. If not, spare << 1 | rowless follows, with the views beyond its rows.
 */

/*
 * A row starts with step << 3 | last << 2 | mark, where `last` ends the rows of
 * an address. The step says where its line is; those from ROW_STEP_LINE up are
 * that plus the zigzag step from the line before.
 */
enum {
	ROW_MARK_PLAIN,
	ROW_MARK_STATEMENT,
	ROW_MARK_CONTINUES,
	ROW_MARK_FLAGS,
	ROW_LAST,
	ROW_HEAD_BITS = 3
};
enum { ROW_STEP_AWAY, ROW_STEP_HOME, ROW_STEP_LINE };

/* A scope starts with these bits. What is usual fits in one byte. */
enum {
	SCOPE_KIND_MASK = 3,
	SCOPE_PARENTS_RANGES = 1 << 2,
	SCOPE_CALLED_BY_ROW = 1 << 3, /* see row_before_entry() */
	SCOPE_LEVELS_SHIFT = 4, /* three bits: how many scopes end before it; 7 has more follow */
	SCOPE_LEVELS_MORE = 7,
	SCOPE_OWN_UNIT = 1 << 7,
	SCOPE_MORE_ENTRIES = 1 << 8,
};

/*
 * A scope's bindings are counted as count * BOUND_ORDERS + order. In the first
 * two orders they are of its function's first variables, which need no listing.
 */
enum { BOUND_RISING, BOUND_FALLING, BOUND_LISTED, BOUND_ORDERS };

/*
 * A binding is one of the first two codes, or else its locations, each starting
 * with LOCATION_LISTED + (reach << 2 | flags).
 */
enum { LOCATION_EVERYWHERE, LOCATION_NOWHERE, LOCATION_LISTED };
enum { LOCATION_LAST = 1, LOCATION_AFTER_GAP = 2, LOCATION_FLAG_BITS = 2 };

/*
 * A location mostly ends with its scope or with an instruction, so its reach is 0
 * for the scope's end, 2 * slots for the first view of a later slot, and else
 * 2 * points + 1.
 */

/* Writes an expression with its first operation and its length folded into one byte. */
void body_put_expression(struct buffer *out, struct bytes expression);

/* No expression is more than this many times as long as what stands for it. */
enum { EXPRESSION_GROWTH = 4 };

/* Reads one into `room`, and moves that on. */
struct bytes body_get_expression(struct cursor *in, uint8_t **room);

/*
 * The row just before an inline instance's entry is nearly always its call. NULL if there is none.
 */
static inline const struct row *row_before_entry(const struct body *body, const struct scope *scope)
{
	uint64_t entry = (uint64_t)vec_rank(&body->rows, address, scope->entries.at->address) +
			 scope->entries.at->view;

	return entry - 1 < body->rows.count ? &body->rows.at[entry - 1] : NULL;
}

#endif
