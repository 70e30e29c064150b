/* Who calls a function and what it calls, in the terms of the source. */
#ifndef QUERY_SITES_EDGES_H
#define QUERY_SITES_EDGES_H

#include "query/sites/calls.h"
#include "query/sites/functions.h"
#include "query/sites/position.h"

/* One call of the source, in one copy of its caller. */
struct edge {
	struct position at; /* its first frame is the caller's */
	struct call call;
	const char *callee; /* its name in the source; NULL if the call is indirect */
	bool inlined;	    /* there is no instruction: the callee's code starts at `at` */
	uint32_t depth;	    /* for callees: which frame is that of the function asked about */
};

typedef VEC(struct edge) edge_vec;

/* Add a function's direct calls in all indexed modules, and its inlined copies. */
bool edges_to(struct question *question, const struct named_function *function, edge_vec *edges);

/* Add the calls in all copies of a function, also those of what is inlined into it. */
bool edges_from(struct question *question, const struct named_function *function, edge_vec *edges);

/* Some callers and callees that take a probe, to follow "try"; NULL if none is known. */
const char *probeable_neighbours(struct question *question, const struct named_function *function);

#endif
