/* --step: prints the path of each call of some functions. */
#include "query/cli/commands.h"
#include "query/cli/trace/running.h"
#include "query/output/trace/steps.h"
#include "query/target/checks.h"

struct printer {
	const struct options *options;
	const struct trace *trace;
	struct stepper stepper;
	uint64_t printed;
	FILE *out;
	struct arena *scratch; /* while the stepper runs */
};

static bool print_done(void *context, struct stepped_call *call)
{
	struct printer *printer = context;
	uint64_t most = printer->options->extent.count;

	if (most && printer->printed == most)
		return false;
	printer->printed++;
	(printer->options->json ? call_print_object : call_print)(
		printer->out, call, trace_is_losing(printer->trace), printer->scratch);
	return false;
}

static unsigned take(void *context, const struct hit *hit, struct arena *scratch)
{
	struct printer *printer = context;
	uint64_t before = printer->printed;

	printer->scratch = scratch;
	stepper_add(&printer->stepper, hit);
	return (unsigned)(printer->printed - before);
}

static void end(void *context, struct summary *summary, struct arena *scratch)
{
	struct printer *printer = context;

	printer->scratch = scratch;
	stepper_flush(&printer->stepper);
	summary->hits = printer->printed;
	summary->unit = "call";
}

static bool plan_steps(struct session *session, struct step_plan *plan)
{
	const struct options *options = session->options;
	struct question *question = &session->question;

	if (!(options->dry_run || check_vmlinux(&session->kernel, question)) ||
	    !step_plan_set_where(question, plan, &options->trace.where))
		return false;
	vec_each (subject, &options->subjects)
		if (!step_plan_add(question, plan, subject->text))
			return false;
	if (!step_plan_add_task_end(question, plan))
		return false;
	return !plan->where || plan->can_keep ||
	       fail(question->error, ERROR_UNAVAILABLE,
		    "--where is applied as a call returns, and these functions are inlined or give no such value; choose calls with 'FUNC if EXPR', or step through a caller too");
}

bool command_step(struct session *session)
{
	struct trace_options options = session->options->trace;
	struct runner runner = session_runner(session);
	struct step_plan plan = { 0 };
	struct trace trace;
	struct printer printer = {
		.options = session->options,
		.trace = &trace,
		.stepper = { .plan = &plan, .done = print_done, .context = &printer },
		.out = session->out
	};

	/* The plan applies --where to the returns alone. */
	options.where = (string_vec){ 0 };
	trace_init(&trace, &session->kernel, &session->question, &options);
	DEFER(trace_free, &trace);
	stepper_init(&printer.stepper);
	DEFER(stepper_free, &printer.stepper);

	return plan_steps(session, &plan) &&
	       session_trace(session, &runner, &trace, &plan.events,
			     &(struct sink){ .context = &printer, .take = take, .end = end });
}
