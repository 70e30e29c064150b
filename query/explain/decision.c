/*
 * A failing call ends by jumping over the rest of its work, to a return or to its clean-up. The
 * line that decided is the one before that jump. If a step was seen to take the error, that is
 * the longest jump from then on, since code like this sets the error before it tests for it:
 *
 *	err = -EINVAL;
 *	if (rare)		a short jump
 *		...
 *	if (wrong)		a long one
 *		goto out;
 *
 * If no step was, the error was a constant, and the path ends where it was chosen.
 * If a line that decided calls an inlined function, the search goes on in that.
 */
#include "query/explain/decision.h"

#include "query/term/errnos.h"
#include "schema/base/text.h"

bool datum_is_error(const struct datum *value, int error)
{
	const char *name = errno_name((uint64_t)error);

	if (value->kind == DATUM_WORD)
		return name && value->text.size == strlen(name) + 1 &&
		       memcmp(value->text.at + 1, name, strlen(name)) == 0;
	return datum_is_integer(value) &&
	       (value->number == -(uint64_t)error || value->number == -(uint32_t)error);
}

bool call_failed_with(const struct stepped_call *call, int error)
{
	return call->end == CALL_RETURNED && datum_is_error(&call->result, error);
}

static bool takes_error(const struct stepped_call *call, const struct step *step, int error)
{
	vec_each (value, &step->changed)
		if (datum_is_error(value, error) &&
		    datum_is_error(call_variable(call, value->name), error))
			return true;
	return false;
}

static bool returns_error(const struct stepped *function, uint32_t line, int error)
{
	const char *name = errno_name((uint64_t)error),
		   *text = line - 1 < function->source.lines.count
				   ? function->source.lines.at[line - 1]
				   : "";
	const char *at = name && starts_with(text + strspn(text, BLANKS), "return")
				 ? strstr(text, name)
				 : NULL;

	return at && at[-1] == '-' && !identifier_length(at + strlen(name));
}

/* The step at which a call came to have the error. Later ones may only copy it. */
static const struct step *taking_step(const struct stepped_call *call, int error)
{
	const struct step *first = NULL, *inlined = NULL;

	vec_each (step, &call->steps) {
		if (returns_error(call->function, step->line, error))
			return step;
		if (!first && takes_error(call, step, error))
			first = step;
		if (step->call && call_is_inlined(step->call) && taking_step(step->call, error))
			inlined = step;
	}
	return first ? first : inlined;
}

/* The compiler gives the code that all paths end in the line of any one of them. */
static bool is_shared_end(const struct stepped_call *call, const struct step *step)
{
	const struct step *before = step;

	while (before > call->steps.at && (--before)->call)
		continue;
	return step == vec_last(&call->steps) && before->line > step->line;
}

/* How many lines with probes come between a step's and the next one's. */
static uint32_t lines_skipped(const struct stepped_call *call, const struct step *step)
{
	const u64_vec *lines = &call->function->lines;
	const struct step *next = step + 1, *end = call->steps.at + call->steps.count;

	while (next < end && next->call)
		next++;

	uint32_t from = u64s_rank(lines, step->line) + 1,
		 to = next < end ? u64s_rank(lines, next->line) : lines->count;

	return to > from && !is_shared_end(call, step) ? to - from : 0;
}

/* The last inlined call that a step's line has. */
static const struct stepped_call *inlined_at(const struct stepped_call *call,
					     const struct step *step)
{
	const struct stepped_call *found = NULL;

	for (const struct step *next = step + 1;
	     next < call->steps.at + call->steps.count && next->call; next++)
		found = call_is_inlined(next->call) ? next->call : found;
	return found;
}

static const struct step *longest_jump(const struct stepped_call *call, const struct step *from)
{
	const struct step *best = from;

	for (const struct step *step = from; step <= vec_last(&call->steps); step++)
		if (!step->call && lines_skipped(call, step) > lines_skipped(call, best))
			best = step;
	return best;
}

/* A function's last line says little if it was jumped to. */
static const struct step *last_step(const struct stepped_call *call)
{
	const struct step *last = NULL, *before = NULL;

	vec_each (step, &call->steps) {
		if (step->call)
			continue;
		before = last;
		last = step;
	}
	if (!before)
		return last;

	bool ends_function = last->line == *vec_last(&call->function->lines);

	if (is_shared_end(call, last) ||
	    (ends_function && !inlined_at(call, last) && lines_skipped(call, before)))
		return before;
	return last;
}

/* Whether a call was not seen to take the error, which may then be that of an earlier callee. */
static bool is_obscure(const struct stepped_call *call, int error)
{
	vec_each (step, &call->steps)
		if (step->call && step != vec_last(&call->steps))
			return !taking_step(call, error);
	return false;
}

struct decision decision_of(const struct stepped_call *call, int error)
{
	const struct step *taken = taking_step(call, error);

	if (taken && taken->call)
		return decision_of(taken->call, error);

	const struct step *step = taken ? taken : last_step(call);

	if (taken && !inlined_at(call, taken))
		step = longest_jump(call, taken);

	const struct stepped_call *inner = step ? inlined_at(call, step) : NULL;

	if (!step && call->steps.count)
		inner = vec_last(&call->steps)->call;

	struct decision within =
		inner && call_is_inlined(inner) && !(taken && is_obscure(inner, error))
			? decision_of(inner, error)
			: (struct decision){ 0 };

	return within.step ? within : (struct decision){ call, step, taken };
}
