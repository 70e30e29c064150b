/* What --compare prints. */
#ifndef QUERY_OUTPUT_COMPARISONS_H
#define QUERY_OUTPUT_COMPARISONS_H

#include <stdio.h>

#include "query/compare/compare.h"

/* Prints the heads of the columns, which a single old kernel does without. */
void print_comparison_heads(FILE *out, const string_vec *kernels);

/* Prints a row for a definition or a type, which has a comparison for each old kernel, and what
 * they say. */
void print_comparisons(FILE *out, const char *subject, const string_vec *kernels,
		       const struct comparison *comparisons);

void print_comparison_object(FILE *out, const char *subject, const char *kernel,
			     const struct comparison *comparison);

#endif
