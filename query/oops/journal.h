/* The entries that journalctl prints as JSON, or as a field on each line. */
#ifndef QUERY_OOPS_JOURNAL_H
#define QUERY_OOPS_JOURNAL_H

#include "schema/base/arena.h"

struct journal_line {
	const char *host;    /* or "" */
	const char *message; /* which may have several lines; NULL for any other field */
};

/* False if the line is in none of the formats json, json-pretty, export and verbose. */
bool journal_scan(const char *text, struct arena *arena, struct journal_line *line);

#endif
