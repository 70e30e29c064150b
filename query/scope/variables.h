/* Which variable a name means at a site, and where that variable is. */
#ifndef QUERY_SCOPE_VARIABLES_H
#define QUERY_SCOPE_VARIABLES_H

#include "query/scope/globals.h"

/*
 * Looks in the blocks that hold the site, outward to its function or inline
 * instance, then among its unit's globals and the build's. Another file's static is found only as
 * NAME@FILE. False if the name means nothing there, or several things; a variable may yet have no
 * place.
 */
bool variable_find(struct question *question, const struct site *site, const char *name,
		   struct found_variable *found);

/* The same for locals only, and without a message. */
bool variable_find_local(struct question *question, const struct site *site, const char *name,
			 struct found_variable *found);

/* Whether a local has that name. The site need not be in an index. */
static inline bool site_has_local(struct question *question, const struct site *site,
				  const char *name)
{
	return site->module &&
	       variable_find_local(question, site, name, &(struct found_variable){ 0 });
}

enum variable_set { SET_PARAMETERS, SET_LOCALS, SET_GLOBALS };

/* Names in the order of their declaration, each once. Locals include parameters. */
string_vec variable_names(struct question *question, const struct site *site,
			  enum variable_set set);

/* "; did you mean ...?" for a name that means nothing at the site. */
const char *variable_suggestions(struct question *question, const struct site *site,
				 const char *name);

/* The variable that an implicit pointer points into. */
bool variable_of_binding(struct question *question, const struct site *site, uint64_t binding,
			 struct found_variable *found);

/* What the function of a return probe gives back. Assembly is taken to give a number. */
enum result { RESULT_SOME, RESULT_VOID, RESULT_UNKNOWN };

enum result site_result(struct question *question, const struct site *site);

#endif
