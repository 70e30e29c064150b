/* The values of a hit, as text or JSON. */
#ifndef QUERY_OUTPUT_VALUES_H
#define QUERY_OUTPUT_VALUES_H

#include "query/decode/datum.h"
#include "query/output/json.h"

/* Escapes what is not printable ASCII as C does, and a blank too if `quote` is 0. */
void print_escaped(FILE *out, struct bytes text, char quote);

/* Prints a name with those escapes, and without quotes. */
void print_name(FILE *out, const char *name);

enum { DURATION_TEXT_SIZE = 24 };

/* Gives a duration to three digits, with its unit. */
const char *duration_text(uint64_t nanoseconds, char text[DURATION_TEXT_SIZE]);

/* Gives an error's name in place of its number, if the variable has a name like `err`. */
struct datum datum_as_error(const struct datum *datum, struct arena *arena);

void print_datum(FILE *out, const struct datum *datum);

/* Prints the items of a list or record, without its brackets. */
void print_items(FILE *out, const struct datum *owner, const char *separator);

/* Adds the datum, and "faults" and "truncated", whose paths start with its name if it has one. */
void json_put_datum(json_object *object, const char *key, const struct datum *datum,
		    struct arena *arena);

/* What follows a hit, a step or a row that may be another line's. Its JSON has "unsure": true. */
#define UNSURE_MARK "(may not have run)"

#endif
