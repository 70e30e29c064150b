/* Pointers whose numbers are not simply the addresses that they lead to. */
#ifndef QUERY_BPF_POINTERS_H
#define QUERY_BPF_POINTERS_H

#include "query/bpf/compiler.h"

/*
 * Makes the term's number, which is in R0, ready to be read from. A user's pointer loses its tag.
 * One that may be a __percpu pointer goes to the compiler's `unknown`. It clobbers R1 and R2.
 */
void compile_following(struct compiler *compiler, const struct term *pointer);

#endif
