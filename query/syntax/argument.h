/* One argument of a definition: [NAME=]VALUE[:FORMAT][@user]. */
#ifndef QUERY_SYNTAX_ARGUMENT_H
#define QUERY_SYNTAX_ARGUMENT_H

#include "query/syntax/expression.h"
#include "query/syntax/format.h"
#include "query/syntax/limits.h"

enum argument_kind {
	ARGUMENT_VALUE,
	ARGUMENT_PARAMS, /* $params and $vars stand for several variables */
	ARGUMENT_VARS,
	ARGUMENT_FIELDS, /* those of a tracepoint that was given no arguments; it has no spelling */
};

struct argument {
	enum argument_kind kind;
	const char *text; /* as it was typed, without its name */
	const char *name; /* or NULL */
	const struct expression *expression;
	struct format format;
	const char *names;		 /* the X of :name(X) and :flags(X), or NULL */
	const struct expression *length; /* of :text and :bytes */
	bool user;			 /* @user */
	bool is_implied;		 /* by ARGUMENT_FIELDS */
};

bool argument_parse(const char *word, struct arena *arena, struct argument *argument,
		    struct error *error);

/* Adds each of a list with commas between them, as --by takes it. */
typedef VEC(struct argument) argument_vec;
bool arguments_parse(const char *list, struct arena *arena, argument_vec *arguments,
		     struct error *error);

/* The argument that is just this variable. */
const struct argument *argument_of_variable(struct arena *arena, const char *name);

#endif
