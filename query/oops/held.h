/*
 * Reports that have ended. A kernel without kallsyms prints its frames as bare addresses. Only a
 * panic says how far KASLR moved them, in a line after the stack, so such reports are held until
 * then.
 */
#ifndef QUERY_OOPS_HELD_H
#define QUERY_OOPS_HELD_H

#include "query/oops/decoder.h"

/* Takes over a report that has ended, and either holds it, or gives it to `done` and frees it. */
void held_take(struct log_decoder *decoder, struct report *report);

/* Stops waiting for a host's offset, or with NULL for all, and warns that it is lacking. */
void held_release(struct log_decoder *decoder, const char *host);

/* Decodes the bare reports of a host, both held and under way. `name` has the offset. */
void held_relocate(struct log_decoder *decoder, const char *host, const struct kernel_name *name,
		   struct finding *finding);

#endif
