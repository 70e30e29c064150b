/* Source files: finding one by the end of its path, and reading its text. */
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
bool file_find(struct question *question, const char *given, file_vec *found);

/* The modules that have code from the file. */
module_vec file_modules(struct question *question, const file_vec *files);

struct source_text {
	const char *path; /* where it was read, or would be */
	string_vec lines; /* without their ends; [0] is line 1 */
};

/* Looks under -s; without it in the index, and then in the working directory. */
bool source_read(struct question *question, struct store *store, uint32_t file,
		 struct source_text *text);

/* The line of the brace that closes the function which starts at line `base`. */
uint32_t source_function_end(const struct source_text *source, uint32_t last_statement,
			     uint32_t base);

#endif
