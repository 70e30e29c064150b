/*
 * --why: explains a failure. One trace of the returns of all functions gives the trail of its
 * error, and another goes on into notrace code. A kernel that cannot probe so many functions needs
 * more: one to find the system call, and some that each go further in.
 */
#include <errno.h>
#include <inttypes.h>

#include "query/cli/commands.h"
#include "query/cli/trace_inquiry.h"
#include "query/kernel/checks.h"
#include "query/output/trails.h"
#include "query/sites/points.h"
#include "query/sites/symbols.h"
#include "schema/base/text.h"

struct pursuit {
	struct inquiry inquiry;
	struct trails trails;
	position_vec path;     /* from the start to the function to look into next */
	position_vec suspects; /* notrace functions that the error may have come from */
	bool wide;
	uint64_t wide_bytes; /* of the kernel's memory, that each wide run may leave for a while */
	uint64_t most_wide_runs; /* that the budget has room for */
	bool unfinished;	 /* another run could follow the error further */
	bool goes_on;		 /* and there will be one */
};

static bool can_look_again(const struct inquiry *inquiry)
{
	return inquiry_runs_left(inquiry) > 0;
}

static struct position lasting(struct question *question, const struct position *position)
{
	return position->owner ? position_of_address(question, position->owner, position->address)
			       : (struct position){ 0 };
}

static unsigned take_exit(void *context, FILE *out, const struct hit *hit, struct arena *scratch)
{
	struct pursuit *pursuit = context;
	struct question *question = &pursuit->inquiry.session->question;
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
	vec_make(question->arena, &pursuit->path, 1);
	*pursuit->path.at = position_of_address(question, vmlinux, address);
	pursuit->inquiry.error = (int)-hit_value(hit, "ret")->number;
	return 1;
}

static void end_exits(void *context, FILE *out, struct summary *summary, struct arena *scratch)
{
	struct pursuit *pursuit = context;
	struct inquiry *inquiry = &pursuit->inquiry;

	inquiry->interrupted = summary->interrupted;
	if (pursuit->path.count && !can_look_again(inquiry) && !inquiry->session->options->json)
		print_line(out, "%s failed with %s", pursuit->path.at->symbol,
			   error_text(inquiry->error, scratch));
}

/* Makes the entry of the system call that failed the start. */
static bool find_system_call(struct pursuit *pursuit)
{
	struct session *session = pursuit->inquiry.session;
	struct question *question = &session->question;
	int error = session->options->error;
	const char *text = arena_printf(
		question->arena,
		"t:raw_syscalls:sys_exit ret entry=sys_call_table[regs->%s]:symbol if %s",
		text_is(question->indexes->arch->name, "arm64") ? "syscallno" : "orig_ax",
		error ? arena_printf(question->arena, "ret == -%d", error)
		      : "ret < 0 && ret > -512 && ret != -ECHILD");
	CLEANUP(trace_free) struct trace trace;
	event_vec events = { 0 };

	inquiry_start_trace(&pursuit->inquiry, &trace, false, (u64_vec){ 0 });
	if (!session_define(session, &(struct subject){ .text = text }, &events))
		return fail(question->error, ERROR_UNSUPPORTED,
			    "the system call that fails cannot be found here; name a function to "
			    "start from, with --from FUNC");
	return inquiry_run(
		&pursuit->inquiry, &trace, &events,
		(struct sink){ .context = pursuit, .take = take_exit, .end = end_exits });
}

static unsigned take_return(void *context, FILE *out, const struct hit *hit, struct arena *scratch)
{
	(void)out, (void)scratch;
	return trails_add(&((struct pursuit *)context)->trails, hit);
}

/* True if any is new. */
static bool add_suspects(struct pursuit *pursuit, const position_vec *functions)
{
	uint32_t before = pursuit->suspects.count;

	vec_each (function, functions) {
		bool known = false;

		vec_each (suspect, &pursuit->suspects)
			known |= text_is(suspect->symbol, function->symbol);
		if (!known)
			vec_push(pursuit->inquiry.session->question.arena, &pursuit->suspects,
				 *function);
	}
	return pursuit->suspects.count > before;
}

