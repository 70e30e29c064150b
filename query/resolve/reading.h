/* How --trace gets an argument's value from what a probe recorded, and how it shows it. */
#ifndef QUERY_RESOLVE_READING_H
#define QUERY_RESOLVE_READING_H

#include "query/resolve/capture.h"

enum reading_kind {
	READING_ABSENT,
	READING_NUMBER,	 /* `parts`; a pointer to text has that as its one item */
	READING_CHARS,	 /* up to a NUL in `slot`, which holds memory as it is */
	READING_STRING,	 /* the kernel's own string number `element` of `slot` */
	READING_LIST,	 /* `items` */
	READING_RECORD,	 /* `items`, with names */
	READING_SKIPPED, /* a struct or array within a struct */
};

enum style {
	STYLE_SIGNED,
	STYLE_UNSIGNED,
	STYLE_NATURAL, /* unsigned, in hexadecimal if it is too large to be a count */
	STYLE_HEX,
	STYLE_BOOL,
	STYLE_CHAR,
	STYLE_ENUM,
	STYLE_POINTER,
	STYLE_SYMBOL,
};

/* Some bits of a value whose leaves are constants, addresses and slots. */
struct part {
	const struct value *value;
	uint32_t shift, bits;
};

struct reading {
	enum reading_kind kind;
	const char *name;
	u64_vec guards; /* slots; if one tells of a fault, that is the value */

	VEC(struct part) parts; /* the lowest first */
	enum style style;
	bool is_signed, swapped; /* in C; from the other byte order */
	uint32_t bits;		 /* to show */
	const struct type *enumeration;

	uint32_t slot, element;
	u64_vec end_guards; /* of chars: if one tells of a fault, only their first page is known */
	bool whole;	    /* chars that need no NUL, or items of which none is left out */
	VEC(struct reading) items;
};

/* A slot's number and a byte of it, as the `number` of a VALUE_RECORDED. */
enum { RECORDED_BYTE_SHIFT = 8 };

/* Adds what the argument needs to the capture, which a failure leaves as it was. Errors are as for
 * fetch_argument(). */
bool reading_plan(struct query *query, const struct site *site, const struct argument *argument,
		  struct capture *capture, struct reading *reading);

/* fetch_argument() for a value that is to be traced. It gives no text and no kernel type. */
bool reading_try(struct query *query, const struct site *site, const struct argument *argument,
		 struct fetch *fetch);

#endif
