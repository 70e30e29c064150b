#include "query/trace/run.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "query/trace/console.h"

/* Records wait this long, since another CPU may still be writing an earlier one. */
enum { SETTLING_NANOSECONDS = 2000000 };

/* After a round with few hits, the next waits. */
enum { IDLE_MILLISECONDS = 20, BUSY_HITS = 1024 };

enum { FLUSH_EVERY = 256 };

struct run {
	struct runner *runner;
	const struct trace_extent *extent;
	struct trace *trace;
	const struct sink *sink;
	struct console console;
	struct child child;
	struct arena scratch[1];
	uint64_t hits, most_hits;
	bool cut_short;	  /* probedex has told the program to end */
	int exec_failure; /* the errno for which the program could not be run, or 0 */
	bool ok;
};

static bool subjects_ended(struct run *run)
{
	if (run->extent->command)
		return child_ended(&run->child);

	void *mark = arena_mark(run->scratch);
	bool ended = run->extent->pids.count;

	vec_each (pid, &run->extent->pids)
		ended = ended && !kernel_has_process(run->trace->kernel, *pid, run->scratch);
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

		run->hits += run->sink->take(run->sink->context, &hit, run->scratch);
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
		run->sink->pause(run->sink->context, time, run->scratch);
	arena_rewind(run->scratch, mark);
	console_flush(&run->console);
}

static void take_until_end(struct run *run)
{
	struct question *question = run->trace->question;
	uint64_t duration = run->extent->nanoseconds,
		 end = duration ? kernel_clock(run->trace->kernel) + duration : UINT64_MAX;
	bool ended = false, warned = false;

	if (duration)
		console_set_alarm(&run->console, duration, stop, run);
	while (!ended) {
		uint64_t time = kernel_clock(run->trace->kernel),
			 settled = time - SETTLING_NANOSECONDS;
		bool busy = take_hits(run, settled < end ? settled : end) >= BUSY_HITS;

		if (trace_is_losing(run->trace) && !warned)
			question_warn(question, "hits are being lost; the count comes at the end");
		warned = trace_is_losing(run->trace);
		ended = time >= end || run->hits >= run->most_hits || !trace_ok(run->trace);
		if (!ended)
			pause_sink(run, settled);
		if (question_intact(question))
			run->runner->tell_warnings(run->runner->context);
		console_wait(&run->console, busy || ended ? 0 : IDLE_MILLISECONDS);
		ended |= run->console.interrupt || run->console.failure || subjects_ended(run);
	}
	stop(run);

	/* A program that was running on another CPU has this long to finish. */
	if (run->sink->takes_all)
		usleep(SETTLING_NANOSECONDS / 1000);
	take_hits(run, run->sink->takes_all ? UINT64_MAX : end);
}

static bool take_unpaired(struct run *run)
{
	/* A program that was running on another CPU has this long to finish. */
	usleep(SETTLING_NANOSECONDS / 1000);
	if (!trace_turn_to_unpaired(run->trace))
		return false;
	take_hits(run, UINT64_MAX);
	return true;
}

/* This comes after all hits have been taken. */
static bool summarise(struct run *run)
{
	struct runner *runner = run->runner;
	struct summary summary = { .hits = run->hits, .unit = "hit" };
	bool all_read = run->hits < run->most_hits && !run->console.failure;

	if (!trace_losses(run->trace, all_read, &summary.losses))
		return false;
	if (run->sink->end)
		run->sink->end(run->sink->context, &summary, run->scratch);
	console_flush(&run->console);
	runner->tell_warnings(runner->context);
	runner->tell_summary(runner->context, &summary);
	console_flush(&run->console);
	return true;
}

/* The traced program has been forked by now, and keeps the old standard output. */
static bool redirect(struct run *run, const char *path)
{
	int *original = &run->runner->original_output;
	int file =
		open(path, O_WRONLY | O_CREAT | O_CLOEXEC | (*original ? O_APPEND : O_TRUNC), 0666);

	if (file < 0)
		return fail(run->trace->question->error, ERROR_OUTPUT, "cannot write %s: %m", path);
	fflush(stdout);
	if (!*original)
		*original = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	dup2(file, STDOUT_FILENO);
	close(file);
	console_look(&run->console);
	return true;
}

