/* A type's definition and layout, as C or as JSON. */
#ifndef QUERY_OUTPUT_OUTLINES_H
#define QUERY_OUTPUT_OUTLINES_H

#include <stdio.h>

#include "query/types/search.h"

/* Names at most `most_users` of the files that have it. */
void print_type(FILE *out, struct arena *arena, const struct found_type *found,
		uint32_t most_users);

void print_type_object(FILE *out, const struct found_type *found);

#endif
