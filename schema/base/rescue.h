/*
 * What happens when memory runs out. Nothing checks an allocation, so the work is abandoned: a
 * program ends, and a function of the library returns an error from its rescue_run().
 */
#ifndef SCHEMA_BASE_RESCUE_H
#define SCHEMA_BASE_RESCUE_H

#include "schema/base/error.h"

/* False if memory ran out, and the work was abandoned. */
bool rescue_run(void (*work)(void *context), void *context);

_Noreturn void out_of_memory(void);

/* Gives what it is given, unless that is NULL. */
static inline void *allocated(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

/* To be called when a function of the C library has failed. It returns unless errno is ENOMEM. */
void check_errno_for_memory(void);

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