static void take_trail(struct pursuit *pursuit, const struct trail *trail)
{
	struct inquiry *inquiry = &pursuit->inquiry;
	struct question *question = &inquiry->session->question;
	const struct position *origin = &trail->links.at[trail->origin].function;
	bool further = !pursuit->wide && trail->can_go_on &&
		       !text_is(origin->symbol, vec_last(&pursuit->path)->symbol);

	inquiry->error = trail->links.at->error;
	inquiry->origin = lasting(question, origin);
	pursuit->unfinished = add_suspects(pursuit, &trail->catchable) || further;
	pursuit->goes_on = pursuit->unfinished && can_look_again(inquiry) &&
			   (!pursuit->wide || inquiry->runs < pursuit->most_wide_runs);
	pursuit->path = (position_vec){ 0 };
	for (uint32_t i = 0; i <= trail->origin; i++) {
		struct position function = lasting(question, &trail->links.at[i].function);

		if (!function.owner)
			continue;
		vec_push(question->arena, &pursuit->path, function);
		if (!address_refusal(function.owner, function.address - function.offset))
			inquiry->caller = function;
	}
}

static bool is_failed_unloading(const struct trail *trail)
{
	return trail->links.count && trail->links.at->error == EAGAIN && trail->system_call &&
	       text_is(trail->system_call, "delete_module");
}

static void end_returns(void *context, FILE *out, struct summary *summary, struct arena *scratch)
{
	struct pursuit *pursuit = context;
	struct session *session = pursuit->inquiry.session;

	pursuit->inquiry.interrupted = summary->interrupted;
	trails_conclude(&pursuit->trails);
	if (summary->losses.lost)
		question_warn(&session->question,
			      "returns were lost, so the trail may be wrong; raise --buffer");
	if (pursuit->trails.watched->holds_modules && is_failed_unloading(&pursuit->trails.last))
		question_warn(&session->question, "probedex may have caused this failure, since "
						  "its probes keep modules loaded; "
						  "it probes none if the program is rmmod itself, "
						  "as in --why -- rmmod MODULE");
	if (pursuit->trails.last.links.count)
		take_trail(pursuit, &pursuit->trails.last);
	if (!pursuit->goes_on)
		(session->options->json ? trails_print_objects
					: trails_print)(out, &pursuit->trails, scratch);
}

/* `start` is the function whose failures count, or NULL for system calls. */
static bool follow_trail(struct pursuit *pursuit, struct watched watched,
			 const struct position *start)
{
	struct inquiry *inquiry = &pursuit->inquiry;
	CLEANUP(trace_free) struct trace trace;

	inquiry_start_trace(inquiry, &trace, true, watched.wide);
	pursuit->goes_on = false;
	trails_init(&pursuit->trails, &trace, &watched, start, inquiry->error);
	inquiry->error = 0;
	inquiry->origin = (struct position){ 0 };

	bool ok =
		watch_by_breakpoints(trace.question, &pursuit->suspects, &watched) &&
		inquiry_run(inquiry, &trace, &watched.events,
			    (struct sink){
				    .context = pursuit, .take = take_return, .end = end_returns });

	trails_free(&pursuit->trails);
	return ok;
}

static bool find_start(struct pursuit *pursuit, const char *text)
{
	struct question *question = &pursuit->inquiry.session->question;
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
	vec_push(question->arena, &pursuit->path,
		 position_of_address(question, sites.at->module, sites.at->at.address));
	return true;
}

static bool follow_narrowly(struct pursuit *pursuit)
{
	struct inquiry *inquiry = &pursuit->inquiry;
	struct question *question = &inquiry->session->question;
	struct watched watched;

	question_warn(question,
		      "not all functions can be probed at once, as %s; each run follows the direct "
		      "calls of one function",
		      question->error->message);
	if (!pursuit->path.count && !find_system_call(pursuit))
		return false;
	if (inquiry->runs && (!pursuit->path.count || !can_look_again(inquiry))) {
		if (pursuit->path.count)
			question_warn(question, "for the trail, add --rerun, or --from %s",
				      pursuit->path.at->symbol);
		else
			inquiry->error = 0;
		return true;
	}
	do {
		if (!watch_some(question, &pursuit->path, &watched) ||
		    !follow_trail(pursuit, watched, pursuit->path.at))
			return false;
	} while (pursuit->goes_on && can_look_again(&pursuit->inquiry));
	return true;
}

