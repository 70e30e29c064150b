/* Where the values of a hit are in the record that an engine makes of it. */
#ifndef QUERY_SHOW_SLOTS_H
#define QUERY_SHOW_SLOTS_H

#include <stdint.h>

#include "query/term/term.h"

enum slot_kind {
	SLOT_BYTES, /* as a guard: a pointer, which tells of a fault if it is plainly bad */

	/*
	 * Four bytes: a text's offset in the record, and above that its length, in 16 bits each. As
	 * a guard, it tells of a fault if the text is empty.
	 */
	SLOT_TEXT,

	SLOT_STATUS, /* a guard of one byte, which is an enum value_status */
};

/* A byte with these bits comes before a path that lacks its start, or whose file is deleted. */
enum { PATH_CUT = 1, PATH_DELETED = 2 };

struct slot {
	enum slot_kind kind;
	uint32_t offset, size;
	uint32_t next_text; /* the offset of the four bytes of the text after its own; or 0 */

	/*
	 * The offset of the four bytes of a text that comes after all strings; or 0. That text is
	 * empty if a string has taken more room than the kernel had measured for it.
	 */
	uint32_t end_mark;
};

#endif
