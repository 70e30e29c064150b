/* What --why has found, as text or JSON. */
#ifndef QUERY_OUTPUT_TRACE_TRAILS_H
#define QUERY_OUTPUT_TRACE_TRAILS_H

#include <stdio.h>

#include "query/explain/decision.h"
#include "query/explain/trail.h"

/* These print a line for each kind of earlier failure, and then the last one, if any. */
void trails_print(FILE *out, const struct trails *trails, struct arena *arena);
void trails_print_objects(FILE *out, const struct trails *trails, struct arena *arena);

/* These print a call that failed, with all its steps. */
void decision_print(FILE *out, const struct stepped_call *call, int error, struct arena *arena);
void decision_print_object(FILE *out, const struct stepped_call *call, int error,
			   struct arena *arena);

#endif
