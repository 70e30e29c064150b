/* --trace and --watch: prints each hit, or a tally of them. */
#include <inttypes.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "query/cli/commands.h"
#include "query/cli/trace_run.h"
#include "query/kernel/checks.h"
#include "query/output/perfetto.h"
#include "query/output/tallies.h"

enum { DEFAULT_COLUMNS = 80, NANOSECONDS = 1000000000 };

struct printer {
	const struct options *options;
	const struct kernel *kernel;
	struct perfetto perfetto;
	struct tally tally;
	uint64_t due; /* the end of the tally's interval */
};

static unsigned print_hit(void *context, FILE *out, const struct hit *hit, struct arena *scratch)
{
	struct printer *printer = context;
	const struct options *options = printer->options;

	if (options->layout == LAYOUT_PERFETTO)
		perfetto_print(out, &printer->perfetto, hit,
			       hit->site->event->span && options->trace.keys.count, scratch);
	else if (options->json)
		hit_print_object(out, hit, scratch);
	else
		hit_print(out, hit);
	return 1;
}

static void begin_document(void *context, FILE *out)
{
	(void)context;
	perfetto_begin(out);
}

static void end_document(void *context, FILE *out, struct summary *summary, struct arena *scratch)
{
	(void)context, (void)summary, (void)scratch;
	perfetto_end(out);
}

static void begin_tally(void *context, FILE *out)
{
	struct printer *printer = context;

	(void)out;
	printer->due = printer->options->interval
			       ? kernel_clock(printer->kernel) + printer->options->interval
			       : UINT64_MAX;
}

static unsigned count_hit(void *context, FILE *out, const struct hit *hit, struct arena *scratch)
{
	(void)out;
	tally_add(&((struct printer *)context)->tally, hit, scratch);
	return 1;
}

static void print_tally(struct printer *printer, FILE *out, struct arena *scratch)
{
	const struct options *options = printer->options;
	struct winsize window = { 0 };
	struct tally_page page = { &printer->tally, tally_collect(&printer->tally, scratch),
				   kernel_clock(printer->kernel), 0, scratch };
	uint32_t keys = page.rows.count;

	page.columns = ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col
			       ? window.ws_col
			       : DEFAULT_COLUMNS;
	if (options->top && options->top < keys)
		page.rows.count = (uint32_t)options->top;
	if (options->json) {
		tally_print_objects(out, &page);
	} else if (options->layout == LAYOUT_FOLDED) {
		tally_print_folded(out, &page);
	} else {
		if (options->interval)
			fprintf(out, "\n%" PRIu64 ".%06" PRIu64 "\n", page.time / NANOSECONDS,
				page.time % NANOSECONDS / 1000);
		tally_print(out, &page);
		if (page.rows.count < keys)
			fprintf(out, "(and %u more)\n", keys - page.rows.count);
	}
	tally_reset(&printer->tally);
}

static void print_if_due(void *context, FILE *out, uint64_t time, struct arena *scratch)
{
	struct printer *printer = context;
	uint64_t interval = printer->options->interval;

	if (time < printer->due)
		return;
	printer->due += ((time - printer->due) / interval + 1) * interval;
	print_tally(printer, out, scratch);
}

static void end_tally(void *context, FILE *out, struct summary *summary, struct arena *scratch)
{
	struct printer *printer = context;

	print_tally(printer, out, scratch);
	summary->tally = &printer->tally.counts;
	summary->hits = summary->tally->hits;
}

static struct sink sink_for(struct printer *printer)
{
	if (printer->options->trace.tally.wanted)
		return (struct sink){ printer,	 begin_tally, count_hit, print_if_due,
				      end_tally, false,	      true };
	if (printer->options->layout == LAYOUT_PERFETTO)
		return (struct sink){ printer,	    begin_document, print_hit, NULL,
				      end_document, false,	    false };
	return (struct sink){ .context = printer, .take = print_hit };
}

const bool links_tracing = true;

int command_trace(struct session *session)
{
	struct question *question = &session->question;
	struct printer printer = { .options = session->options, .kernel = &session->kernel };
	struct sink sink = sink_for(&printer);
	CLEANUP(trace_free) struct trace trace;
	event_vec events = { 0 };

	trace_init(&trace, &session->kernel, question, &session->options->trace);
	if ((trace.options.watch && !question_has_index(question)) ||
	    !(session->options->dry_run || check_vmlinux(&session->kernel, question)) ||
	    !session_define_all(session, &events) ||
	    (trace.options.watch && !trace_define_watch(&trace, &events)) ||
	    !trace_prepare(session, &trace, &events))
		return trace_refuse(session);
	tally_init(&printer.tally, &trace);

	int status = trace_run(session, &trace, &session->options->extent, &sink).status;

	tally_free(&printer.tally);
	return status;
}
