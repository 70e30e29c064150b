/* --step: prints the path of each call of some functions. */
#include "query/cli/commands.h"
#include "query/cli/trace_run.h"
#include "query/kernel/checks.h"
#include "query/output/steps.h"

struct printer {
	const struct options *options;
	const struct trace *trace;
	struct stepper stepper;
	bool ended;
	uint64_t printed;

	/* While the stepper runs: */
	FILE *out;
	struct arena *scratch;
};

static bool has_room(const struct printer *printer)
{
	return !printer->options->extent.count || printer->printed < printer->options->extent.count;
}

static void print_done(void *context, const struct stepped_call *call)
{
	struct printer *printer = context;

	if (!has_room(printer))
		return;
	printer->printed++;
	(printer->options->json ? call_print_object : call_print)(
		printer->out, call, trace_is_losing(printer->trace), printer->scratch);
}

static unsigned take(void *context, FILE *out, const struct hit *hit, struct arena *scratch)
{
	struct printer *printer = context;
	uint64_t before = printer->printed;

	printer->out = out;
	printer->scratch = scratch;
	stepper_add(&printer->stepper, hit);
	return (unsigned)(printer->printed - before);
}

static void end(void *context, FILE *out, struct summary *summary, struct arena *scratch)
{
	struct printer *printer = context;

	printer->out = out;
	printer->scratch = scratch;
	printer->ended = true;
	stepper_end(&printer->stepper, true);
	summary->hits = printer->printed;
	summary->unit = "call";
}

static bool plan_steps(struct session *session, struct step_plan *plan)
{
	const struct options *options = session->options;
	struct question *question = &session->question;

	if (!question_has_index(question) ||
	    !(options->dry_run || check_vmlinux(&session->kernel, question)) ||
	    (options->trace.where &&
	     !(plan->where =
		       filter_parse(options->trace.where, true, question->arena, question->error))))
		return false;
	vec_each (subject, &options->subjects)
		if (!step_plan_add(question, plan, subject->text))
			return false;
	if (!step_plan_add_task_end(question, plan))
		return false;
	return !plan->where || plan->can_keep ||
	       fail(question->error, ERROR_UNAVAILABLE,
		    "--where is applied as a call returns, and these functions are inlined or give "
		    "no "
		    "such value; choose calls with 'FUNC if EXPR', or step through a caller too");
}

int command_step(struct session *session)
{
	struct trace_options options = session->options->trace;
	CLEANUP(trace_free) struct trace trace;
	struct step_plan plan = { 0 };
	struct printer printer = {
		.options = session->options,
		.trace = &trace,
		.stepper = { .plan = &plan, .done = print_done, .context = &printer }
	};

	options.where = NULL;
	trace_init(&trace, &session->kernel, &session->question, &options);
	if (!plan_steps(session, &plan) || !trace_prepare(session, &trace, &plan.events))
		return trace_refuse(session);
	stepper_init(&printer.stepper);

	int status = trace_run(session, &trace, &session->options->extent,
			       &(struct sink){ .context = &printer, .take = take, .end = end })
			     .status;

	if (!printer.ended)
		stepper_end(&printer.stepper, false);
	return status;
}
