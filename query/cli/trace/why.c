/* --why: prints what the search for an error's origin finds. */
#include <inttypes.h>

#include "query/cli/commands.h"
#include "query/cli/trace/running.h"
#include "query/explain/search.h"
#include "query/output/trace/answers.h"
#include "schema/base/text.h"

static const char *how_to_look_again(const struct options *options, struct arena *arena)
{
	if (!options->extent.command)
		return "let the process fail the same way up to three times";
	if (!options->reruns)
		return "add --rerun, which runs the program again";
	return arena_printf(arena, "allow more runs of the program, as with --rerun=%" PRIu64,
			    options->reruns + 4);
}

bool command_why(struct session *session)
{
	const struct options *options = session->options;
	struct question *question = &session->question;
	struct runner runner = session_runner(session);
	struct search search = { .question = question,
				 .kernel = &session->kernel,
				 .runner = &runner,
				 .options = &options->trace,
				 .extent = options->extent,
				 .from = options->subjects.count ? options->subjects.at->text
								 : NULL,
				 .reruns = options->reruns,
				 .error = options->error };
	DEFER(search_free, &search);

	if (!session_take_outcome(session, search_run(&search), &search.outcome))
		return false;
	if (options->json)
		answer_print_objects(session->out, &search.answer, question->arena);
	else
		answer_print(session->out, &search.answer, options->verbose, question->arena);
	if (search.rest != SEARCH_COMPLETE && !options->json)
		print_line(session->out, "  %s, %s.",
			   search.rest == SEARCH_WOULD_FOLLOW_ERROR
				   ? "To follow the error further"
				   : "To see the lines that ran, and their values",
			   how_to_look_again(options, question->arena));
	if (!search.answer.failure)
		question_warn(question, "%s was seen",
			      options->error ? "no such failure" : "no failure to explain");
	return true;
}
