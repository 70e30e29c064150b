#include "schema/base/rescue.h"

#include <errno.h>
#include <obstack.h>
#include <setjmp.h>
#include <stdlib.h>

struct rescue {
	jmp_buf start;
	struct deferred *deferred; /* the innermost */
	volatile int cause;	   /* an errno */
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
	struct rescue own = { .deferred = NULL }, *outer = current;

	current = &own;
	if (setjmp(own.start)) {
		current = outer;
		return fail_for(own.cause, error);
	}
	work(context);
	current = outer;
	return true;
}

/* The function takes a pointer of some other type, which every ABI passes as it does void *. */
#ifdef __clang__
__attribute__((no_sanitize("function")))
#endif
static void
release(const struct deferred *deferred)
{
	if (current)
		current->deferred = deferred->outer;
	deferred->release(deferred->what);
}

static _Noreturn void abandon(int cause)
{
	current->cause = cause;
	while (current->deferred)
		release(current->deferred);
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

struct deferred *deferred_push(struct deferred *deferred)
{
	if (current) {
		deferred->outer = current->deferred;
		current->deferred = deferred;
	}
	return deferred;
}

void deferred_run(struct deferred *const *deferred)
{
	int cause = errno;

	release(*deferred);
	errno = cause;
}
