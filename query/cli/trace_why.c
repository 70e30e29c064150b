/*
 * --why: explains a failure. One trace of the returns of all functions gives the trail of its
 * error. A second, which steps through the function where that began, gives the line. A kernel that
 * cannot probe so many functions needs more: one to find the system call, and some that each go
 * further in.
 */
#include "query/cli/commands.h"
#include "query/cli/trace_run.h"
#include "query/kernel/checks.h"
#include "query/output/trails.h"
#include "query/sites/points.h"
#include "query/sites/symbols.h"
#include "schema/base/text.h"

enum { MOST_RUNS = 8 };

struct inquiry {
	struct session *session;
	struct trace_extent extent;
	unsigned runs;
	int status; /* of the first */

	struct trails trails;
	position_vec
		path; /* from the start to the function to look into next; empty for a wide trace */
	bool goes_on;

	/* Of the failure, once it is known: */
	int error;
	struct position origin;

	/* While the origin is stepped through: */
	struct stepper stepper;
	struct answer decision;
	bool decided;
	struct arena *scratch;
};

/* A process is watched until it fails as asked, and can then be watched for the next time. */
static bool can_look_again(const struct inquiry *inquiry)
{
	const struct options *options = inquiry->session->options;

	return inquiry->runs < MOST_RUNS &&
	       (options->extent.command ? options->rerun : inquiry->extent.count != 0);
}

static bool run(struct inquiry *inquiry, struct trace *trace, event_vec *events, struct sink sink)
{
	struct session *session = inquiry->session;

	if (!trace_prepare(session, trace, events))
		return false;
	sink.context = inquiry;
	sink.silent = true;
	inquiry->runs++;

	int status = trace_run(session, trace, &inquiry->extent, &sink);

	if (inquiry->runs == 1)
		inquiry->status = status;
	return true;
}

static void start_trace(const struct inquiry *inquiry, struct trace *trace, bool stack,
			u64_vec wide)
{
	struct session *session = inquiry->session;
	struct trace_options options = session->options->trace;

	options.stack = stack;
	options.wide = wide;
	trace_init(trace, &session->kernel, &session->question, &options);
}

static struct position lasting(struct question *question, const struct position *position)
{
	return position_of_address(question, position->owner, position->address);
}

static unsigned take_exit(void *context, FILE *out, const struct hit *hit, struct arena *scratch)
{
	struct inquiry *inquiry = context;
	struct question *question = &inquiry->session->question;
	const struct module *vmlinux = indexes_vmlinux(question->indexes);
	const struct datum *entry = hit_value(hit, "entry");
	uint64_t address;

	(void)out;
	if (entry->kind != DATUM_WORD ||
	    !address_of_symbol(
		    question, vmlinux,
		    arena_strndup(scratch, (const char *)entry->text.at, entry->text.size),
		    &address))
		return 0;
	vec_make(question->arena, &inquiry->path, 1);
	*inquiry->path.at = position_of_address(question, vmlinux, address);
	inquiry->error = (int)-hit_value(hit, "ret")->number;
	return 1;
}

static void end_exits(void *context, FILE *out, struct summary *summary, struct arena *scratch)
{
	struct inquiry *inquiry = context;

	(void)summary;
	if (inquiry->path.count && !can_look_again(inquiry) && !inquiry->session->options->json)
		print_line(out, "%s failed with %s", inquiry->path.at->symbol,
			   error_text(inquiry->error, scratch));
}

/* Makes the entry of the system call that failed the start. */
static bool find_system_call(struct inquiry *inquiry)
{
	struct session *session = inquiry->session;
	struct question *question = &session->question;
	int error = session->options->error;
	const char *text = arena_printf(
		question->arena,
		"t:raw_syscalls:sys_exit ret entry=sys_call_table[regs->%s]:symbol if %s",
		text_is(question->indexes->arch->name, "arm64") ? "syscallno" : "orig_ax",
		error ? arena_printf(question->arena, "ret == -%d", error)
		      : "ret < 0 && ret > -512");
	CLEANUP(trace_free) struct trace trace;
	event_vec events = { 0 };

	start_trace(inquiry, &trace, false, (u64_vec){ 0 });
	if (!session_define(session, &(struct subject){ .text = text }, &events))
		return fail(question->error, ERROR_UNSUPPORTED,
			    "the system call that fails cannot be found here; name a function to "
			    "start from, with --from FUNC");
	return run(inquiry, &trace, &events, (struct sink){ .take = take_exit, .end = end_exits });
}

