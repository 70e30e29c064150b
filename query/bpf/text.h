/* Reading text, and comparing it with other text or a glob. */
#ifndef QUERY_BPF_TEXT_H
#define QUERY_BPF_TEXT_H

#include "query/bpf/compiler.h"

/*
 * Copies at most `size` - 1 characters and a NUL to the address in R1, and gives in R0 a number of
 * bytes that includes the NUL. They come from the address in R0, unless `source` is text itself.
 */
void compile_text(struct compiler *compiler, const struct term *source, uint32_t size);

/*
 * Compiles a TERM_MATCH, and gives 1 or 0 in R0. The address of the text is in R0, unless the term
 * is text itself. If the text has a length, that is in the temporary `length`.
 */
bool compile_match(struct compiler *compiler, const struct term *match, long length);

#endif
