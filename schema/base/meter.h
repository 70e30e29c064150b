/* A line of progress on standard error, which is shown only on a terminal. */
#ifndef SCHEMA_BASE_METER_H
#define SCHEMA_BASE_METER_H

#include "schema/base/error.h"

struct meter {
	bool is_on;
	char shown[80]; /* "" while there is no line */
};

struct meter meter_begin(bool is_wanted);

/* Replaces the line, unless it says the same. */
PRINTF_LIKE(2) void meter_show(struct meter *meter, const char *format, ...);

/* Call before anything else is printed. */
void meter_clear(struct meter *meter);

#endif
