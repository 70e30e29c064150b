/* The operations of query/term/arithmetic.h, as BPF. The two must agree. */
#ifndef QUERY_BPF_ARITHMETIC_H
#define QUERY_BPF_ARITHMETIC_H

#include "query/bpf/compiler.h"
#include "query/term/arithmetic.h"

/* R0 = R0 `code` R2, in a type. A division by zero goes to the compiler's `unknown`. */
void compile_operation(struct compiler *compiler, uint8_t code, struct number_type type);

#endif
