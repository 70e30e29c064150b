/*
 * Writes DIEs, the entries of .debug_info. The attributes that a DIE turns out to have decide its
 * abbreviation, so a caller adds whichever apply, between die_begin() and die_end().
 */
#ifndef QUERY_EXPORT_DIE_H
#define QUERY_EXPORT_DIE_H

#include <dwarf.h>

#include "query/export/output.h"

#define NO_LABEL UINT32_MAX

struct die {
	struct output *output;
	struct chunk *info;
	uint32_t offset;
	uint32_t length;
	uint8_t shape[96]; /* its abbreviation so far, which has no zero byte */
};

/* The label, unless it is NO_LABEL, comes to stand for the DIE. */
void die_begin(struct die *die, struct output *output, uint8_t tag, uint32_t label);

/* The caller then appends the value to `info`. */
void die_attribute(struct die *die, unsigned name, uint8_t form);

/* These three add nothing for an empty text, a zero, or false. */
void die_text(struct die *die, unsigned name, const char *text);
void die_unless_zero(struct die *die, unsigned name, uint64_t number);
void die_flag(struct die *die, unsigned name, bool is_set);

void die_number(struct die *die, unsigned name, uint64_t number);
void die_signed(struct die *die, unsigned name, int64_t number);
void die_address(struct die *die, unsigned name, uint64_t address, const struct section *near);
void die_offset(struct die *die, unsigned name, uint32_t offset); /* into another section */

/* To a DIE of any unit; it adds nothing for NO_LABEL. */
void die_reference(struct die *die, unsigned name, uint32_t label);

/* To a DIE of the unit that starts at that offset. */
void die_near_reference(struct die *die, unsigned name, uint32_t label, uint32_t unit_start);

/* Ends a DIE that has no children. */
void die_end(struct die *die);

/* The children of a DIE that are being written. */
struct children {
	struct output *output;
	uint32_t sibling; /* the label of what comes after them, or NO_LABEL */
};

/*
 * Ends a DIE whose children follow. It gets a reference to its sibling, so that readers can pass
 * over them, unless it is the DIE of the unit that starts at `unit_start`.
 */
struct children die_open(struct die *die, uint32_t unit_start);
void children_end(struct children children);

#endif
