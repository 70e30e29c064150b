/* --complete: names for a shell to offer. */
#include "query/cli/commands.h"
#include "query/sites/tracepoints.h"
#include "query/values/macros.h"
#include "schema/base/text.h"

/* A shell gains nothing from more, and the user would wait for them. */
enum { MOST_OFFERED = 5000 };

static bool complete_macros(struct session *session, const char *prefix)
{
	macro_constant_vec constants;

	if (!macro_constants(&session->question, prefix, &constants))
		return false;
	for (uint32_t i = 0; i < constants.count && i < MOST_OFFERED; i++)
		print_line(session->out, "%s", constants.at[i].name);
	return true;
}

static void add_tracepoints(struct question *question, char *prefix, string_vec *names)
{
	const char *system = strsep(&prefix, ":");
	site_vec sites = { 0 };

	tracepoints_find(question, prefix ? system : arena_join(question->arena, system, "*"),
			 arena_join(question->arena, prefix ? prefix : "", "*"), &sites);
	vec_each (site, &sites)
		vec_push(question->arena, names, site->tracepoint);
}

static bool is_offered(struct question *question, const struct name_walk *walk, uint32_t kinds)
{
	if (!(walk->at.kinds & kinds) ||
	    walk->at.text[strspn(walk->at.text, IDENTIFIER_CHARACTERS)])
		return false;
	if (!store_replacements(walk->store)->count)
		return true;

	struct name name = store_walk_name(walk, question->arena);

	for (enum name_kind kind = 0; kind < NAME_KINDS; kind++)
		if (kinds & 1U << kind && name.refs[kind].count)
			return true;
	return false;
}

bool command_complete(struct session *session)
{
	struct question *question = &session->question;
	char *prefix = arena_strdup(question->arena, session->options->subjects.at->text);
	const char *what = strsep(&prefix, "=");
	uint32_t kinds = text_is(what, "function") ? 1U << NAMED_BODY | 1U << NAMED_CODE
			 : text_is(what, "module") ? 1U << NAMED_OBJECT
			 : text_is(what, "type")   ? 1U << NAMED_TYPE
						   : 0;
	string_vec names = { 0 };

	if (text_is(what, "macro") && prefix && !session->options->json)
		return complete_macros(session, prefix);
	if ((!kinds && !text_is(what, "tracepoint")) || !prefix || session->options->json)
		return fail(question->error, ERROR_USAGE,
			    "--complete takes function=PREFIX, module=PREFIX, type=PREFIX, "
			    "macro=PREFIX or tracepoint=PREFIX, and no --json");
	if (!question_has_index(question))
		return false;
	if (!kinds)
		add_tracepoints(question, prefix, &names);
	vec_each (store, &question->indexes->stores)
		for (struct name_walk walk = { .store = *store, .prefix = prefix };
		     kinds && names.count < MOST_OFFERED && store_walk_next(&walk);)
			if (is_offered(question, &walk, kinds))
				vec_push(question->arena, &names,
					 arena_strdup(question->arena, walk.at.text));
	strings_sort_unique(&names);
	vec_each (name, &names)
		print_line(session->out, "%s", *name);
	return true;
}
