/*
 * A log as people paste it. Every byte passes through, and each line of the kernel comes out once
 * as plain text: without colours, quotation marks, NULs and a journal's fields, and joined again if
 * it was wrapped.
 */
#ifndef QUERY_OOPS_LOG_H
#define QUERY_OOPS_LOG_H

#include <stdio.h>

#include "schema/base/bytes.h"
#include "schema/base/text.h"

/* No line of the kernel's is longer, with any prefix. A longer one only passes through. */
enum { LONGEST_LOG_LINE = 4096 };

struct log_line {
	char text[LONGEST_LOG_LINE + 1];
	size_t length;
	uint64_t number;
	bool too_long;
};

/* Set the first four members. */
struct log {
	FILE *copy; /* gets every byte; or NULL */

	/* A whole line has been copied, and nothing after it, so what this prints follows it. */
	void (*take)(void *context, const struct log_line *line);

	/* No input has come for a while. */
	void (*pause)(void *context);
	void *context;

	struct log_line whole, piece; /* the line that may yet go on, and the one being read */
	unsigned pieces;
	char held[2 * LONGEST_LOG_LINE]; /* the bytes of `piece` that have not been copied yet */
	size_t held_size;
	bool mid_line;		   /* the copy does not end with a newline */
	bool has_newlines;	   /* so a carriage return does not count as a line */
	unsigned carriage_returns; /* that have just been read */
	enum { PLAIN, AFTER_ESCAPE, IN_SEQUENCE } escape;
};

/*
 * Reads a file to its end. It fails if that cannot be read, or where a file that is no log starts
 * in it, of which nothing is copied. `name` is for the message.
 */
bool log_read(struct log *log, int file, const char *name, struct error *error);

/* These read bytes that are at hand, in any portions. */
void log_add(struct log *log, const char *bytes, size_t size);
void log_end(struct log *log);

/* Adds whole lines to the copy, if there are any. */
void log_insert(struct log *log, struct bytes lines);

#endif