/* Forks the program, which waits until the probes are armed. */
static bool start(struct run *run)
{
	struct runner *runner = run->runner;
	struct question *question = run->trace->question;
	char *const *command = run->extent->command;
	u64_vec pids = run->extent->pids;

	fflush(stdout);
	if (runner->original_output)
		dup2(runner->original_output, STDOUT_FILENO);
	if (!trace_open(run->trace))
		return false;
	if (command) {
		const char *path = run->extent->finds_first
					   ? program_in_path(*command, question->arena)
					   : *command;

		if (!child_start(&run->child, path, command, &run->console.before,
				 &runner->inheritance, question->error))
			return false;
		vec_push(question->arena, &pids, (uint64_t)run->child.pid);
	}
	if (!trace_start(run->trace, &pids) ||
	    (runner->output_path && !redirect(run, runner->output_path)))
		return false;
	if (run->sink->begin && !run->sink->begin(run->sink->context, &pids))
		return false;
	runner->tell_start(runner->context);
	console_wait(&run->console, 0);
	if (command && !run->console.interrupt)
		child_release(&run->child, run->trace->engine->selected);
	return true;
}

static bool record(struct run *run)
{
	struct question *question = run->trace->question;

	if (!start(run))
		return false;
	take_until_end(run);
	run->exec_failure = child_failure(&run->child);
	if (run->exec_failure)
		return fail(question->error, ERROR_INPUT, "cannot run %s: %s",
			    *run->extent->command, strerror(run->exec_failure));
	if (run->trace->options.unpaired && !take_unpaired(run))
		return false;
	if (!question_intact(question) || !summarise(run) || !trace_ok(run->trace) ||
	    !trace_check_unchanged(run->trace))
		return false;

	int cause = run->console.failure;

	/* A reader such as head may close the pipe when it has had enough. */
	if (!cause || cause == EPIPE)
		return true;
	return fail(question->error, ERROR_OUTPUT, "the last hits were not printed: %s",
		    cause == ETIMEDOUT ? "nothing reads the output" : strerror(cause));
}

/* A program that is still running gets the signal that ended the trace. */
static void finish(struct run *run)
{
	struct error *error = run->trace->question->error, own;

	if (!trace_close(run->trace, &own)) {
		if (run->ok)
			*error = own;
		else
			error_set(error, own.code, "%s; and %s", error->message, own.message);
		run->ok = false;
	}
	console_close(&run->console);
	child_finish(&run->child, run->console.from_terminal ? 0 : run->console.interrupt);
	arena_free(run->scratch);
}

static void run_to_end(struct run *run)
{
	struct error *error = run->trace->question->error;

	arena_init(run->scratch);
	run->ok = console_open(&run->console, run->runner->output, error);
	DEFER(finish, run);

	run->ok = run->ok && record(run);
}

static enum program_end program_end_of(const struct run *run)
{
	int status = run->child.status;

	if (!run->extent->command)
		return PROGRAM_NONE;
	if (!run->child.released)
		return PROGRAM_NEVER_BEGAN;
	if (run->exec_failure)
		return run->exec_failure == ENOENT ? PROGRAM_NOT_FOUND : PROGRAM_NOT_EXECUTABLE;

	/* A shell that catches the signal ends with this status. */
	bool terminated = WIFSIGNALED(status) ? WTERMSIG(status) == SIGTERM
					      : WEXITSTATUS(status) == 128 + SIGTERM;

	if (run->cut_short && terminated)
		return PROGRAM_CUT_SHORT;
	return PROGRAM_ENDED;
}

bool trace_run(struct runner *runner, struct trace *trace, const struct trace_extent *extent,
	       const struct sink *sink, struct run_outcome *outcome)
{
	struct run run = { .runner = runner,
			   .extent = extent,
			   .trace = trace,
			   .sink = sink,
			   .most_hits = extent->count ? extent->count : UINT64_MAX };

	runner->tell_warnings(runner->context);
	run_to_end(&run);
	*outcome = (struct run_outcome){ run.console.interrupt, program_end_of(&run),
					 run.child.status };
	return run.ok;
}
