/*
 * Tells the code of a C file from its comments and literals, line by line. It takes any text: a
 * literal that is not closed ends with its line, and a comment that is not closed with the file.
 */
#ifndef SCHEMA_BASE_C_SCAN_H
#define SCHEMA_BASE_C_SCAN_H

#include <stdbool.h>

#include "schema/base/arena.h"

enum c_line_kind {
	C_LINE_PLAIN,
	C_LINE_DIRECTIVE,	  /* its code starts with # */
	C_LINE_REST_OF_DIRECTIVE, /* a backslash or a comment has joined it to a directive */
};

struct c_line {
	const char *code; /* indented, but without comments or blanks at its end; "" if none */
	enum c_line_kind kind;
	int parentheses, braces; /* how many more it opens than it closes, outside literals */
};

/* Gives an array as long as `lines`, in `arena`. A line's code may be that very line. */
struct c_line *c_scan(const string_vec *lines, struct arena *arena);

/* Whether a file's name says that it is C. */
bool path_is_c(const char *path);

/* The last character of a line's code, or NUL. */
char c_line_last(const struct c_line *line);

/* Whether the first thing in some code, after any blanks, is this whole word. */
bool c_starts_with_word(const char *code, const char *word);

#endif
