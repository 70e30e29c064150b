/* Which variable a name means at a site, and where that variable is. */
#ifndef QUERY_RESOLVE_VARIABLES_H
#define QUERY_RESOLVE_VARIABLES_H

#include "query/resolve/evaluate.h"
#include "query/resolve/types.h"

struct located {
	const struct variable *variable;
	bool local;
	struct typed typed;
	struct place place;
};

/*
 * Looks in the blocks that hold the site, outward to its function or inline
 * instance, then among its unit's globals and the build's. False if the name
 * means nothing there, or several things; a variable may yet have no place.
 */
bool variable_find(struct query *query, const struct site *site, const char *name,
		   struct located *located);

/* The same for locals only, and without a message. */
bool variable_find_local(struct query *query, const struct site *site, const char *name,
			 struct located *located);

enum variable_set { SET_PARAMETERS, SET_LOCALS, SET_GLOBALS };

/* Names in the order of their declaration, each once. Locals include parameters. */
string_vec variable_names(struct query *query, const struct site *site, enum variable_set set);

/* "; did you mean ...?" for a name that means nothing at the site. */
const char *variable_suggestions(struct query *query, const struct site *site, const char *name);

/* The variable that an implicit pointer points into. */
bool variable_of_binding(struct query *query, const struct site *site, uint64_t binding,
			 struct located *located);

/* What the function of a return probe gives back. Assembly is taken to give a number. */
enum result { RESULT_SOME, RESULT_VOID, RESULT_UNKNOWN };

enum result site_result(struct query *query, const struct site *site);

/* The unit whose types a site sees, or UINT32_MAX. */
uint32_t site_unit(const struct site *site);

#endif
