/* Reading the tokens of an argument or a filter. The parsers of this folder share it. */
#ifndef QUERY_SYNTAX_SCANNER_H
#define QUERY_SYNTAX_SCANNER_H

#include "schema/base/arena.h"
#include "schema/base/bytes.h"

struct scanner {
	const char *what; /* "argument" or "filter", for messages */
	const char *text; /* all of it */
	const char *at;
	struct arena *arena;
	struct error *error;
};

/* Steps over a token if it comes next. The second form lets blanks come before it. */
bool scan(struct scanner *scanner, const char *token);
bool scan_spaced(struct scanner *scanner, const char *token);

void scan_blanks(struct scanner *scanner);

/* NULL if there is none. */
const char *scan_identifier(struct scanner *scanner);

/* Decimal, octal or hexadecimal, as in C. Fails if there is none, or it is above `most`. */
bool scan_number(struct scanner *scanner, uint64_t most, uint64_t *number);

/* A copy of the text from `start` up to the current position. */
const char *scanned_since(const struct scanner *scanner, const char *start);

/* Text with the escapes that a trace prints undone. A glob keeps its own backslashes. */
const char *text_unescaped(struct arena *arena, const char *text, bool glob);

/* The same, with the size that tells a NUL within the text from the one that follows it. */
struct bytes bytes_unescaped(struct arena *arena, const char *text, bool glob);

/* Fails with a syntax error: `what` should be at the current position. */
bool scan_expected(const struct scanner *scanner, const char *what);

/* scan(), or else fails. */
bool scan_required(struct scanner *scanner, const char *token);

#endif
