/*
 * What one probe records for --trace: fetch arguments that hold raw registers and
 * memory, from which the values are worked out later.
 *
 * The kernel does not say when it fails to read a number, and leaves whatever was
 * in the buffer. So each read through a pointer has a guard: the same word fetched
 * as a symstr, a short text that is empty if and only if the read faulted. Where
 * that cannot be had, the guards are the pointers on the way.
 */
#ifndef QUERY_RESOLVE_CAPTURE_H
#define QUERY_RESOLVE_CAPTURE_H

#include "query/resolve/fetch.h"

struct slot {
	const char *text, *type; /* as the kernel takes them */
	uint32_t size;		 /* in the fixed part of the record */
	bool dynamic;		 /* that part holds 4 bytes for each text, which say where it is */
};

struct capture {
	VEC(struct slot) slots;
	uint32_t bytes, characters; /* of the record, and of the line */
	const char *vouched;	    /* a pointer whose target needs no further guards, or NULL */
	bool needs_layout;	    /* to know where symbols are */
	bool unbounded;		    /* it has a string, which may make a record too large to keep */
};

/* Gives the number of a slot, which is an earlier one if that is alike. Fails with ERROR_LIMIT when
 * full. */
bool capture_slot(struct query *query, struct capture *capture, const char *text, const char *type,
		  uint32_t size, uint32_t *slot);

/* The same for some bytes of memory, as they are. */
bool capture_bytes(struct query *query, struct capture *capture, const char *text, uint32_t size,
		   uint32_t *slot);

/* Adds the guards for the bytes from `first` up to `end` of what a fetch reads, if it can fault. */
bool capture_guards(struct query *query, struct capture *capture, const char *text, uint32_t first,
		    uint32_t end, u64_vec *guards);

/* The fetch of the pointer that a fetch reads through, or NULL. */
const char *fetch_pointer(struct arena *arena, const char *text);

#endif
