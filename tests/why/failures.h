#ifndef TESTS_WHY_FAILURES_H
#define TESTS_WHY_FAILURES_H

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

struct failure {
	const char *name;
	int error;
	long (*make)(void);
};

/*
 * Defines a failure. The body that follows runs in the directory that setup.sh fills, and returns
 * as a system call does: -1, with the error in errno.
 */
#define FAILURE(name, error)                                                        \
	static long make_##name(void);                                              \
	static const struct failure failure_##name = { #name, error, make_##name }; \
	static const struct failure *const entry_##name                             \
		__attribute__((used, section("failures"))) = &failure_##name;       \
	static long make_##name(void)

/* Gives the result of a step that prepares a failure, and exits with 2 if the step itself fails. */
#define MUST(step) succeeded(step, #step)
long succeeded(long result, const char *step);

/* Returns as a system call would with this error, which may be 0. */
long failed_with(int error);

int opened(const char *path, int flags);
long write_text(const char *path, const char *text);

/* Gives up root, and with it every capability. */
void become_nobody(void);

/* A page of zeros, aligned well enough for direct I/O. */
extern char page[4096];

#endif
