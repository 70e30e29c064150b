/* From an expression to its typed value at one site. */
#ifndef QUERY_EXPR_RESOLVE_H
#define QUERY_EXPR_RESOLVE_H

#include "query/expr/operators.h"

/* A name that means something else than the variable, as an argument's does in a filter. */
struct named_value {
	const char *name;
	const char *why_not; /* the site has no value for it; or NULL, and: */
	struct value value;
	const struct value *stored; /* the kernel's value, if a trace converts that; or NULL */
};

typedef VEC(struct named_value) named_value_vec;

/* Set the first three. `names` and `role` may be set too. */
struct resolver {
	struct question *question;
	const struct site *site; /* its module is NULL if there is no index */
	const char *text;	 /* the argument or filter, for messages */
	named_value_vec names;
	enum event_role role; /* of the event that the value is for */

	const char *unknown; /* after a failure: the name that means nothing there, or NULL */
	bool unevaluated;    /* within sizeof */
};

/* The error is ERROR_UNAVAILABLE if the expression makes sense, but not at this site. */
bool resolve_expression(struct resolver *resolver, const struct expression *expression,
			struct value *value);

/* The same for an argument, whose format may ask for the raw bits of $retval. */
bool resolve_argument(struct resolver *resolver, const struct argument *argument,
		      struct value *value);

/* Parses an expression again if it depends on which names are typedefs. NULL on failure. */
const struct expression *resolve_casts(const struct resolver *resolver,
				       const struct expression *expression);

/* As resolve_expression(), for what must be an integer or a pointer. */
bool resolve_scalar(struct resolver *resolver, const struct expression *expression,
		    struct scalar *scalar);

#endif
