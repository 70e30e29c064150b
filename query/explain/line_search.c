#include "query/explain/line_search.h"

#include "query/explain/decision.h"
#include "query/explain/reruns.h"
#include "query/explain/rounds.h"
#include "query/sites/symbols.h"
#include "query/term/errnos.h"

struct line_search {
	struct search *search;
	struct stepper stepper;
	struct rounds rounds;
	bool decided, goes_on;
	struct arena *scratch;
};

static void tell_decision(const struct search *search, const struct stepped_call *call,
			  struct arena *scratch)
{
	search->findings.decision(search->findings.context, call, search->error, scratch);
}

static void warn_of_doubts(void *context, struct summary *summary, struct arena *scratch)
{
	const struct line_search *lines = context;
	const struct search *search = lines->search;
	const struct losses *losses = &summary->losses;

	if (!lines->decided)
		question_warn(search->question,
			      "%s did not fail with %s again, so its line is not known",
			      search->origin.symbol, error_text(search->error, scratch));
	else if (losses->lost || losses->missed || losses->throttled)
		question_warn(
			search->question,
			"some steps were not seen, so the line may be wrong; try --step %s --engine tracefs",
			search->origin.symbol);
}

static void take_call(void *context, const struct stepped_call *call)
{
	struct line_search *lines = context;

	if (!call_failed_with(call, lines->search->error))
		return;
	tell_decision(lines->search, call, lines->scratch);
	lines->decided = true;
}

static unsigned take_step(void *context, const struct hit *hit, struct arena *scratch)
{
	struct line_search *lines = context;

	lines->scratch = scratch;
	stepper_add(&lines->stepper, hit);
	return lines->decided;
}

static bool step_through(struct search *search)
{
	struct step_plan plan = { 0 };
	struct line_search lines = { .search = search,
				     .stepper = { .plan = &plan,
						  .keeps_values = true,
						  .done = take_call,
						  .context = &lines } };
	struct trace trace;

	search_init_trace(search, &trace, false, (u64_vec){ 0 });
	DEFER(trace_free, &trace);
	stepper_init(&lines.stepper);
	DEFER(stepper_free, &lines.stepper);

	return step_plan_add_body(search->question, &plan, search->origin.owner,
				  search->origin.address, is_inlined_suspect) &&
	       search_run_once(search, &trace, &plan.events,
			       (struct sink){ .context = &lines,
					      .take = take_step,
					      .end = warn_of_doubts });
}

static unsigned take_line(void *context, const struct hit *hit, struct arena *scratch)
{
	(void)scratch;
	return rounds_add(&((struct line_search *)context)->rounds, hit);
}

static void end_round(void *context, struct summary *summary, struct arena *scratch)
{
	struct line_search *lines = context;

	lines->goes_on = rounds_go_on(&lines->rounds);
	lines->decided = lines->rounds.failed;
	warn_of_doubts(lines, summary, scratch);
	if (lines->goes_on || !lines->decided)
		return;

	struct stepped_call call = rounds_call(&lines->rounds);

	tell_decision(lines->search, &call, scratch);
}

static void warn_of_rounds(const struct search *search, uint32_t needed, unsigned registers)
{
	const char *advice = "that is too many, so use --step on a few lines";

	if (search->extent.command)
		advice = arena_printf(search->question->arena, "allow them with --rerun=%u",
				      search->runs - 1 + needed);
	question_warn(
		search->question,
		"%s is notrace, so its lines take %u more failures, with %u debug registers; %s",
		search->origin.symbol, needed, registers, advice);
}

static bool run_round(struct line_search *lines)
{
	struct search *search = lines->search;
	struct trace trace;

	search_init_trace(search, &trace, false, (u64_vec){ 0 });
	DEFER(trace_free, &trace);
	lines->goes_on = false;

	unsigned registers = registers_left(search->question);
	uint32_t needed = registers ? rounds_needed(&lines->rounds, registers) : 0;

	if (!lines->rounds.planned && needed > search_runs_left(search)) {
		warn_of_rounds(search, needed, registers);
		return true;
	}
	return rounds_plan(&lines->rounds) &&
	       search_run_once(
		       search, &trace, &lines->rounds.plan.events,
		       (struct sink){ .context = lines, .take = take_line, .end = end_round });
}

bool search_find_line(struct search *search)
{
	const struct position *origin = &search->origin;
	struct line_search lines = { .search = search, .goes_on = true };

	if (!address_refusal(origin->owner, origin->address - origin->offset) ||
	    !search->caller.owner)
		return step_through(search);
	if (!rounds_begin(&lines.rounds, search->question, origin, &search->caller, search->error))
		return false;
	while (lines.goes_on && search_runs_left(search))
		if (!run_round(&lines))
			return false;
	return true;
}
