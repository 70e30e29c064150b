/* From a term to the BPF instructions that compute it. */
#ifndef QUERY_BPF_TERMS_H
#define QUERY_BPF_TERMS_H

#include "query/bpf/compiler.h"

/*
 * Code that leaves the term's low `bits` bits in R0, with anything above them, or goes to the
 * compiler's `fault` or `unknown`. The error is ERROR_UNAVAILABLE or ERROR_LIMIT.
 */
bool compile_term(struct compiler *compiler, const struct term *term, unsigned bits);

/* As compile_term(), for an address to read from. Memory that is never there is refused. */
bool compile_pointer(struct compiler *compiler, const struct term *address);

/* Puts a term and its status into the struct bpf_entry_value at an offset of scratch memory. */
bool compile_save(struct compiler *compiler, const struct term *term, unsigned bits, long value);

/* As compile_term(), for one of the kernel's registers, by its name. */
bool compile_register(struct compiler *compiler, const char *name);

/* Fills in the scratch memory's `call`. `function` is the site's number from entry_of_site(). */
bool compile_call(struct compiler *compiler, uint32_t function, bool at_entry);

/* The same for what a task is within only once at a time: a tracepoint, or a system call. */
void compile_call_of_task(struct compiler *compiler, uint32_t function);

/* A term for where a return probe returns to, if its registers do not say that. Else NULL. */
const struct term *caller_at_entry(const struct compiler *compiler);

/* The number among the entries of the site's function, which is added if it is new. */
uint32_t entry_of_site(struct bpf_data *data, const struct site *site);

#endif
