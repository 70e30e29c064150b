#include "query/cli/trace_run.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "query/cli/programs.h"
#include "query/cli/trace_child.h"
#include "query/cli/trace_console.h"
#include "query/kernel/claim.h"
#include "schema/base/text.h"

/* Records wait this long, since another CPU may still be writing an earlier one. */
enum { SETTLING_NANOSECONDS = 2000000 };

/* After a round with few hits, the next waits. */
enum { IDLE_MILLISECONDS = 20, BUSY_HITS = 1024 };

enum { FLUSH_EVERY = 256 };

struct run {
	struct session *session;
	const struct trace_extent *extent;
	struct trace *trace;
	const struct sink *sink;
	struct console console;
	struct child child;
	struct arena scratch[1];
	uint64_t hits, most_hits;
	bool cut_short;	 /* we have told the program to end */
	bool unrunnable; /* the program could not be executed */
};

static bool subjects_ended(struct run *run)
{
	if (run->extent->command)
		return child_ended(&run->child);

	void *mark = arena_mark(run->scratch);
	bool ended = run->extent->pids.count;

	vec_each (pid, &run->extent->pids)
		ended = ended && !kernel_has_process(&run->session->kernel, *pid, run->scratch);
	arena_rewind(run->scratch, mark);
	return ended;
}

/* The kernel is relieved at once, however long the hits then take to print. */
static void stop(void *context)
{
	struct run *run = context;

	trace_stop(run->trace);
	if (run->cut_short || run->console.interrupt || !run->child.released ||
	    child_ended(&run->child))
		return;
	run->cut_short = true;
	kill(run->child.pid, SIGTERM);
}

/* Goes up to a time, or to --count, or until the output fails. Returns how many it took. */
static uint64_t take_hits(struct run *run, uint64_t until)
{
	uint64_t taken = 0;
	struct hit hit;

	trace_poll(run->trace);
	while (run->hits < run->most_hits && !run->console.failure &&
	       trace_next(run->trace, until, &hit)) {
		void *mark = arena_mark(run->scratch);

		run->hits +=
			run->sink->take(run->sink->context, run->console.out, &hit, run->scratch);
		arena_rewind(run->scratch, mark);
		if (++taken % FLUSH_EVERY == 0)
			console_flush(&run->console);
	}
	console_flush(&run->console);
	return taken;
}

static void pause_sink(struct run *run, uint64_t time)
{
	void *mark = arena_mark(run->scratch);

	if (run->sink->pause)
		run->sink->pause(run->sink->context, run->console.out, time, run->scratch);
	arena_rewind(run->scratch, mark);
	console_flush(&run->console);
}

static void take_until_end(struct run *run)
{
	struct question *question = &run->session->question;
	uint64_t duration = run->extent->nanoseconds,
		 end = duration ? kernel_clock(&run->session->kernel) + duration : UINT64_MAX;
	bool ended = false, warned = false;

	if (duration)
		console_set_alarm(&run->console, duration, stop, run);
	while (!ended) {
		uint64_t time = kernel_clock(&run->session->kernel),
			 settled = time - SETTLING_NANOSECONDS;
		bool busy = take_hits(run, settled < end ? settled : end) >= BUSY_HITS;

		if (trace_is_losing(run->trace) && !warned)
			question_warn(question, "hits are being lost; the count comes at the end");
		warned = trace_is_losing(run->trace);
		ended = time >= end || run->hits >= run->most_hits || !trace_ok(run->trace);
		if (!ended)
			pause_sink(run, settled);
		if (question_intact(question))
			session_report(run->session);
		fflush(stdout);
		console_wait(&run->console, busy || ended ? 0 : IDLE_MILLISECONDS);
		ended |= run->console.interrupt || run->console.failure || subjects_ended(run);
	}
	stop(run);

	/* A program that was running on another CPU has this long to finish. */
	if (run->sink->takes_all)
		usleep(SETTLING_NANOSECONDS / 1000);
	take_hits(run, run->sink->takes_all ? UINT64_MAX : end);
}

/* Losses are told even with -q. */
static bool summarise(struct run *run)
{
	const struct options *options = run->session->options;
	struct summary summary = { .hits = run->hits,
				   .interrupted = run->console.interrupt != 0,
				   .unit = "hit" };

	if (!trace_losses(run->trace, run->hits < run->most_hits && !run->console.failure,
			  &summary.losses))
		return false;
	if (run->sink->end)
		run->sink->end(run->sink->context, run->console.out, &summary, run->scratch);
	console_flush(&run->console);
	session_report(run->session);
	if (run->sink->silent && !summary_has_gaps(&summary))
		return true;
	if (options->json) {
		fflush(stdout);
		summary_print_object(run->console.out, &summary);
		console_flush(&run->console);
	}
	if (!options->quiet || summary_has_gaps(&summary))
		summary_print(stderr, &summary);
	return true;
}

