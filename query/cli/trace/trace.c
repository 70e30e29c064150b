/* --trace and --watch: prints each hit, or a tally of them. */
#include <sys/ioctl.h>
#include <unistd.h>

#include "query/cli/commands.h"
#include "query/cli/trace/running.h"
#include "query/output/trace/hits.h"
#include "query/output/trace/perfetto.h"
#include "query/output/trace/tallies.h"
#include "query/target/checks.h"

enum { DEFAULT_COLUMNS = 80 };

struct printer {
	const struct options *options;
	const struct kernel *kernel;
	FILE *out;
	struct perfetto perfetto;
	struct tally tally;
	uint64_t due; /* the end of the tally's interval */
};

static unsigned print_hit(void *context, const struct hit *hit, struct arena *scratch)
{
	struct printer *printer = context;
	const struct options *options = printer->options;

	if (options->format == OUTPUT_PERFETTO)
		perfetto_print(printer->out, &printer->perfetto, hit,
			       role_is_of_span(hit->site->event->role) && options->trace.keys.count,
			       scratch);
	else if (options->json)
		hit_print_object(printer->out, hit, scratch);
	else
		hit_print(printer->out, hit);
	return 1;
}

static bool begin_document(void *context, const u64_vec *pids)
{
	(void)pids;
	perfetto_begin(((struct printer *)context)->out);
	return true;
}

static void end_document(void *context, struct summary *summary, struct arena *scratch)
{
	(void)summary, (void)scratch;
	perfetto_end(((struct printer *)context)->out);
}

static bool begin_tally(void *context, const u64_vec *pids)
{
	struct printer *printer = context;

	(void)pids;
	printer->due = printer->options->interval
			       ? kernel_clock(printer->kernel) + printer->options->interval
			       : UINT64_MAX;
	return true;
}

static unsigned count_hit(void *context, const struct hit *hit, struct arena *scratch)
{
	tally_add(&((struct printer *)context)->tally, hit, scratch);
	return 1;
}

static void print_tally(struct printer *printer, struct arena *scratch)
{
	const struct options *options = printer->options;
	struct winsize window = { 0 };
	struct tally_page page = { &printer->tally, tally_collect(&printer->tally, scratch),
				   kernel_clock(printer->kernel), DEFAULT_COLUMNS, scratch };
	uint32_t keys = page.rows.count;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col)
		page.columns = window.ws_col;
	if (options->top && options->top < keys)
		page.rows.count = (uint32_t)options->top;
	if (options->json) {
		tally_print_objects(printer->out, &page);
	} else if (options->format == OUTPUT_FOLDED) {
		tally_print_folded(printer->out, &page);
	} else {
		if (options->interval)
			fprintf(printer->out, "\n" TIME_FORMAT "\n", TIME_PARTS(page.time));
		tally_print(printer->out, &page);
		if (page.rows.count < keys)
			fprintf(printer->out, "(and %u more)\n", keys - page.rows.count);
	}
	tally_reset(&printer->tally);
}

static void print_if_due(void *context, uint64_t time, struct arena *scratch)
{
	struct printer *printer = context;
	uint64_t interval = printer->options->interval;

	if (time < printer->due)
		return;
	printer->due += ((time - printer->due) / interval + 1) * interval;
	print_tally(printer, scratch);
}

static void end_tally(void *context, struct summary *summary, struct arena *scratch)
{
	struct printer *printer = context;

	print_tally(printer, scratch);
	summary->tally = &printer->tally.counts;
	summary->hits = summary->tally->hits;
}

static struct sink sink_for(struct printer *printer)
{
	if (printer->options->trace.tally.wanted)
		return (struct sink){ .context = printer,
				      .begin = begin_tally,
				      .take = count_hit,
				      .pause = print_if_due,
				      .end = end_tally,
				      .takes_all = true };
	if (printer->options->format == OUTPUT_PERFETTO)
		return (struct sink){ .context = printer,
				      .begin = begin_document,
				      .take = print_hit,
				      .end = end_document };
	return (struct sink){ .context = printer, .take = print_hit };
}

bool command_trace(struct session *session)
{
	const struct options *options = session->options;
	struct question *question = &session->question;
	struct printer printer = { .options = options,
				   .kernel = &session->kernel,
				   .out = session->out };
	struct runner runner = session_runner(session);
	struct sink sink = sink_for(&printer);
	event_vec events = { 0 };
	struct trace trace;

	trace_init(&trace, &session->kernel, question, &options->trace);
	DEFER(trace_free, &trace);
	tally_init(&printer.tally, &trace);
	DEFER(tally_free, &printer.tally);

	if (!options->dry_run && !check_vmlinux(&session->kernel, question))
		return false;
	if (!session_define_all(session, &events) ||
	    (options->trace.watch && !trace_define_watch(&trace, &events)))
		return false;
	return session_trace(session, &runner, &trace, &events, &sink);
}
