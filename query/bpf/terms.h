/* From a term to the BPF instructions that compute it. */
#ifndef QUERY_BPF_TERMS_H
#define QUERY_BPF_TERMS_H

#include "query/bpf/compiler.h"

/*
 * Code that leaves the term's low `bits` bits in R0, with anything above them, or goes to the
 * compiler's `fault` or `unknown`. The error is ERROR_UNAVAILABLE or ERROR_LIMIT.
 */
bool compile_term(struct compiler *compiler, const struct term *term, unsigned bits);

/* Puts it into the struct bpf_entry_value at an offset of the scratch memory, however that goes. */
bool compile_save(struct compiler *compiler, const struct term *term, unsigned bits, long value);

/* As compile_term(), for one of the kernel's registers, by its name. */
bool compile_register(struct compiler *compiler, const char *name);

/* Fills in the scratch memory's `call` for the site's function, which is number `function` of the
 * entries. */
bool compile_call(struct compiler *compiler, uint32_t function, bool at_entry);

/* The number among the entries of the site's function, which is added if it is new. */
uint32_t entry_of_site(struct bpf_data *data, const struct site *site);

#endif
