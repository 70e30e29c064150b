/* --trace: adds the probes, prints their hits, and takes everything away again. */
#include <errno.h>
#include <inttypes.h>

#include "query/commands/commands.h"
#include "query/output/json.h"
#include "query/trace/child.h"
#include "query/trace/drain.h"
#include "schema/base/text.h"

/* Records wait this long, since another CPU may still be writing an earlier one. */
enum { SETTLING_NANOSECONDS = 2000000 };

/* After a round with few records, the next waits. */
enum { IDLE_MILLISECONDS = 20, BUSY_RECORDS = 1024 };

struct trace {
	struct session *session;
	const struct trace_options *options;
	watch_vec watches;
	struct recorder recorder;
	struct symbols symbols;
	struct console console;
	struct child child;
	struct drain drain;
	bool cut_short; /* we have told the program to end */
};

static bool plan(struct trace *trace)
{
	struct session *session = trace->session;
	struct query *query = &session->query;
	bool live = !session->options->dry_run, needs_layout = trace->options->stack;
	event_vec events = { 0 };

	if ((live && !session_matches_kernel(session)) || !session_resolve_all(session, &events) ||
	    !events_claim_names(session, NULL, &events) ||
	    !watches_plan(query, &events, trace->options->where, &trace->watches) ||
	    (live && !session_matches_modules(session)))
		return false;

	const char *silent = live ? events_why_silent(session, &events) : NULL;

	if (silent)
		return fail(query->error, ERROR_KERNEL, "%s", silent);
	watches_set_max_active(&trace->watches, (uint32_t)trace->options->max_active,
			       kernel_threads(&session->kernel, query->arena));
	recorder_name(&trace->recorder);
	vec_each (watch, &trace->watches)
		needs_layout |= watch->capture.needs_layout;
	if (live && needs_layout && !symbols_load(&trace->symbols))
		query_warn(query, "addresses are not named, and those of symbols show as ?: %s",
			   query->error->message);
	return true;
}

static void print_plan(struct trace *trace)
{
	vec_each (watch, &trace->watches) {
		print_line(stdout, "%s",
			   watch_line(trace->session->query.arena, watch, trace->recorder.name));
		if (watch->filter)
			print_line(stdout, "# filter: %s", watch->filter);
	}
}

static bool subjects_ended(struct trace *trace)
{
	if (trace->options->command)
		return child_ended(&trace->child);
	vec_each (pid, &trace->options->pids) {
		const char *path =
			arena_printf(trace->drain.scratch, "/proc/%" PRIu64 "/status", *pid);
		const char *status =
			kernel_read(&trace->session->kernel, path, trace->drain.scratch);

		if (status && !(strstr(status, "\nState:\tZ") && strstr(status, "\nThreads:\t1\n")))
			return false;
	}
	return trace->options->pids.count;
}

/* The kernel is relieved at once, however long the hits then take to print. */
static void stop(void *context)
{
	struct trace *trace = context;

	recorder_stop(&trace->recorder);
	if (trace->cut_short || trace->console.interrupt || !trace->child.running ||
	    child_ended(&trace->child))
		return;
	trace->cut_short = true;
	kill(trace->child.pid, SIGTERM);
}

static void watch_hits(struct trace *trace)
{
	struct query *query = &trace->session->query;
	struct reader *reader = &trace->recorder.reader;
	struct drain *drain = &trace->drain;
	uint64_t end = trace->options->nanoseconds ? reader_clock() + trace->options->nanoseconds
						   : UINT64_MAX;
	bool ended = false, warned = false;

	if (trace->options->nanoseconds)
		console_set_alarm(&trace->console, trace->options->nanoseconds, stop, trace);
	while (!ended) {
		void *mark = arena_mark(drain->scratch);
		uint64_t time = reader_clock(), settled = time - SETTLING_NANOSECONDS;
		bool busy = drain_until(drain, settled < end ? settled : end) >= BUSY_RECORDS;

		if (reader->overrun && !warned)
			query_warn(query, "hits are being lost; the count comes at the end");
		warned = reader->overrun;
		ended = time >= end || drain->hits == drain->limit || reader->failure ||
			!query_intact(query);
		if (query_intact(query))
			session_report(trace->session);
		fflush(stdout);
		console_wait(&trace->console, busy || ended ? 0 : IDLE_MILLISECONDS);
		ended |=
			trace->console.interrupt || trace->console.failure || subjects_ended(trace);
		arena_rewind(drain->scratch, mark);
	}
	stop(trace);
	drain_until(drain, end);
}

