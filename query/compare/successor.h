/* Which function of a new kernel has most likely taken the place of one that is gone. */
#ifndef QUERY_COMPARE_SUCCESSOR_H
#define QUERY_COMPARE_SUCCESSOR_H

#include "query/compare/counterpart.h"

/* The file of each function of one index, which is costly to gather. It starts as zeros. */
struct function_files {
	const struct store *store;
	uint32_t *files;
};

/* Finds a function by name, in the file and module of `like` if the kernel has it there. */
bool function_version_find(struct question *question, const char *name,
			   const struct line_scope *like, struct version_of_function *found);

/* Gives its name, or NULL. `files` is kept in the arena of the new kernel's indexes. */
const char *successor_find(const struct version_of_function *old, struct question *new,
			   struct function_files *files);

/* The same among some functions that are new where `old` was. */
const char *successor_among(const struct version_of_function *old, struct question *new,
			    const string_vec *candidates);

#endif