/* The traced program has been forked by now, and keeps the old standard output. */
static bool redirect(struct run *run, const char *path)
{
	int *original = &run->session->original_output;
	int file =
		open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (*original ? O_APPEND : O_TRUNC), 0666);

	if (file < 0)
		return fail(run->session->question.error, ERROR_OUTPUT, "cannot write %s: %m",
			    path);
	fflush(stdout);
	if (!*original)
		*original = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	dup2(file, STDOUT_FILENO);
	close(file);
	console_look(&run->console);
	return true;
}

static bool record(struct run *run)
{
	struct session *session = run->session;
	struct question *question = &session->question;
	char **command = run->extent->command;
	u64_vec pids = run->extent->pids;

	fflush(stdout);
	if (session->original_output)
		dup2(session->original_output, STDOUT_FILENO);
	if (!trace_open(run->trace))
		return false;
	if (command) {
		if (!child_start(
			    &run->child,
			    run->extent->finds_first ? program_in_path(*command, question->arena)
						     : *command,
			    command, &run->console.before, &session->inheritance, question->error))
			return false;
		vec_push(question->arena, &pids, (uint64_t)run->child.pid);
	}
	if (!trace_start(run->trace, &pids) ||
	    (session->options->output && !redirect(run, session->options->output)))
		return false;
	if (run->sink->begin)
		run->sink->begin(run->sink->context, run->console.out);
	session_report(session);
	fflush(stdout);
	console_wait(&run->console, 0);
	if (command && !run->console.interrupt)
		child_release(&run->child, trace_gate(run->trace, (uint64_t)run->child.pid));
	if (!command && !session->options->quiet)
		print_line(stderr, "probedex: tracing; Ctrl-C ends it");
	take_until_end(run);
	run->unrunnable = command && !child_ran(&run->child, *command, question->error);
	if (run->unrunnable || !question_intact(question) || !summarise(run) ||
	    !trace_ok(run->trace) || !trace_check_unchanged(run->trace))
		return false;

	int cause = run->console.failure;

	return !cause || cause == EPIPE ||
	       fail(question->error, ERROR_OUTPUT, "the last hits were not printed: %s",
		    cause == ETIMEDOUT ? "nothing reads the output" : strerror(cause));
}

/* `own` is the status of probedex's own error, or 0. */
static int exit_status(const struct run *run, int own)
{
	const struct child *child = &run->child;

	if (run->unrunnable)
		return child->status;
	if (own || !run->extent->command)
		return own;

	/* A signal came before the program began, which must not pass for its success. */
	if (!child->released)
		return 128 + run->console.interrupt;

	/* --count or --duration has ended it, as the user asked. */
	if (run->cut_short && child->status == 128 + SIGTERM)
		return 0;
	return child->status;
}

/* A program that is still running gets the signal that ended the trace. */
static struct trace_outcome run_live(struct run *run)
{
	struct session *session = run->session;
	const struct console *console = &run->console;
	bool ok = console_open(&run->console, session->question.error) && record(run);
	int own = ok ? 0 : report_error(session, session->question.error);
	struct error error;

	if (!trace_close(run->trace, &error))
		own = report_error(session, &error);
	console_close(&run->console);
	child_finish(&run->child, console->from_terminal ? 0 : console->interrupt);
	return (struct trace_outcome){ .status = exit_status(run, own),
				       .failed = own != 0,
				       .interrupted = console->interrupt != 0 };
}

bool trace_prepare(struct session *session, struct trace *trace, event_vec *events)
{
	struct question *question = &session->question;

	/* The names are only shown, so any that repeats is numbered. */
	return events_claim_names(question, NULL, true, events) && trace_plan(trace, events) &&
	       question_intact(question);
}

struct trace_outcome trace_run(struct session *session, struct trace *trace,
			       const struct trace_extent *extent, const struct sink *sink)
{
	struct run run = { .session = session,
			   .extent = extent,
			   .trace = trace,
			   .sink = sink,
			   .most_hits = extent->count ? extent->count : UINT64_MAX };

	session_report(session);
	if (session->options->dry_run) {
		string_vec lines = trace_describe(trace);

		vec_each (line, &lines)
			print_line(stdout, "%s", *line);
		return (struct trace_outcome){ 0 };
	}
	arena_init(run.scratch);

	struct trace_outcome outcome = run_live(&run);

	arena_free(run.scratch);
	return outcome;
}

int trace_refuse(struct session *session)
{
	if (question_intact(&session->question))
		session_report(session);
	return report_error(session, session->question.error);
}