/* A string can make a record too large for the kernel, which then drops it without counting. */
static uint64_t count_dropped(const struct trace *trace)
{
	uint64_t dropped = 0;

	vec_each (watch, &trace->watches)
		if (watch->counts_only && watch->hits > watch[-1].hits)
			dropped += watch->hits - watch[-1].hits;
	return dropped;
}

/* Losses are told even with -q. */
static bool summarise(struct trace *trace)
{
	const struct options *options = trace->session->options;
	bool all_read = trace->drain.hits < trace->drain.limit && !trace->console.failure;
	uint64_t hits = trace->drain.hits;
	struct losses losses;

	if (!recorder_losses(&trace->recorder, &losses))
		return false;

	session_report(trace->session);

	uint64_t dropped = all_read && !losses.lost ? count_dropped(trace) : 0;

	if (options->json) {
		json_object *object = json_begin("summary");

		json_put_number(object, "hits", hits);
		json_put_number(object, "lost", losses.lost + dropped);
		json_put_number(object, "missed", losses.missed);
		json_print(trace->console.out, object);
		console_flush(&trace->console);
	}
	if (!options->quiet || losses.lost || dropped || losses.missed)
		print_line(stderr,
			   "probedex: %" PRIu64 " hit%s, %" PRIu64 " lost%s, %" PRIu64 " missed%s",
			   hits, plural(hits), losses.lost + dropped,
			   losses.lost ? " (the buffer was full; use --where or --buffer)"
			   : dropped   ? " (a string was too long; leave out :string)"
				       : "",
			   losses.missed,
			   losses.missed ? " (hit within another probe, or too many returns were "
					   "pending; this counts the calls of all tasks, traced or "
					   "not; see --max-active)"
					 : "");
	return true;
}

static bool record(struct trace *trace)
{
	struct session *session = trace->session;
	struct query *query = &session->query;
	const struct trace_options *options = trace->options;
	struct recorder_options settings = { options->pids, options->buffer_kb, options->stack };

	if (options->command) {
		if (!child_start(&trace->child, options->command, &trace->console.before,
				 query->error))
			return false;
		vec_push(query->arena, &settings.pids, (uint64_t)trace->child.pid);
	}
	if (!recorder_open(&trace->recorder, &settings))
		return false;
	session_report(session);
	fflush(stdout);
	console_wait(&trace->console, 0);
	if (options->command && !trace->console.interrupt &&
	    !child_release(&trace->child, *options->command, query->error))
		return false;
	if (!options->command && !session->options->quiet)
		print_line(stderr, "probedex: tracing; Ctrl-C ends it");
	watch_hits(trace);
	if (!query_intact(query) || !summarise(trace))
		return false;
	if ((errno = trace->recorder.reader.failure))
		return fail(query->error, ERROR_KERNEL, "cannot read the trace buffer: %m");
	errno = trace->console.failure;
	return !errno || errno == EPIPE ||
	       fail(query->error, ERROR_OUTPUT, "the last hits were not printed: %s",
		    errno == ETIMEDOUT ? "nothing reads the output" : strerror(errno));
}

/* A program that is still running gets the signal that ended the trace. */
static int run(struct trace *trace)
{
	struct session *session = trace->session;
	const struct console *console = &trace->console;
	bool ok = console_open(&trace->console, session->query.error) && record(trace);
	int status = ok ? 0 : report_error(session, session->query.error);
	struct error error;

	if (!recorder_close(&trace->recorder, &error))
		status = report_error(session, &error);
	console_close(&trace->console);

	child_finish(&trace->child, console->from_terminal ? 0 : console->interrupt);
	if (trace->child.released && !trace->child.running)
		return trace->child.status;
	return status || !trace->child.released ||
			       (trace->cut_short && trace->child.status == 128 + SIGTERM)
		       ? status
		       : trace->child.status;
}

int command_trace(struct session *session)
{
	struct query *query = &session->query;
	const struct trace_options *options = &session->options->trace;
	CLEANUP(arena_free) struct arena scratch;
	struct trace trace = {
		.session = session,
		.options = options,
		.recorder = { .query = query,
			      .kernel = &session->kernel,
			      .watches = &trace.watches },
		.symbols = { .query = query, .kernel = &session->kernel },
		.drain = { &trace.recorder, &trace.symbols, &trace.console, &scratch,
			   session->options->json, options->count ? options->count : UINT64_MAX,
			   0 },
	};
	int status = 0;

	arena_init(&scratch);

	bool ok = plan(&trace);

	if (query_intact(query))
		session_report(session);
	if (!query_intact(query) || !ok)
		status = report_error(session, query->error);
	else if (session->options->dry_run)
		print_plan(&trace);
	else
		status = run(&trace);
	symbols_free(&trace.symbols);
	return status;
}
