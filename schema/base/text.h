/* Small things done to text by both programs. */
#ifndef SCHEMA_BASE_TEXT_H
#define SCHEMA_BASE_TEXT_H

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "schema/base/arena.h"

#define BLANKS " \t\r\n\v\f"
#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
#define IDENTIFIER_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static inline bool text_is(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix);

static inline bool is_identifier_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

/* The length of the C identifier at the start of the text, or 0. */
size_t identifier_length(const char *text);

/* Without a byte order mark, and without blanks at either end. */
const char *text_trimmed(struct arena *arena, const char *text);

/* Without any blanks. */
const char *text_squeezed(struct arena *arena, const char *text);

/*
 * Cuts a file's text into lines, in place. They are without a byte order mark and without their
 * ends, which may be LF, CRLF or CR.
 */
string_vec text_split_lines(char *text, struct arena *arena);

/* What follows the last slash. */
const char *path_base(const char *path);

/* Joins at most `most` strings, and says how many more there are. */
const char *strings_join(struct arena *arena, const string_vec *strings, const char *separator,
			 uint32_t most);

/* "s" unless the count is one. */
static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

/* In kB or MB. */
const char *size_text(struct arena *arena, uint64_t size);

/* Parses a whole string as an unsigned number; `base` is as for strtoull(). */
bool parse_number(const char *text, int base, uint64_t *number);

/* The decimal number that follows a label in some text, which may be NULL; or 0. */
uint64_t number_after(const char *text, const char *label);

/* A module's name as the kernel has it: no directory or ".ko...", and '_' for '-'. */
const char *module_name(struct arena *arena, const char *path);

/* The length of the printable UTF-8 character or tab that starts a string, or 0. */
size_t printable_length(const uint8_t *text);

/*
 * fprintf() for a line that holds names from a file or a user; adds the newline.
 * Control characters other than tab come out as \xNN, so a name cannot drive a
 * terminal or forge a line.
 */
PRINTF_LIKE(2) void print_line(FILE *stream, const char *format, ...);

/* The same for a line that is ready. */
void print_clean(FILE *stream, const char *line);

#endif
