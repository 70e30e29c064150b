/* Reports that have ended. Bare ones are held until the log gives their kernel's offset. */
#ifndef QUERY_OOPS_HELD_H
#define QUERY_OOPS_HELD_H

#include "query/oops/decoder.h"

/* Takes over a report that has ended. It holds it, or else gives it to `done` and frees it. */
void held_take(struct log_decoder *decoder, struct report *report);

/* Stops waiting for the offset of a host, or with NULL of all hosts, and warns that it is lacking.
 */
void held_release(struct log_decoder *decoder, const char *host);

/* Decodes the bare reports of a host, both held and under way. `name` has the offset. */
void held_relocate(struct log_decoder *decoder, const char *host, const struct kernel_name *name,
		   struct finding *finding);

#endif
