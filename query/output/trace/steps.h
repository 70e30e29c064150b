/* A call that was stepped through, as text or JSON. */
#ifndef QUERY_OUTPUT_TRACE_STEPS_H
#define QUERY_OUTPUT_TRACE_STEPS_H

#include "query/explain/steps.h"
#include "query/output/json.h"

/* With `has_gaps`, these also say that hits were lost. */
void call_print(FILE *out, const struct stepped_call *call, bool has_gaps, struct arena *arena);
void call_print_object(FILE *out, const struct stepped_call *call, bool has_gaps,
		       struct arena *arena);

/* Prints FILE:LINE, the line's text if there is source, some values, and a newline. */
void line_print(FILE *out, const struct stepped *function, const struct step *step,
		const datum_vec *values, struct arena *arena);

/* Adds "line", "text", and the values under `key`. */
void json_put_line(json_object *object, const struct stepped *function, const struct step *step,
		   const char *key, const datum_vec *values, struct arena *arena);

#endif
