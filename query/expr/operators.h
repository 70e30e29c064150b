/* C's operators on typed values, with the target's promotions and conversions. */
#ifndef QUERY_EXPR_OPERATORS_H
#define QUERY_EXPR_OPERATORS_H

#include "query/expr/value.h"
#include "query/term/integers.h"

/* Where an operator is applied. */
struct operation {
	struct question *question;
	const struct site *site;
	const char *text; /* the argument or filter, for messages */
	const char *name; /* of the result, for messages */
};

/* Fails with "TEXT: TYPE complaint". */
bool operation_mismatch(const struct operation *operation, const struct value *value,
			const char *complaint);

/* What C computes with: an integer after its promotion, or a pointer, which an array stands for. */
struct scalar {
	struct integer integer;
	bool is_pointer;
	struct typed pointer; /* its type, if it is one */
};

bool scalar_of_value(const struct operation *operation, const struct value *value,
		     struct scalar *scalar);

/* A value of the C type that has that size and sign. */
struct value value_of_integer(const struct question *question, struct integer integer,
			      const char *name);

/* These replace their first value with the result. */
bool operate_unary(const struct operation *operation, enum expression_kind kind,
		   struct value *value);
bool operate_binary(const struct operation *operation, enum binary_operator op, struct value *left,
		    const struct value *right);
bool operate_choice(const struct operation *operation, struct value *condition,
		    const struct value *yes, const struct value *no);
bool operate_cast(const struct operation *operation, struct typed type, struct value *value);

/* ==, != or ~ on the text that a value is or points to. `text` has no escapes left. */
bool operate_match(const struct operation *operation, enum binary_operator op, struct value *value,
		   const char *text);

/* Text ends at a NUL, or after `size` bytes if that is not 0, or after `length` if it is set. */
struct text_span {
	const struct term *address;
	uint32_t size;
	const struct term *length;
	bool user; /* it is known to be in a user program's memory */
};

struct integer text_matches(struct arena *arena, enum binary_operator op, struct text_span span,
			    struct bytes text);

/* Compares two integers in the left one's type. */
struct integer integers_compare(struct arena *arena, enum binary_operator op, struct integer left,
				struct integer right);

#endif
