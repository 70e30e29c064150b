/* Finding a kernel's headers. */
#ifndef INDEXER_MACROS_HEADERS_H
#define INDEXER_MACROS_HEADERS_H

#include "schema/base/bytes.h"

/* The two directories are one, unless the kernel was built outside its source tree. */
struct headers {
	const char *release;
	const char *generated; /* has include/generated, with the configuration */
	const char *source;    /* has include/linux; NULL if that half is missing */
};

typedef VEC(struct headers) headers_vec;

/* Adds the directory's headers, if it is the top of a build tree or of a headers package. */
void headers_at(const char *directory, struct arena *arena, headers_vec *found);

/* The same, or else looks below the directory, where packages put headers. Fails if none. */
bool headers_below(const char *directory, struct arena *arena, headers_vec *found,
		   struct error *error);

/* The first that are of this release and complete, or NULL. */
const struct headers *headers_choose(const headers_vec *found, const char *release,
				     struct error *error);

/* The build's number and date, as the kernel's banner ends with them; or NULL. */
const char *headers_version(const struct headers *headers, struct arena *arena);

/* A file of one half; "" if it cannot be read. */
const char *headers_file(const char *half, const char *path, struct arena *arena);

/* Appends what tells one build's headers from another's. */
void headers_identify(const struct headers *headers, struct buffer *identity);

#endif
