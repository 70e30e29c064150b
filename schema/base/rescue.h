/*
 * What happens when memory or file descriptors run out. Nothing checks an allocation, and a file
 * that cannot be opened would pass for one that is absent. So the work is abandoned, and its
 * rescue_run() returns an error. Outside one, a lack of memory ends the program.
 */
#ifndef SCHEMA_BASE_RESCUE_H
#define SCHEMA_BASE_RESCUE_H

#include "schema/base/error.h"

/* False, with ERROR_MEMORY or ERROR_LIMIT, if the work was abandoned. Else `error` is untouched. */
bool rescue_run(void (*work)(void *context), void *context, struct error *error);

_Noreturn void out_of_memory(void);

/* Gives what it is given, unless that is NULL. */
static inline void *allocated(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

/*
 * To be called when a function of the C library has failed. It abandons the work if errno is
 * ENOMEM, and within rescue_run() also if it is EMFILE or ENFILE.
 */
void check_errno_for_shortage(void);

struct deferred {
	void (*release)(void *what);
	void *what;
	struct deferred *outer;
};

struct deferred *deferred_push(struct deferred *deferred);
void deferred_run(struct deferred *const *deferred);

/*
 * Calls release(what) when the scope ends, or when the work is abandoned. `what` is a pointer, and
 * errno stays as it was. The first statement only has the compiler check the pointer's type.
 */
#define DEFER(release, what)                                                                       \
	(void)(0 && ((release)(what), 0));                                                         \
	struct deferred *const DEFERRED_NAME(__LINE__)                                             \
		__attribute__((unused, cleanup(deferred_run))) = deferred_push(&(struct deferred){ \
			(void (*)(void *))(void (*)(void))(release), (void *)(what), 0 })
#define DEFERRED_NAME(line) DEFERRED_JOIN(line)
#define DEFERRED_JOIN(line) deferred_##line

#endif
