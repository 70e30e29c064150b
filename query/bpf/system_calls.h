/* The code for the sites of system calls; see plan/system_calls.h. */
#ifndef QUERY_BPF_SYSTEM_CALLS_H
#define QUERY_BPF_SYSTEM_CALLS_H

#include "query/bpf/compiler.h"

/* The calls that a program has sites for. */
struct wanted_calls {
	const struct term *number, *is_foreign;
	u64_vec numbers;
};

/* Goes to `other` unless the call is among them, and keeps its number for compile_call_test(). */
bool compile_call_sieve(struct compiler *compiler, const struct wanted_calls *calls,
			struct label other);

/* Goes to `other` unless the call is that of the compiler's site. */
void compile_call_test(struct compiler *compiler, struct label other);

/* If a text cannot be read, keeps the arguments under the entry's site, and goes to `put_off`. */
bool compile_putting_off(struct compiler *compiler, const term_vec *texts,
			 const term_vec *arguments, uint32_t entry, struct label put_off);

/* Takes those arguments out for TERM_CARRIED, or goes to `none`. */
void compile_taking_up(struct compiler *compiler, uint32_t entry, struct label none);

#endif
