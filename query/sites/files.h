/* Source files: finding one by the end of its path. */
#ifndef QUERY_SITES_FILES_H
#define QUERY_SITES_FILES_H

#include "query/store/question.h"

/* Whether `given` is the end of the indexed path, or all of it within some directory of trees. */
bool path_matches(const char *indexed, const char *given);

/* A file, as one index numbers it. */
struct file_ref {
	struct store *store;
	uint32_t number;
	const struct file *file;
};

typedef VEC(struct file_ref) file_vec;

/* Gives one path's entries in each index that has code from it, or fails. */
bool file_find(struct question *question, const char *module, const char *given, file_vec *found);

/* The modules that have code from the file. */
module_vec file_modules(struct question *question, const file_vec *files);

#endif
