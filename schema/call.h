/*
 * The calls in an object's machine code.
 *
 * A page lists its callees once, and each call gives a position in that list. A search for
 * a function's callers reads every page, and finds in the list whether to look further.
 */
#ifndef SCHEMA_CALL_H
#define SCHEMA_CALL_H

#include <elf.h>

#include "schema/arch.h"
#include "schema/codec.h"

/* A callee is an address in the object, or this plus the name of a symbol that it imports. */
#define CALLEE_IMPORTED (MAX_ADDRESS + 1)

/* The callee of a function's return instruction. Only those of x86-64's notrace code are stored. */
#define CALLEE_RETURN MAX_ADDRESS

struct stored_call {
	uint64_t address; /* of the instruction */
	uint32_t callee;  /* 1 + a position in the page's list, or 0 for an indirect call */
	bool tail;
};

/*
 * Its key is the first address that it covers. An object's first page has address 0, and
 * an object whose calls are not known has no page.
 */
struct call_page {
	u64_vec callees;	       /* rising */
	VEC(struct stored_call) calls; /* by address */
};

/* Calls are stored only for x86 and arm64. On both, this is DWARF's number for the result. */
enum { RESULT_REGISTER = 0 };

/* The bytes of a direct call. */
static inline unsigned call_size(const struct arch *arch)
{
	return arch->machine == EM_AARCH64 ? 4 : 5;
}

void code_call_page(struct codec *codec, struct call_page *page);

/* Only the start of a page. */
void code_callees(struct codec *codec, u64_vec *callees);

#endif
