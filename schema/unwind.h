/*
 * An object's unwind rules: DWARF's call frame information, which says at each address where the
 * caller's registers are saved. The instructions are DWARF's own, in the target's byte order.
 */
#ifndef SCHEMA_UNWIND_H
#define SCHEMA_UNWIND_H

#include "schema/codec.h"

/* DWARF's CIE: what the rules of many functions start from. */
struct unwind_start {
	const char *augmentation; /* the letters that have no data, such as S for a signal frame */
	uint64_t code_alignment;
	int64_t data_alignment;
	uint64_t return_register;
	struct bytes instructions;
};

/* DWARF's FDE: the rules of one function. */
struct unwind_entry {
	uint64_t address, size;
	uint32_t start; /* a position in the page's list */
	struct bytes instructions;
};

/* An object's pages are numbered from 0. */
struct unwind_page {
	VEC(struct unwind_start) starts;
	VEC(struct unwind_entry) entries; /* by address */
};

enum { UNWIND_ENTRIES_PER_PAGE = 8192 };

void code_unwind_page(struct codec *codec, struct unwind_page *page);

#endif
