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
	BODY_VIEWS,
	BODY_ROWS,
	BODY_SCOPES,
	BODY_RANGES,
	BODY_LOCATIONS,
	BODY_EXPRESSIONS,
};

/* An address's views are written as rows << 2 | min(views beyond the rows, 3). */
enum { SPARE_BITS = 2, SPARE_MORE = 3 };

/*
 * A row starts with step << 2 | mark. The step says where its line is; those
 * from ROW_STEP_LINE up are that plus the zigzag step from the line before.
 */
enum { ROW_MARK_PLAIN, ROW_MARK_STATEMENT, ROW_MARK_CONTINUES, ROW_MARK_FLAGS, ROW_MARK_BITS = 2 };
enum { ROW_STEP_AWAY, ROW_STEP_HOME, ROW_STEP_LINE };

/* A scope starts with levels_up << 4 | these | kind. */
enum { SCOPE_KIND_MASK = 3, SCOPE_OWN_UNIT = 4, SCOPE_MORE_ENTRIES = 8, SCOPE_HEAD_BITS = 4 };

#endif
