/*
 * The macros of the kernel's headers, as that build's configuration has them.
 *
 * Record 0 of their stream lists the first name of each page, and record 1 the headers. The pages
 * follow, and hold the macros in strcmp() order, so one walk serves a name and a prefix.
 */
#ifndef SCHEMA_MACRO_H
#define SCHEMA_MACRO_H

#include "schema/codec.h"

enum { MACRO_DIRECTORY, MACRO_HEADERS, MACRO_FIRST_PAGE };
enum { MACROS_PER_PAGE = 128 };

/* A reader takes a kind that it does not know for MACRO_OTHER, which has the same fields. */
enum macro_kind {
	MACRO_OTHER,	 /* it has no value that can be stored */
	MACRO_CONSTANT,	 /* an integer */
	MACRO_MEMBER,	 /* text is a path of members, such as __sk_common.skc_state */
	MACRO_ACCESSOR,	 /* a function of one pointer; text is its result, in C */
	MACRO_CONTESTED, /* the kernel gives it several definitions */
};

enum macro_flag {
	MACRO_SIGNED = 1,
	MACRO_ALIAS = 2, /* it is defined as just the name of another macro */
};

/* What an accessor's text calls its argument. */
#define ACCESSOR_PARAMETER "p"

struct macro {
	const char *name;
	uint32_t kind;
	const char *text;

	/* Of a constant: */
	uint32_t size, flags;
	uint64_t value;	 /* extended by its sign */
	uint32_t header; /* its position among the headers */
	uint32_t order;	 /* greater for a later definition */

	const char *takes; /* an accessor's argument points to the struct with this tag */
};

typedef VEC(struct macro) macro_vec;

/* The directory, or the headers. */
void code_macro_texts(struct codec *codec, string_vec *texts);

void code_macro_page(struct codec *codec, macro_vec *page);

#endif
