/*
 * Without text, a line is known by what it calls. A label, or a function that only one line calls
 * in both kernels, is a landmark, and so is the function's first line. Any other line is found only
 * if all the lines from the landmark before it to the one after it have kept their places,
 * statements and calls.
 */
#include "query/compare/counterpart.h"

#include "schema/base/text.h"

static bool is_same_fact(const struct line_fact *a, const struct line_fact *b)
{
	return a->kind == b->kind && text_is(a->name, b->name);
}

/* The only line that has such a fact, or 0. */
static uint64_t only_line(const line_fact_vec *facts, const struct line_fact *wanted)
{
	uint64_t line = 0;

	vec_each (fact, facts) {
		if (!is_same_fact(fact, wanted))
			continue;
		if (line)
			return 0;
		line = fact->line;
	}
	return line;
}

/* Where a fact is in the new function, if it is a landmark; else 0. */
static uint64_t landmark_line(const line_fact_vec *old, const line_fact_vec *new,
			      const struct line_fact *fact)
{
	if (fact->kind == FACT_STATEMENT || !only_line(old, fact))
		return 0;
	return only_line(new, fact);
}

/* Whether the lines from `first` up to `end` have the facts of those that are `shift` further on.
 */
static bool have_kept_facts(const line_fact_vec *old, const line_fact_vec *new, uint64_t first,
			    uint64_t end, uint64_t shift)
{
	uint32_t i = vec_rank(old, line, first), j = vec_rank(new, line, first + shift);
	uint32_t count = vec_rank(old, line, end) - i;

	if (vec_rank(new, line, end + shift) - j != count)
		return false;
	for (; count; count--, i++, j++)
		if (old->at[i].line + shift != new->at[j].line ||
		    !is_same_fact(&old->at[i], &new->at[j]))
			return false;
	return true;
}

struct counterpart counterpart_by_facts(const struct version_of_function *old,
					const struct version_of_function *new, uint32_t line)
{
	uint64_t first = old->scope.base, end = UINT32_MAX,
		 shift = (uint64_t)new->scope.base - first;

	vec_each (fact, &old->facts) {
		uint64_t there = landmark_line(&old->facts, &new->facts, fact);

		if (!there)
			continue;
		if (fact->line <= line) {
			first = fact->line;
			shift = there - first;
		}
		if (fact->line >= line) {
			end = fact->line + 1;
			break;
		}
	}
	if (have_kept_facts(&old->facts, &new->facts, first, end, shift))
		return (struct counterpart){ LINE_KEPT, (uint32_t)(line + shift), NULL };
	return (struct counterpart){
		LINE_UNKNOWN,
		.detail =
			"the code around the line has changed, and its calls and labels do not tell where it went; index both kernels with their source"
	};
}
