/* From terms to the sources of fetch arguments, which can only add offsets and dereference. */
#ifndef QUERY_KPROBE_SOURCES_H
#define QUERY_KPROBE_SOURCES_H

#include "query/kprobe/fetch.h"
#include "query/sites/site.h"
#include "query/term/storage.h"

struct sourcing {
	struct question *question;
	const struct site *site;
	const char *variable; /* what an error says the term is of */
};

/* These give NULL, with ERROR_UNAVAILABLE, if no fetch argument can read it. */

/* The term without its offset, which only a dereference can add. */
const struct fetch_source *source_of_term(const struct sourcing *sourcing, const struct term *term);

const struct fetch_source *source_of_memory(const struct sourcing *sourcing,
					    const struct term *address, bool user);

/* Fails if the term needs a value from the entry that the site's kprobe does not keep. */
bool sourcing_has_entry(const struct sourcing *sourcing, const struct term *term);

/* Fails with "VARIABLE why". */
bool sourcing_refuse(const struct sourcing *sourcing, const char *why);

#endif
