/*
 * A filter is C, as an argument is. It adds only these rules about names and literals.
 *
 * Names, in names.c:
 *
 *  - An argument's name means that argument's value, as a trace shows it.
 *  - comm, pid and cpu mean $comm, $pid and $cpu, unless an argument or a local has that name.
 *  - A name that could mean two things is refused.
 *
 * Literals, in literals.c. The right side of a test may be written as a trace would show the left:
 *
 *  - Text needs no quotes if it names nothing at the site: comm == dd, name ~ *.conf.
 *  - An enum's value may be any of its enumerators, wherever that enum is defined, unless a
 *    local has that name.
 *  - Flags need no parentheses: flags == O_RDWR|O_CREAT.
 *  - A trace shows an error pointer as negative, so pointer < 0 is IS_ERR(pointer).
 */
#ifndef QUERY_FILTER_SHORTHAND_H
#define QUERY_FILTER_SHORTHAND_H

#include "query/expr/resolve.h"
#include "query/show/traced_argument.h"

/* Where a filter, a key or a measure is resolved. */
struct filter_scope {
	struct question *question;
	const struct site *site;
	enum event_role role;
	const traced_argument_vec *arguments;
	bool is_for_all; /* the text was given for all definitions, as that of --where is */
};

/* Makes the resolver of an expression, with the scope's names. Fails if one has two meanings. */
bool shorthand_resolver(const struct filter_scope *scope, const struct expression *expression,
			struct resolver *resolver);

/* After a resolver has failed: makes a name that means nothing at the site ERROR_UNAVAILABLE. */
void shorthand_explain(const struct resolver *resolver);

/* Resolves an argument with those names. ERROR_UNAVAILABLE means that the site lacks a value. */
bool shorthand_argument(const struct filter_scope *scope, const struct argument *argument,
			struct traced_argument *traced);

/* A part of a filter that is no &&, || or !. */
struct test {
	struct integer truth;
	const char *why_futile; /* it compares with a number that the value can never be; or NULL */
};

bool shorthand_test(const struct filter_scope *scope, const struct resolver *resolver,
		    const struct expression *node, struct test *test);

#endif