static unsigned take_return(void *context, FILE *out, const struct hit *hit, struct arena *scratch)
{
	(void)out, (void)scratch;
	return trails_add(&((struct inquiry *)context)->trails, hit);
}

static void end_returns(void *context, FILE *out, struct summary *summary, struct arena *scratch)
{
	struct inquiry *inquiry = context;
	struct question *question = &inquiry->session->question;
	const struct trail *trail = &inquiry->trails.last;
	uint32_t known = inquiry->path.count;

	trails_conclude(&inquiry->trails);
	if (summary->losses.lost)
		question_warn(question,
			      "returns were lost, so the trail may be wrong; raise --buffer");
	if (trail->links.count) {
		const struct position *origin = &trail->links.at[trail->origin].function;

		inquiry->error = trail->links.at->error;
		inquiry->origin =
			origin->owner ? lasting(question, origin) : (struct position){ 0 };
		inquiry->goes_on = known && trail->can_go_on && can_look_again(inquiry) &&
				   !text_is(origin->symbol, vec_last(&inquiry->path)->symbol);
	}
	if (!inquiry->goes_on) {
		(inquiry->session->options->json ? trails_print_objects
						 : trails_print)(out, &inquiry->trails, scratch);
		return;
	}
	inquiry->path = (position_vec){ 0 };
	for (uint32_t i = 0; i <= trail->origin; i++)
		vec_push(question->arena, &inquiry->path,
			 lasting(question, &trail->links.at[i].function));
}

static bool follow_trail(struct inquiry *inquiry, struct watched *watched,
			 const struct position *start)
{
	CLEANUP(trace_free) struct trace trace;

	start_trace(inquiry, &trace, true, watched->wide);
	inquiry->goes_on = false;
	trails_init(&inquiry->trails, &trace, watched, start, inquiry->error);
	inquiry->error = 0;

	bool ok = run(inquiry, &trace, &watched->events,
		      (struct sink){ .take = take_return, .end = end_returns });

	trails_free(&inquiry->trails);
	return ok;
}

/* A later failure takes the place of an earlier one, as it did for the trail. */
static void take_call(void *context, const struct stepped_call *call)
{
	struct inquiry *inquiry = context;

	if (!call_failed_with(call, inquiry->error))
		return;
	answer_drop(&inquiry->decision);
	answer_begin(&inquiry->decision);
	(inquiry->session->options->json ? decision_print_object : decision_print)(
		inquiry->decision.out, call, inquiry->error, inquiry->scratch);
	inquiry->decided = true;
}

static unsigned take_step(void *context, FILE *out, const struct hit *hit, struct arena *scratch)
{
	struct inquiry *inquiry = context;

	(void)out;
	inquiry->scratch = scratch;
	stepper_add(&inquiry->stepper, hit);
	return inquiry->decided;
}

static void end_steps(void *context, FILE *out, struct summary *summary, struct arena *scratch)
{
	struct inquiry *inquiry = context;

	if (inquiry->decided && (summary->losses.lost || summary->losses.missed))
		question_warn(&inquiry->session->question,
			      "some steps were not seen, so the line may be wrong; try --step %s "
			      "--engine tracefs",
			      inquiry->origin.symbol);
	fflush(inquiry->decision.out);
	fwrite(inquiry->decision.text, 1, inquiry->decision.size, out);
	if (!inquiry->decided)
		question_warn(&inquiry->session->question,
			      "%s did not fail with %s again, so its line is not known",
			      inquiry->origin.symbol, error_text(inquiry->error, scratch));
}

