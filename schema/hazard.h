/* What the machine code says against the usual meaning of a probe on a call or at a label. */
#ifndef SCHEMA_HAZARD_H
#define SCHEMA_HAZARD_H

#include "schema/body.h"
#include "schema/codec.h"

enum hazard_kind {
	/* These are at a call or jump to another function. */
	HAZARD_SHARED_RETURN, /* other paths lead to the instruction after it too */
	HAZARD_NO_RETURN,     /* that instruction is not its function's, or not call_size() on */
	HAZARD_CONDITIONAL,   /* the jump is not always taken */

	/* These are at a body's entry. */
	HAZARD_UNDECODED,      /* any of the others may be true of its code */
	HAZARD_OWN_CONVENTION, /* the compiler has dropped parameters or the result, but kept the
				  name */

	/* This is at a statement that comes first after a label, and may run without that. */
	HAZARD_LABEL,

	/* This is at the entry of a static function, whose compiler would not tell of such a
	   change. */
	HAZARD_UNTOLD_CONVENTION,

	/*
	 * This is at a call within an inlined copy, and says that a path gets there without passing
	 * the copy's entry. The kinds after it are for copies that are inlined more deeply.
	 */
	HAZARD_UNENTERED,

	HAZARD_KINDS = 16
};

/* The kind of HAZARD_UNENTERED for an inlined copy. */
enum hazard_kind hazard_unentered(const struct body *body, uint32_t scope);

static inline uint64_t hazard_make(uint64_t address, enum hazard_kind kind)
{
	return address * HAZARD_KINDS + kind;
}

static inline uint64_t hazard_address(uint64_t hazard)
{
	return hazard / HAZARD_KINDS;
}

/*
 * A page has what hazard_make() gives, rising, and its key is the first address that it covers. An
 * object's first page has address 0. An index of release 1.0 has no page.
 */
void code_hazards(struct codec *codec, u64_vec *page);

#endif
