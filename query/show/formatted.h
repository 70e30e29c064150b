/*
 * A value with its argument's format applied: all that an argument means at one site.
 * Whether a format suits a type is decided here, once, for every back end.
 */
#ifndef QUERY_SHOW_FORMATTED_H
#define QUERY_SHOW_FORMATTED_H

#include "query/expr/network.h"
#include "query/show/vocabulary.h"

struct formatted {
	struct value value;
	const char *text;     /* the argument, for messages */
	const char *c_type;   /* "" if the value has none */
	struct format format; /* unless that is none or a string, with its `bits` */
	bool user;	      /* @user */

	/* Where a string, a buffer or a row of `format.count` elements starts; else NULL. */
	const struct term *address;

	const struct vocabulary *vocabulary; /* of :name and :flags */
	integer_vec numbers;		     /* of :ip6 and :mac; or a buffer's length */
};

/* The error is ERROR_UNAVAILABLE if the format suits the type, but not its storage at this site. */
bool format_apply(struct question *question, const struct site *site, const struct value *value,
		  const struct argument *argument, struct formatted *formatted);

/* Gives a value that is no single number, and has no format, that of a row of numbers. */
bool format_as_row(struct question *question, struct formatted *formatted);

#endif
