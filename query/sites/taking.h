/* --taking: the functions that have a parameter of some type. */
#ifndef QUERY_SITES_TAKING_H
#define QUERY_SITES_TAKING_H

#include "query/sites/functions.h"

/* Parses a declaration such as `struct sk_buff *skb`. NULL on failure. */
const struct taking *taking_parse(const char *text, struct arena *arena, struct error *error);

/*
 * The name of the function's parameter of that type, or else `otherwise`. Of several, it is the one
 * that has the name of --taking, or else the first.
 */
const char *parameter_taken(const struct question *question, struct store *store,
			    const struct function *function, const char *otherwise);

/* Drops the functions that have none. Fails if that leaves none. */
bool functions_keep_taking(struct question *question, const char *what, function_vec *functions);

#endif
