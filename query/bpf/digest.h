/*
 * A tally in the kernel. Hits that are to be counted together have the same digest, a hash of 128
 * bits. The first of them is recorded as any hit is, and a table counts the rest.
 */
#ifndef QUERY_BPF_DIGEST_H
#define QUERY_BPF_DIGEST_H

#include "query/bpf/compiler.h"

#define DIGEST(member) \
	(SCRATCH(header) + (long)(sizeof(struct bpf_header) + offsetof(struct bpf_digest, member)))

void digest_begin(struct compiler *compiler, uint64_t seed);

/* Takes in R0. These clobber R1 to R5. */
void digest_number(struct compiler *compiler);

/* Takes in only which power of two R0 has reached. */
void digest_magnitude(struct compiler *compiler, bool is_signed);

/* Takes in the R0 bytes, at most `most`, at the end of the record, and clobbers what follows. */
void digest_tail(struct compiler *compiler, uint32_t most);

/* A number of the hit that a tally measures. */
struct measured_number {
	long offset; /* in the scratch memory; or 0 if there is none */
	bool is_signed;
};

struct measured_numbers {
	struct measured_number sums[SUMS], least, most;
};

/*
 * Counts the hit and goes to `counted`, if the table can. Otherwise the hit must be recorded, and
 * if that works, digest_told() must follow.
 */
void digest_count(struct compiler *compiler, const struct measured_numbers *numbers,
		  struct label counted);
void digest_told(struct compiler *compiler, const struct measured_numbers *numbers);

/* If recording fails, this counts the hit if the table can, for a later hit to tell its key. */
void digest_defer(struct compiler *compiler, const struct measured_numbers *numbers,
		  struct label counted);

#endif
