/*
 * What a traced site has its kprobe record: fetch arguments, called slots, that hold raw
 * registers and memory.
 *
 * The kernel does not say when it fails to read a number, and leaves whatever was
 * in the buffer. So each read through a pointer has a guard: the same word fetched
 * as a symstr, a short text that is empty if and only if the read faulted. Where
 * that cannot be had, the guards are the pointers on the way.
 */
#ifndef QUERY_KPROBE_SLOTS_H
#define QUERY_KPROBE_SLOTS_H

#include "query/kprobe/fetch.h"
#include "query/store/question.h"

/* All zeros has no slots. To take back the latest, restore an earlier copy. */
struct fetch_slots {
	VEC(struct fetch) fetches;
	uint32_t bytes, characters;	    /* of the record, and of the line */
	const struct fetch_source *vouched; /* a pointer whose target needs no further guards */
	bool needs_addresses;		    /* of the running kernel's symbols, to be shown */
	bool unbounded; /* it has a string, which may make a record too large to keep */
};

/* Gives a slot's number, which is an earlier one's if that is alike. ERROR_LIMIT when full. */
bool slots_add(struct question *question, struct fetch_slots *slots, struct fetch fetch,
	       uint32_t *slot);

/* The same for some bytes of a source, as they are. */
bool slots_add_bytes(struct question *question, struct fetch_slots *slots,
		     const struct fetch_source *source, uint32_t size, uint32_t *slot);

/* Whether a user's memory and the kernel's can have the same address. */
bool addresses_are_ambiguous(const struct indexes *indexes);

/* Whether more than half of the room is left. */
bool slots_are_roomy(const struct fetch_slots *slots);

/*
 * Adds the word that ends with a source's first byte as a guard, if the kernel can fetch that. The
 * byte is sound if this guard is, even when the word that starts with it reaches an absent page.
 */
bool slots_add_back_guard(struct question *question, struct fetch_slots *slots,
			  const struct fetch_source *source, u64_vec *guards);

/* Adds the guards for the bytes from `first` up to `end` of a source, if reading them can fault. */
bool slots_add_guards(struct question *question, struct fetch_slots *slots,
		      const struct fetch_source *source, uint32_t first, uint32_t end,
		      u64_vec *guards);

#endif
