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

/*
 * CLEANUP() does not run in abandoned work. So within a scope that the library can reach, whatever
 * must be released has IF_ABANDONED(), which calls release(what) in that case alone.
 */
struct undo {
	void (*release)(void *what);
	void *what;
	struct undo *outer;
};

struct undo *undo_push(struct undo *undo);
void undo_pop(struct undo *const *undo);

#define IF_ABANDONED(release, what)                                                   \
	__attribute__((unused)) CLEANUP(undo_pop) struct undo *const undo_##release = \
		undo_push(&(struct undo){ release, what, 0 })

#endif
