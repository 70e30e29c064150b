/* From the paths on the command line to the objects of one kernel build. */
#ifndef INDEXER_INPUTS_H
#define INDEXER_INPUTS_H

#include "indexer/read/survey.h"

struct inputs {
	VEC(struct input) objects; /* vmlinux if there is one, then modules in objects_order() */
	string_vec problems;	   /* files that were left out, or are missing */
};

/* The endings that a compressed file may have, after "" for a plain one. NULL ends them. */
extern const char *const packed_endings[];

/* Whether a search of a directory takes the file for a module, or for vmlinux. */
bool is_module_name(const char *name);
bool is_kernel_path(const char *path);

/* The result does not depend on the order of paths or of directory entries. */
bool inputs_find(const string_vec *paths, uint32_t threads, struct arena *arena,
		 struct inputs *inputs, struct error *error);

#endif
