/* A text that is longer than an array or a task's name can be never equals it. */
#ifndef QUERY_EXPR_TEXT_ROOM_H
#define QUERY_EXPR_TEXT_ROOM_H

#include "query/expr/value.h"

/*
 * Warns if `value`, which the user wrote as `spelling`, is too short to equal the text, or with ~
 * to match it. The text has no escapes left but a glob's.
 */
void text_warn_if_too_long(struct question *question, const struct value *value,
			   const char *spelling, enum binary_operator op, const char *text);

#endif
