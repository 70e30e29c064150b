/* A call that was stepped through, as text or JSON. */
#ifndef QUERY_OUTPUT_TRACE_STEPS_H
#define QUERY_OUTPUT_TRACE_STEPS_H

#include "query/explain/steps.h"
#include "query/output/json.h"

/* With `has_gaps`, these also say that hits were lost. */
void call_print(FILE *out, const struct stepped_call *call, bool has_gaps, struct arena *arena);
void call_print_object(FILE *out, const struct stepped_call *call, bool has_gaps,
		       struct arena *arena);

#endif
