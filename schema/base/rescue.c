#include "schema/base/rescue.h"

#include <errno.h>
#include <obstack.h>
#include <setjmp.h>
#include <stdlib.h>

struct rescue {
	jmp_buf start;
	struct undo *undos;
	volatile int cause; /* an errno */
};

/* Allocations are everywhere, and this is all that they know of their caller. */
static _Thread_local struct rescue *current;

static bool fail_for(int cause, struct error *error)
{
	if (cause == ENOMEM)
		return fail(error, ERROR_MEMORY, "there is not enough memory");
	if (cause == ENFILE)
		return fail(error, ERROR_LIMIT,
			    "the system has too many open files; raise fs.file-max");
	return fail(error, ERROR_LIMIT,
		    "the process has too many open files; close some, or raise ulimit -n");
}

bool rescue_run(void (*work)(void *context), void *context, struct error *error)
{
	struct rescue own = { .undos = NULL }, *outer = current;

	current = &own;
	if (setjmp(own.start)) {
		current = outer;
		return fail_for(own.cause, error);
	}
	work(context);
	current = outer;
	return true;
}

static _Noreturn void abandon(int cause)
{
	current->cause = cause;
	for (struct undo *undo; (undo = current->undos);) {
		current->undos = undo->outer;
		undo->release(undo->what);
	}
	longjmp(current->start, 1);
}

void out_of_memory(void)
{
	if (!current) {
		obstack_alloc_failed_handler();
		abort();
	}
	abandon(ENOMEM);
}

void check_errno_for_shortage(void)
{
	if (errno == ENOMEM)
		out_of_memory();
	if (current && (errno == EMFILE || errno == ENFILE))
		abandon(errno);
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
