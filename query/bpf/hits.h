/* The part of a probe's program that is for one site: its filter, and what becomes of its hit. */
#ifndef QUERY_BPF_HITS_H
#define QUERY_BPF_HITS_H

#include "query/bpf/record.h"

/* A probe's program is begun, gets the hits of its sites one by one, and is ended. */
struct probe_program {
	struct compiler compiler;
	struct label exit, release; /* the second gives back a tracepoint's scratch memory */
	uint32_t first_site;	    /* which a link's cookie names */

	/* Of the current hit: */
	struct label skip;
	struct bpf_record record;
	uint32_t sets_tail; /* the instruction */
};

/* What a hit must pass. All zeros lets each through. */
struct hit_gate {
	const struct term *filter;
	enum event_role role;
	const struct term *key; /* of a span, at either end */
	const term_vec *carried;
	const struct term *born;	 /* at an end whose key is a task: when that task began */
	const struct term *in_interrupt; /* for ATTACH_MANY_RETURNS */
	uint32_t start; /* the site of a span's start, there and with ATTACH_NOTHING */

	/* As in struct traced_system_call: */
	const term_vec *texts, *arguments;
	uint32_t entry;
};

/* A failure leaves the program as it was. A span's start or quiet end is complete after this. */
bool hit_begin(struct probe_program *program, const struct site *site, const struct hit_gate *gate);

/* Makes the hit a tally's. Call this before display_compile() adds the values. */
void hit_begin_digest(struct probe_program *program, uint64_t seed, uint32_t site);

/* What a hit has besides its values. */
struct hit_rest {
	uint32_t number; /* for the record's header */
	uint32_t stack_bytes;

	/* A tally also tells hits apart by these, and measures these copies, which may be NULL. */
	bool by_task_name, by_thread, by_cpu, by_store;
	const struct display *sums[SUMS], *least, *most, *histogram;
};

void hit_end(struct probe_program *program, const struct hit_rest *rest);

/*
 * Sets the start of the tail, once the slots are known, and gives the most that the record takes.
 * hit_end() does this too. A record that stays in the scratch memory needs nothing more.
 */
uint32_t hit_settle_size(struct probe_program *program, bool with_stack);

#endif
