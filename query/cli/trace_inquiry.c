#include "query/cli/trace_inquiry.h"

#include "query/explain/rounds.h"
#include "query/output/trails.h"
#include "query/sites/symbols.h"
#include "schema/base/text.h"

/* How many failures of a running process are waited for. */
enum { MOST_WATCHES = 32 };

/* A process is watched until it fails as asked, and can then be watched for the next time. */
uint64_t inquiry_runs_left(const struct inquiry *inquiry)
{
	const struct options *options = inquiry->session->options;
	uint64_t most = 1;

	if (inquiry->failed || inquiry->interrupted)
		return 0;
	if (options->extent.command)
		most += options->reruns;
	else if (inquiry->extent.count)
		most = MOST_WATCHES;
	return inquiry->runs < most ? most - inquiry->runs : 0;
}

void inquiry_start_trace(const struct inquiry *inquiry, struct trace *trace, bool stack,
			 u64_vec wide)
{
	struct session *session = inquiry->session;
	struct trace_options options = session->options->trace;

	options.stack = stack;
	options.wide = wide;
	options.memory_held = inquiry->memory_held;
	trace_init(trace, &session->kernel, &session->question, &options);
}

bool inquiry_run(struct inquiry *inquiry, struct trace *trace, event_vec *events, struct sink sink)
{
	if (!trace_prepare(inquiry->session, trace, events))
		return false;
	sink.silent = true;
	inquiry->runs++;

	struct trace_outcome outcome = trace_run(inquiry->session, trace, &inquiry->extent, &sink);

	if (inquiry->runs == 1 || outcome.failed || outcome.interrupted)
		inquiry->status = outcome.status;
	inquiry->failed = outcome.failed;
	inquiry->interrupted = outcome.interrupted;
	return true;
}

struct search {
	struct inquiry *inquiry;
	struct stepper stepper;
	struct rounds rounds;
	struct answer decision;
	bool decided, goes_on;
	struct arena *scratch;
};

static void print_decision(const struct inquiry *inquiry, FILE *out,
			   const struct stepped_call *call, struct arena *scratch)
{
	(inquiry->session->options->json ? decision_print_object
					 : decision_print)(out, call, inquiry->error, scratch);
}

static void warn_of_doubts(const struct search *search, const struct summary *summary,
			   struct arena *scratch)
{
	const struct inquiry *inquiry = search->inquiry;
	const struct losses *losses = &summary->losses;

	if (!search->decided)
		question_warn(&inquiry->session->question,
			      "%s did not fail with %s again, so its line is not known",
			      inquiry->origin.symbol, error_text(inquiry->error, scratch));
	else if (losses->lost || losses->missed || losses->throttled)
		question_warn(&inquiry->session->question,
			      "some steps were not seen, so the line may be wrong; try --step %s "
			      "--engine tracefs",
			      inquiry->origin.symbol);
}

/* A later failure takes the place of an earlier one, as it did for the trail. */
static void take_call(void *context, const struct stepped_call *call)
{
	struct search *search = context;

	if (!call_failed_with(call, search->inquiry->error))
		return;
	answer_drop(&search->decision);
	answer_begin(&search->decision);
	print_decision(search->inquiry, search->decision.out, call, search->scratch);
	search->decided = true;
}

static unsigned take_step(void *context, FILE *out, const struct hit *hit, struct arena *scratch)
{
	struct search *search = context;

	(void)out;
	search->scratch = scratch;
	stepper_add(&search->stepper, hit);
	return search->decided;
}

static void end_steps(void *context, FILE *out, struct summary *summary, struct arena *scratch)
{
	struct search *search = context;

	fflush(search->decision.out);
	fwrite(search->decision.text, 1, search->decision.size, out);
	warn_of_doubts(search, summary, scratch);
}

static bool step_through(struct inquiry *inquiry)
{
	CLEANUP(trace_free) struct trace trace;
	struct step_plan plan = { 0 };
	struct search search = { .inquiry = inquiry,
				 .stepper = { .plan = &plan,
					      .keeps_values = true,
					      .done = take_call,
					      .context = &search } };

	inquiry_start_trace(inquiry, &trace, false, (u64_vec){ 0 });
	if (!step_plan_add_body(trace.question, &plan, inquiry->origin.owner,
				inquiry->origin.address, is_inlined_suspect))
		return false;
	stepper_init(&search.stepper);
	answer_begin(&search.decision);

	bool ok = inquiry_run(
		inquiry, &trace, &plan.events,
		(struct sink){ .context = &search, .take = take_step, .end = end_steps });

	stepper_end(&search.stepper, false);
	answer_drop(&search.decision);
	return ok;
}

static unsigned take_line(void *context, FILE *out, const struct hit *hit, struct arena *scratch)
{
	(void)out, (void)scratch;
	return rounds_add(&((struct search *)context)->rounds, hit);
}

static void end_round(void *context, FILE *out, struct summary *summary, struct arena *scratch)
{
	struct search *search = context;

	search->goes_on = rounds_go_on(&search->rounds);
	search->decided = search->rounds.failed;
	warn_of_doubts(search, summary, scratch);
	if (search->goes_on || !search->decided)
		return;

	struct stepped_call call = rounds_call(&search->rounds);

	print_decision(search->inquiry, out, &call, scratch);
}

static bool run_round(struct search *search)
{
	struct inquiry *inquiry = search->inquiry;
	CLEANUP(trace_free) struct trace trace;

	inquiry_start_trace(inquiry, &trace, false, (u64_vec){ 0 });
	search->goes_on = false;

	unsigned registers = registers_left(trace.question);
	uint32_t needed = registers ? rounds_needed(&search->rounds, registers) : 0;

	if (!search->rounds.planned && needed > inquiry_runs_left(inquiry)) {
		question_warn(trace.question,
			      "%s is notrace, so its lines take %u more failures, with %u debug "
			      "registers; %s",
			      inquiry->origin.symbol, needed, registers,
			      inquiry->extent.command
				      ? arena_printf(trace.question->arena,
						     "allow them with --rerun=%u",
						     inquiry->runs - 1 + needed)
				      : "that is too many, so use --step on a few lines");
		return true;
	}
	return rounds_plan(&search->rounds) &&
	       inquiry_run(inquiry, &trace, &search->rounds.plan.events,
			   (struct sink){ .context = search, .take = take_line, .end = end_round });
}

bool inquiry_find_line(struct inquiry *inquiry)
{
	const struct position *origin = &inquiry->origin;
	struct search search = { .inquiry = inquiry, .goes_on = true };

	if (!address_refusal(origin->owner, origin->address - origin->offset) ||
	    !inquiry->caller.owner)
		return step_through(inquiry);
	if (!rounds_begin(&search.rounds, &inquiry->session->question, origin, &inquiry->caller,
			  inquiry->error))
		return false;
	while (search.goes_on && inquiry_runs_left(inquiry))
		if (!run_round(&search))
			return false;
	return true;
}