static bool find_decision(struct inquiry *inquiry)
{
	struct question *question = &inquiry->session->question;
	CLEANUP(trace_free) struct trace trace;
	struct step_plan plan = { 0 };

	start_trace(inquiry, &trace, false, (u64_vec){ 0 });
	if (!step_plan_add_body(question, &plan, inquiry->origin.owner, inquiry->origin.address,
				is_inlined_suspect))
		return false;
	inquiry->stepper = (struct stepper){
		.plan = &plan, .keeps_values = true, .done = take_call, .context = inquiry
	};
	stepper_init(&inquiry->stepper);
	answer_begin(&inquiry->decision);

	bool ok = run(inquiry, &trace, &plan.events,
		      (struct sink){ .take = take_step, .end = end_steps });

	stepper_end(&inquiry->stepper, false);
	answer_drop(&inquiry->decision);
	return ok;
}

static bool find_start(struct inquiry *inquiry, const char *text)
{
	struct question *question = &inquiry->session->question;
	struct definition definition;
	site_vec sites;

	if (!definition_parse(text, question->arena, &definition, question->error))
		return false;
	if (definition.point.kind != POINT_ENTRY || definition.point.glob ||
	    definition.arguments.count || definition.filter)
		return fail(question->error, ERROR_USAGE,
			    "with --why, --from takes the name of one function");
	definition.point.kind = POINT_RETURN;
	if (!point_sites(question, &definition.point, FOR_HITS, &sites))
		return false;
	if (sites.count > 1)
		question_warn(
			question, "%s has %u bodies, and only the failures of %s are followed",
			definition.point.function, sites.count, site_name(question, sites.at));
	vec_push(question->arena, &inquiry->path,
		 position_of_address(question, sites.at->module, sites.at->at.address));
	return true;
}

static bool follow_narrowly(struct inquiry *inquiry)
{
	struct question *question = &inquiry->session->question;
	struct watched watched;

	question_warn(question,
		      "not all functions can be probed at once, as %s; each run follows the direct "
		      "calls of one function",
		      question->error->message);
	if (!inquiry->path.count && !find_system_call(inquiry))
		return false;
	if (inquiry->runs && (!inquiry->path.count || !can_look_again(inquiry))) {
		if (inquiry->path.count)
			question_warn(question, "for the trail, add --rerun, or --from %s",
				      inquiry->path.at->symbol);
		else
			inquiry->error = 0;
		return true;
	}
	do {
		if (!watch_some(question, &inquiry->path, &watched) ||
		    !follow_trail(inquiry, &watched, inquiry->path.at))
			return false;
	} while (inquiry->goes_on);
	return true;
}

static bool inquire(struct inquiry *inquiry)
{
	struct session *session = inquiry->session;
	const struct options *options = session->options;
	struct question *question = &session->question;
	struct watched watched;

	if (!question_has_index(question) || !check_vmlinux(&session->kernel, question) ||
	    (options->subjects.count && !find_start(inquiry, options->subjects.at->text)))
		return false;
	if (watch_all(question, &session->kernel, &watched)) {
		const struct position *start = inquiry->path.at;

		inquiry->path = (position_vec){ 0 };
		question_warn(question,
			      "probing the returns of %u functions, which slows all system calls "
			      "until the trace ends",
			      watched.wide.count);
		if (!follow_trail(inquiry, &watched, start))
			return false;
	} else if (question->error->code != ERROR_UNSUPPORTED || !follow_narrowly(inquiry)) {
		return false;
	}
	if (inquiry->origin.owner && !can_look_again(inquiry) && !options->quiet && !options->json)
		print_line(stderr, "probedex: for the line that decided, %s",
			   options->extent.command
				   ? "add --rerun, which runs the program again"
				   : "name the error, and the next failure is stepped through");
	return !inquiry->origin.owner || !can_look_again(inquiry) || find_decision(inquiry);
}

int command_why(struct session *session)
{
	const struct options *options = session->options;
	struct inquiry inquiry = { .session = session,
				   .extent = options->extent,
				   .error = options->error };

	inquiry.extent.count = !options->extent.command && options->error;
	if (!inquire(&inquiry))
		return trace_refuse(session);
	if (!inquiry.error)
		question_warn(&session->question, "%s was seen",
			      options->error ? "no such failure" : "no failure");
	session_report(session);
	return inquiry.status;
}
