/* Whole files. */
#ifndef SCHEMA_BASE_FILE_H
#define SCHEMA_BASE_FILE_H

#include "schema/base/bytes.h"

/*
 * All of a regular file of at most `limit` bytes, with a NUL after it. That may be
 * one of the kernel's, which do not know their size. On failure `at` is NULL and
 * errno is set.
 */
struct bytes file_read(const char *path, size_t limit, struct arena *arena);

/* For DEFER(). */
void close_file(const int *fd);

/* Makes a directory, and those above it, unless they are there. On failure errno is set. */
bool directory_make(const char *path, struct arena *arena);

/* The paths that match a glob, sorted. */
string_vec paths_matching(const char *pattern, struct arena *arena);

/* Whether a path from an index stays within the directory that it is joined to. */
bool path_is_contained(const char *path);

#endif
