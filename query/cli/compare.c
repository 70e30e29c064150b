/* --compare: what -D, --batch and --type say of this kernel against old ones. */
#include <unistd.h>

#include "query/cli/commands.h"
#include "query/cli/programs.h"
#include "query/compare/layouts.h"
#include "query/discovery/discovery.h"
#include "query/output/comparisons.h"
#include "schema/base/text.h"

struct old_kernel {
	struct indexes indexes;
	struct question question;
};

struct fleet {
	struct arena arena[1];
	struct old_kernel *kernels;
	uint32_t begun;
	string_vec names;
	struct function_files files;
};

static void fleet_end(struct fleet *fleet)
{
	for (uint32_t i = 0; i < fleet->begun; i++) {
		question_end(&fleet->kernels[i].question);
		indexes_free(&fleet->kernels[i].indexes);
	}
	arena_free(fleet->arena);
}

static bool is_path(const char *given)
{
	return strchr(given, '/') || ends_with(given, ".db") || access(given, F_OK) == 0;
}

/* -s is the source of the new kernel, and a path of -m is its module. */
static bool open_old(struct session *session, struct fleet *fleet, const char *const *given)
{
	struct old_kernel *old = &fleet->kernels[fleet->begun++];
	struct question_options options = session->options->question;
	struct discovery discovery = { .kernel = &session->kernel,
				       .fetcher = { program_fetch, session->options } };

	options.source_dir = NULL;
	if (options.module)
		options.module = module_name(fleet->arena, options.module);
	if (is_path(*given))
		vec_push(fleet->arena, &discovery.paths, *given);
	else
		discovery.release = *given;
	indexes_init(&old->indexes);
	question_begin(&old->question, &old->indexes, &options);

	bool ok = indexes_discover(&old->indexes, &discovery, &old->question) &&
		  question_has_index(&old->question);

	vec_each (warning, &old->question.diagnostics.warnings)
		question_warn(&session->question, "%s", *warning);
	vec_push(fleet->arena, &fleet->names, *given);
	return ok || fail(session->question.error, old->question.error->code, "--compare: %s",
			  old->question.error->message);
}

static bool compare_subject(struct session *session, void *context)
{
	struct question *question = &session->question;
	struct fleet *fleet = context;
	const char *text = text_trimmed(question->arena, session->subject->text);
	struct comparison *all = arena_array(question->arena, struct comparison, fleet->begun);

	for (uint32_t i = 0; i < fleet->begun; i++) {
		struct question *old = &fleet->kernels[i].question;
		struct kernel_pair kernels = { old, question, &fleet->files };

		question_clear(old);
		indexes_trim(old->indexes);
		if (!(session->options->command == COMMAND_TYPE
			      ? layout_compare
			      : definition_compare)(&kernels, text, &all[i]))
			return false;
		if (!question_intact(old))
			return fail(question->error, old->error->code, "%s", old->error->message);
		if (all[i].verdict != VERDICT_SAME && !session->status)
			session->status = STATUS_FAILED;
		if (session->options->json)
			print_comparison_object(session->out, text, fleet->names.at[i], &all[i]);
	}
	if (!session->options->json)
		print_comparisons(session->out, text, &fleet->names, all);
	return true;
}

bool command_compare(struct session *session)
{
	const struct options *options = session->options;
	struct fleet fleet = { 0 };

	arena_init(fleet.arena);
	DEFER(fleet_end, &fleet);
	fleet.kernels = arena_array(fleet.arena, struct old_kernel, options->compared.count);
	vec_each (given, &options->compared)
		if (!open_old(session, &fleet, given))
			return false;
	if (!options->json)
		print_comparison_heads(session->out, &fleet.names);
	if (!session_conclude(session, true))
		return false;
	vec_each (subject, &options->subjects) {
		session->subject = subject;
		if (options->command == COMMAND_BATCH
			    ? !session_answer_lines(session, subject->text, compare_subject, &fleet)
			    : !compare_subject(session, &fleet))
			return false;
	}
	session->subject = NULL;
	return true;
}
