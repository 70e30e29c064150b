#include "query/explain/choice.h"

#include <errno.h>

#include "schema/base/text.h"

/* Whether --why is asked about a failure. `error` is 0 for any. */
static bool is_asked(const struct failure *failure, int error)
{
	if (error)
		return failure->error == error;

	/* A shell waits until it is told that no child is left. */
	return failure->kind != REPORT_SYSTEM_CALL ||
	       (failure->error != ECHILD && failure->error < FIRST_INTERNAL_ERRNO);
}

/* Whether the program wrote this text to standard error soon after a failure. */
static bool said_after(const struct failures *failures, const struct failure *failure,
		       const char *text)
{
	enum { SOON = 2048 };

	if (!text || !*text || failure->said_before < failures->said_dropped)
		return false;

	uint64_t start = failure->said_before - failures->said_dropped,
		 size = failures->said_size - start;

	return memmem(failures->said + start, size < SOON ? size : SOON, text, strlen(text));
}

static bool was_reported(const struct failures *failures, const struct failure *failure)
{
	if (failure->words.count && said_after(failures, failure, *failure->words.at))
		return true;
	return said_after(failures, failure, strerrordesc_np(failure->error));
}

/* On its way to print one error, a program may get the same from the files of its translations. */
static unsigned weight_of(const struct failures *failures, const struct failure *failure)
{
	enum { UNUSUAL = 1, PATH_REPORTED = 2, REPORTED = 4 };
	unsigned weight = failure_is_routine(failure) ? 0 : UNUSUAL;

	if (!was_reported(failures, failure))
		return weight;
	if (failure->path && said_after(failures, failure, path_base(failure->path)))
		weight += PATH_REPORTED;
	return weight + REPORTED;
}

struct failure *failure_choose(const struct failures *failures, int error,
			       enum choice_reason *reason)
{
	struct failure *best = NULL;

	vec_each (failure, &failures->kept)
		if (is_asked(*failure, error) &&
		    (!best || weight_of(failures, *failure) >= weight_of(failures, best)))
			best = *failure;
	if (best && was_reported(failures, best))
		*reason = CHOSEN_AS_REPORTED;
	else if (best)
		*reason = failure_is_routine(best) ? CHOSEN_AS_LAST : CHOSEN_AS_UNUSUAL;
	return best;
}

unsigned failure_likeness(const struct failure *failure, const struct failure *chosen)
{
	enum { ALIKE = 1, SAME_PATH };

	if (failure->error != chosen->error || failure->cause != CAUSE_RETURNED)
		return 0;

	/* Such a run reports only the failures of the function by which the call entered. */
	if (failure->kind == REPORT_FUNCTION)
		return ALIKE;
	if (failure->kind != chosen->kind || failure->number != chosen->number ||
	    failure->is_32_bit != chosen->is_32_bit ||
	    failure_is_routine(failure) != failure_is_routine(chosen))
		return 0;
	return failure->path && chosen->path && text_is(failure->path, chosen->path) ? SAME_PATH
										     : ALIKE;
}