static bool follow_widely(struct pursuit *pursuit, const struct watched *watched)
{
	const struct position *start = pursuit->path.at;

	pursuit->wide = true;
	question_warn(&pursuit->inquiry.session->question,
		      "probing the returns of %u functions, which slows all system calls until the "
		      "trace ends",
		      watched->wide.count);
	do {
		if (!follow_trail(pursuit, *watched, start))
			return false;
		pursuit->inquiry.memory_held += pursuit->wide_bytes;
	} while (pursuit->goes_on && can_look_again(&pursuit->inquiry));
	return true;
}

/*
 * The kernel frees a link's pool of return slots only when the last task that slept during the
 * trace has woken, so the pools of all runs count together. A quarter of the budget is left for the
 * rest.
 */
static bool afford_wide_runs(struct pursuit *pursuit, const struct watched *watched)
{
	struct session *session = pursuit->inquiry.session;
	struct question *question = &session->question;
	struct budget budget = budget_of(&session->kernel, question, &session->options->trace);

	pursuit->wide_bytes = budget_wide_bytes(&budget, watched->wide.count);
	pursuit->most_wide_runs = budget.bytes / 4 * 3 / pursuit->wide_bytes;
	return pursuit->most_wide_runs ||
	       fail(question->error, ERROR_UNSUPPORTED,
		    "that would take %s of the kernel's memory with %" PRIu64
		    " possible CPUs, and the budget of --max-memory is %s",
		    mebibytes(pursuit->wide_bytes, question->arena), budget.possible_cpus,
		    mebibytes(budget.bytes, question->arena));
}

static const char *how_to_look_again(const struct options *options, struct arena *arena)
{
	if (!options->extent.command)
		return "name the error, and the next failure is looked at too";
	if (!options->reruns)
		return "add --rerun, which runs the program again";
	return arena_printf(arena, "allow more runs of the program, as with --rerun=%" PRIu64,
			    options->reruns + 4);
}

/* A link keeps the modules that it probes loaded, and would make these programs fail. */
static bool unloads_modules(char *const *command)
{
	const char *program = command ? path_base(*command) : "";

	if (!text_is(program, "modprobe"))
		return text_is(program, "rmmod");
	for (char *const *word = command + 1; *word; word++) {
		bool is_short = starts_with(*word, "-") && !starts_with(*word, "--");

		if (text_is(*word, "--remove") || (is_short && strchr(*word, 'r')))
			return true;
	}
	return false;
}

static bool inquire(struct pursuit *pursuit)
{
	struct inquiry *inquiry = &pursuit->inquiry;
	struct session *session = inquiry->session;
	const struct options *options = session->options;
	struct question *question = &session->question;
	struct watched watched;

	if (!question_has_index(question) || !check_vmlinux(&session->kernel, question) ||
	    (options->subjects.count && !find_start(pursuit, options->subjects.at->text)))
		return false;
	if (!kernel_text_start(&session->kernel, question->arena))
		return fail(
			question->error, ERROR_KERNEL,
			"--why needs the kernel's addresses, which are hidden; run as root, with "
			"kernel.kptr_restrict below 2");
	if (watch_all(question, &session->kernel, !unloads_modules(options->extent.command),
		      &watched) &&
	    afford_wide_runs(pursuit, &watched)) {
		if (!follow_widely(pursuit, &watched))
			return false;
	} else if (question->error->code != ERROR_UNSUPPORTED || !follow_narrowly(pursuit)) {
		return false;
	}
	if (!inquiry->origin.owner || inquiry->failed || inquiry->interrupted)
		return true;
	if (can_look_again(inquiry))
		return inquiry_find_line(inquiry);
	if (!options->quiet && !options->json)
		print_line(stderr, "probedex: %s, %s",
			   pursuit->unfinished ? "to follow the error further"
					       : "for the line that decided",
			   how_to_look_again(options, question->arena));
	return true;
}

int command_why(struct session *session)
{
	const struct options *options = session->options;
	struct pursuit pursuit = { .inquiry = { .session = session,
						.extent = options->extent,
						.error = options->error } };
	struct inquiry *inquiry = &pursuit.inquiry;

	inquiry->extent.count = !options->extent.command && options->error;
	if (!inquire(&pursuit))
		return trace_refuse(session);
	if (!inquiry->error && !inquiry->failed)
		question_warn(&session->question, "%s was seen",
			      options->error ? "no such failure" : "no failure to explain");
	session_report(session);
	return inquiry->status;
}
