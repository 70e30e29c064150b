/* Following a dentry up through its mounts, to spell its path. */
#ifndef QUERY_BPF_PATH_H
#define QUERY_BPF_PATH_H

#include "query/bpf/compiler.h"

/* Compiles a TERM_PATH, whose text lasts until the next path. `compile` is compile_term(). */
bool compile_path(struct compiler *compiler, const struct term *path,
		  bool (*compile)(struct compiler *, const struct term *, unsigned));

#endif
