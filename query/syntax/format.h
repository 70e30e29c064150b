/* A format: the :TYPE of an argument, which is also the type of a fetch argument of the kernel. */
#ifndef QUERY_SYNTAX_FORMAT_H
#define QUERY_SYNTAX_FORMAT_H

#include "query/syntax/scanner.h"

enum format_kind {
	FORMAT_NONE,
	FORMAT_SIGNED,
	FORMAT_UNSIGNED,
	FORMAT_HEX,
	FORMAT_BITFIELD,
	FORMAT_STRING,
	FORMAT_USTRING,
	FORMAT_SYMBOL,
	FORMAT_SYMSTR,
	FORMAT_CHAR,
	FORMAT_DENTRY_NAME, /* these two become a string once they are applied */
	FORMAT_FILE_NAME,

	/* The kernel has none of these, so only a trace can show them: */
	FORMAT_ERRNO,
	FORMAT_OCTAL,
	FORMAT_NAME,
	FORMAT_FLAGS,
	FORMAT_IP4,
	FORMAT_IP6,
	FORMAT_MAC,
	FORMAT_PATH,
	FORMAT_TEXT,
	FORMAT_BYTES,
};

struct format {
	enum format_kind kind;
	uint8_t bits;	      /* of a number, or of what holds a bitfield; 0 if it is not given */
	uint8_t width, shift; /* of a bitfield */
	uint8_t count;	      /* [N], or 0 */
};

/* Whether the kernel has numbers of this size. */
static inline bool is_width(uint64_t bytes)
{
	return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8;
}

/* s, u or x, with or without a size. */
static inline bool format_is_plain(struct format format)
{
	return format.kind == FORMAT_SIGNED || format.kind == FORMAT_UNSIGNED ||
	       format.kind == FORMAT_HEX;
}

static inline bool format_is_string(struct format format)
{
	return format.kind == FORMAT_STRING || format.kind == FORMAT_USTRING;
}

static inline bool format_needs_trace(struct format format)
{
	return format.kind >= FORMAT_ERRNO;
}

/* Reads what follows the colon, up to any parenthesis. */
bool format_scan(struct scanner *scanner, struct format *format);

/* Gives a format as it is typed, such as "x8[4]"; NULL for FORMAT_NONE. */
const char *format_text(struct arena *arena, struct format format);

/* The same, with `text` to print into if it is needed. */
enum { FORMAT_TEXT_SIZE = 24 };
const char *format_print(struct format format, char text[FORMAT_TEXT_SIZE]);

/* An order in which equal formats, and only those, tie. */
int format_order(struct format a, struct format b);

#endif
