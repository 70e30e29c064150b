/* Reading a command line whose long options must be spelled out. */
#ifndef SCHEMA_BASE_LONG_OPTIONS_H
#define SCHEMA_BASE_LONG_OPTIONS_H

#include <getopt.h>

#include "schema/base/arena.h"
#include "schema/base/error.h"

enum { OPTIONS_END = -1, OPTIONS_FAILED = '?' };

/*
 * Gives the next option as getopt_long() does, with its value in `optarg`. An option that is
 * unknown or abbreviated, or that lacks its value, gives OPTIONS_FAILED and an error. `letters`
 * must start with a colon, or with a dash and a colon.
 */
int options_next(int argc, char *const *argv, const char *letters, const struct option *known,
		 struct arena *arena, struct error *error);

#endif
