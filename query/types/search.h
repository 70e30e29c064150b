/* Every definition that a type's name has in the build, where no site says which is meant. */
#ifndef QUERY_TYPES_SEARCH_H
#define QUERY_TYPES_SEARCH_H

#include "query/types/outline.h"

/* A source file that was compiled with a definition. */
struct type_user {
	const char *file;
	const struct module *module;
};

struct found_type {
	const struct outline *outline;
	VEC(struct type_user) users; /* none unless its tag has several definitions */
};

typedef VEC(struct found_type) found_type_vec;

/*
 * Without a keyword, the name may be a tag or a typedef. What a typedef stands for comes before
 * it, as C needs. With -m, a tag has only that module's definitions, or else those of vmlinux,
 * if either has any.
 */
bool type_search(struct question *question, const struct type_name *wanted, found_type_vec *found);

#endif
