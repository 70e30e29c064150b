/*
 * A filter at one site. Its term says whether a hit is kept. Its comparisons say the same in the
 * form of the kernel's event filters, NAME OPERATOR CONSTANT, wherever it has that form.
 */
#ifndef QUERY_VALUES_CONDITION_H
#define QUERY_VALUES_CONDITION_H

#include "query/values/display.h"

/* An argument of the site, which a filter may name. */
struct shown {
	const char *name;
	const struct argument *argument;
	const struct formatted *formatted; /* NULL if the site has no value for it, and else: */
	const struct display *display;
};

typedef VEC(struct shown) shown_vec;

/* NULL if none has that name. */
const struct shown *shown_named(const shown_vec *arguments, const char *name);

struct comparison {
	const char *name;
	const char *suffix;	     /* the kernel's, as in ip.function; or NULL */
	const struct shown *subject; /* NULL for what the kernel knows of every hit, such as pid */
	enum binary_operator op;
	const char *word;

	/* What the word means. It is left to the kernel if neither is set. */
	const char *text; /* without its quotes and escapes; a glob keeps its own */
	bool is_number;
	uint64_t number; /* as it is shown, extended to 64 bits by its sign */
};

enum condition_kind {
	CONDITION_TEST,
	CONDITION_GROUP,
	CONDITION_NOT,
	CONDITION_BOTH,
	CONDITION_EITHER
};

struct condition {
	enum condition_kind kind;
	const char *spelling;
	const struct condition *left, *right;
	const struct comparison *comparison; /* of a test that has that form; else NULL */
	const struct term *term; /* an int; NULL if only the kernel's filters know what it means */
	const char *why_lacking; /* the site lacks a value of it or of a part; or NULL */
};

/* What the names of a filter can mean. */
struct filter_scope {
	const struct site *site;
	const shown_vec *arguments;
	const string_vec
		*taken;	      /* names that other sites' arguments have, which mean nothing else */
	bool variables_first; /* a local hides the task's pid, comm or cpu */
};

/* NULL on failure. That the site lacks one of the values is no failure; see logic.h. */
const struct condition *condition_resolve(struct question *question,
					  const struct filter_scope *scope,
					  const struct expression *filter);

/*
 * An argument that may use the names which a filter may. The error is ERROR_UNAVAILABLE if the
 * site lacks one of its values.
 */
bool shown_resolve(struct question *question, const struct filter_scope *scope,
		   const struct argument *argument, struct shown *shown);

/* Gives a `shown` that has its name and argument the rest, for this value. */
bool shown_finish(struct question *question, const struct site *site, const struct value *value,
		  struct shown *shown);

#endif
