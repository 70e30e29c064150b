/*
 * A file of definitions, one a line, in UTF-8 or UTF-16, with any line ends, a BOM, blank lines
 * and # comments.
 */
#ifndef QUERY_SYNTAX_SCRIPT_H
#define QUERY_SYNTAX_SCRIPT_H

#include <stdio.h>

#include "query/syntax/limits.h"
#include "schema/base/arena.h"

struct script {
	FILE *in, *answers;
	int file;
	const char *name;
	uint64_t line;		       /* the number of: */
	char text[MAX_DEFINITION + 4]; /* enough of a line to see that it is too long */
	bool after_return;	       /* so a newline that comes next ends no line of its own */
	enum { ENCODED_UNSEEN, ENCODED_UTF8, ENCODED_UTF16_LE, ENCODED_UTF16_BE } encoding;
};

/*
 * "-" is standard input. Unless it is NULL, `answers` is flushed before any wait for input, so a
 * program that asks line by line gets each answer. Close the script after a failure too.
 */
bool script_open(struct script *script, const char *path, FILE *answers, struct error *error);
void script_close(struct script *script);

/* Steps to the next definition, and reads no further. False at the end; see script_ok(). */
bool script_next(struct script *script);

bool script_ok(const struct script *script, struct error *error);

#endif
