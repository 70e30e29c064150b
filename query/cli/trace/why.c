/* --why: prints what the search for an error's origin finds. */
#include <inttypes.h>

#include "query/cli/commands.h"
#include "query/cli/trace/running.h"
#include "query/explain/search.h"
#include "query/output/trace/trails.h"
#include "query/term/errnos.h"
#include "schema/base/text.h"

struct printer {
	bool json;
	FILE *out;
	struct memory_stream decision; /* the latest */
};

static void print_system_call(void *context, const char *symbol, int error, struct arena *scratch)
{
	const struct printer *printer = context;

	if (!printer->json)
		print_line(printer->out, "%s failed with %s", symbol, error_text(error, scratch));
}

static void print_trails(void *context, const struct trails *trails, struct arena *scratch)
{
	const struct printer *printer = context;

	(printer->json ? trails_print_objects : trails_print)(printer->out, trails, scratch);
}

static void hold_decision(void *context, const struct stepped_call *call, int error,
			  struct arena *scratch)
{
	struct printer *printer = context;

	memory_stream_take(&printer->decision);
	(printer->json ? decision_print_object : decision_print)(printer->decision.out, call, error,
								 scratch);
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

bool command_why(struct session *session)
{
	const struct options *options = session->options;
	struct question *question = &session->question;
	struct printer printer = { .json = options->json, .out = session->out };
	struct runner runner = session_runner(session);
	struct search search = {
		.question = question,
		.kernel = &session->kernel,
		.runner = &runner,
		.options = &options->trace,
		.extent = options->extent,
		.from = options->subjects.count ? options->subjects.at->text : NULL,
		.reruns = options->reruns,
		.findings = { print_system_call, print_trails, hold_decision, &printer },
		.error = options->error
	};

	memory_stream_open(&printer.decision);
	DEFER(memory_stream_close, &printer.decision);

	if (!session_take_outcome(session, search_run(&search), &search.outcome))
		return false;

	struct bytes decision = memory_stream_take(&printer.decision);

	fwrite(decision.at, 1, decision.size, session->out);
	if (search.rest != SEARCH_COMPLETE && !options->quiet && !options->json)
		print_line(stderr, "probedex: %s, %s",
			   search.rest == SEARCH_WOULD_FOLLOW_ERROR ? "to follow the error further"
								    : "for the line that decided",
			   how_to_look_again(options, question->arena));
	if (!search.error)
		question_warn(question, "%s was seen",
			      options->error ? "no such failure" : "no failure to explain");
	return true;
}
