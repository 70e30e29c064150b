/* Enumerators by name, as one site sees them. */
#ifndef QUERY_SCOPE_ENUMERATORS_H
#define QUERY_SCOPE_ENUMERATORS_H

#include "query/sites/site.h"
#include "query/types/types.h"

struct enumerator {
	int64_t value;		  /* an unsigned one of 64 bits is in its bits */
	struct typed enumeration; /* its enum: the definition, not the tag */
	bool is_own;		  /* the index says that the site's unit has that enum */
};

/*
 * A name means what the site's unit defines, at file scope or in any function. If that has
 * none, it means the only value in the site's module and vmlinux, or else the only one in the
 * indexes of those two. Several values are ERROR_AMBIGUOUS. None is ERROR_NOT_FOUND, as is
 * every name if the site's index has no enumerators. An enum that another .c file defines counts
 * only for NAME@FILE.
 */
bool enumerator_find(struct question *question, const struct site *site, const char *name,
		     struct enumerator *found);

/*
 * Adds the files for which NAME@FILE finds an enumerator that the site does not see. False if there
 * is one, and the index does not say where.
 */
bool enumerator_homes(struct question *question, const struct site *site, const char *name,
		      string_vec *homes);

#endif
