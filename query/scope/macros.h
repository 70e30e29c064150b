/* The macros of the kernel's headers, which an index has if it was made with them. */
#ifndef QUERY_SCOPE_MACROS_H
#define QUERY_SCOPE_MACROS_H

#include "query/sites/site.h"

struct macro_constant {
	const char *name;
	uint64_t value;	    /* extended by its sign */
	const char *header; /* as in "linux/mm.h" */
	uint32_t order;	    /* of definition */
	bool is_alias;	    /* defined as just another macro's name */
};

typedef VEC(struct macro_constant) macro_constant_vec;

/*
 * Gives the constants that start with the prefix, by name; there may be none. Fails, saying how to
 * get macros, if the index has none.
 */
bool macro_constants(struct question *question, const char *prefix, macro_constant_vec *constants);

/* NULL if the indexes have no such macro, or none at all. */
const struct macro *macro_find(const struct question *question, const char *name);

/* Fails if the source of the site's unit is at hand, and defines the name for itself. */
bool macro_applies(struct question *question, const struct site *site, const char *name);

/* Parses an accessor's text. NULL, with an error about `text`, if the name is no accessor's. */
const struct expression *macro_accessor(struct question *question, const char *text,
					const char *name, const char **takes);

/* These end the message about a name that is no variable or constant, or no member; or are "". */
const char *macro_advice(struct question *question, const char *name);
const char *macro_member_advice(const struct question *question, const char *name);

#endif
