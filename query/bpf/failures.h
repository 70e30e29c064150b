/* Which hits of ATTACH_MANY_RETURNS are recorded: the failures, and what became of them. */
#ifndef QUERY_BPF_FAILURES_H
#define QUERY_BPF_FAILURES_H

#include "query/bpf/compiler.h"

/* Goes to `skip` for any other return, and in an interrupt. `in_interrupt` may be NULL. */
bool compile_failure_gate(struct compiler *compiler, const struct term *in_interrupt,
			  struct label skip);

#endif
