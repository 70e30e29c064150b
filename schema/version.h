/*
 * Whether a source file is the version that was built.
 *
 * GCC records no checksum of a file. But a build has the lines of its functions, variables and
 * statements, and in a version whose lines have moved, some of those land where they cannot be.
 * Each test below gives what the build has on a line that cannot hold it, as a clause for people
 * in the version's arena, or NULL if there is nothing.
 */
#ifndef SCHEMA_VERSION_H
#define SCHEMA_VERSION_H

#include "schema/base/c_scan.h"
#include "schema/source.h"

struct version {
	struct arena *arena;
	const struct file *file;
	const string_vec *lines;
	const struct c_line *scanned; /* as many */
};

/* The file and its lines must outlive the version. */
struct version version_of(const struct file *file, const string_vec *lines, struct arena *arena);

/* Tests the first and last line of each use of the file. */
const char *version_test_uses(const struct version *version);

/* These two are only for a file of C: a function that it defines, and a line with a statement. */
const char *version_test_function(const struct version *version, const struct function *function);
const char *version_test_statement(const struct version *version, uint32_t line);

#endif
