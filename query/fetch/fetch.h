/* Fetches a kernel's indexes into the directory where probedex keeps the user's. */
#ifndef QUERY_FETCH_FETCH_H
#define QUERY_FETCH_FETCH_H

#include "query/discovery/servers.h"

struct fetch_options {
	struct fetch_request request;
	bool is_explicit; /* it is --fetch, which asks again, and for later indexes too */
	bool shows_progress;
};

/* The index of a kernel comes with those of the modules that are published for its release. */
bool fetch(const struct fetch_options *options, struct arena *arena, string_vec *warnings,
	   struct error *error);

#endif
