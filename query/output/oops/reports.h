/* What --decode adds to a log, and its reports as JSON. */
#ifndef QUERY_OUTPUT_OOPS_REPORTS_H
#define QUERY_OUTPUT_OOPS_REPORTS_H

#include "query/oops/decoder.h"

/* Each line starts with a tab. Frames marked with ? are printed only `with_doubtful`. */
void finding_print(FILE *out, const struct finding *finding, bool with_doubtful,
		   struct arena *arena);

void report_print_object(FILE *out, struct report *report);

#endif
