#include "schema/base/rescue.h"

#include <errno.h>
#include <obstack.h>
#include <setjmp.h>
#include <stdlib.h>

struct rescue {
	jmp_buf start;
	struct undo *undos;
};

/* Allocations are everywhere, and this is all that they know of their caller. */
static _Thread_local struct rescue *current;

bool rescue_run(void (*work)(void *context), void *context)
{
	struct rescue own = { .undos = NULL }, *outer = current;

	current = &own;
	if (setjmp(own.start)) {
		current = outer;
		return false;
	}
	work(context);
	current = outer;
	return true;
}

void out_of_memory(void)
{
	if (!current) {
		obstack_alloc_failed_handler();
		abort();
	}
	for (struct undo *undo; (undo = current->undos);) {
		current->undos = undo->outer;
		undo->release(undo->what);
	}
	longjmp(current->start, 1);
}

void check_errno_for_memory(void)
{
	if (errno == ENOMEM)
		out_of_memory();
}

struct undo *undo_push(struct undo *undo)
{
	if (current) {
		undo->outer = current->undos;
		current->undos = undo;
	}
	return undo;
}

void undo_pop(struct undo *const *undo)
{
	if (current)
		current->undos = (*undo)->outer;
}
