/* --complete: names for a shell's completion. */
#include "query/cli/commands.h"
#include "query/cli/option_values.h"
#include "query/scope/macros.h"
#include "query/sites/tracepoints.h"
#include "schema/base/text.h"

/* A shell gains nothing from more, and the user would wait for them. */
enum { MOST_CANDIDATES = 5000 };

static bool complete_macros(struct session *session, const char *prefix)
{
	macro_constant_vec constants;

	if (!macro_constants(&session->question, prefix, &constants))
		return false;
	for (uint32_t i = 0; i < constants.count && i < MOST_CANDIDATES; i++)
		print_line(session->out, "%s", constants.at[i].name);
	return true;
}

static void print_sorted(struct session *session, string_vec *names)
{
	strings_sort_unique(names);
	vec_each (name, names)
		print_line(session->out, "%s", *name);
}

static bool complete_tracepoints(struct session *session, char *prefix)
{
	struct question *question = &session->question;
	const char *system = strsep(&prefix, ":");
	string_vec names = { 0 };
	site_vec sites = { 0 };

	if (!question_has_index(question))
		return false;
	tracepoints_find(question, prefix ? system : arena_join(question->arena, system, "*"),
			 arena_join(question->arena, prefix ? prefix : "", "*"), &sites);
	vec_each (site, &sites)
		vec_push(question->arena, &names, site->tracepoint);
	print_sorted(session, &names);
	return true;
}

static bool is_candidate(struct question *question, const struct name_walk *walk, uint32_t kinds)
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

static bool complete_names(struct session *session, const char *prefix, uint32_t kinds)
{
	struct question *question = &session->question;
	string_vec names = { 0 };

	if (!question_has_index(question))
		return false;
	vec_each (store, &question->indexes->stores)
		for (struct name_walk walk = { .store = *store, .prefix = prefix };
		     names.count < MOST_CANDIDATES && store_walk_next(&walk);)
			if (is_candidate(question, &walk, kinds))
				vec_push(question->arena, &names,
					 arena_strdup(question->arena, walk.at.text));
	print_sorted(session, &names);
	return true;
}

static bool complete_options(struct session *session, const char *prefix)
{
	string_vec names = { 0 };

	each_option (row) {
		if (!row->name || !row->help)
			continue;

		const char *name = arena_join(session->question.arena, "--", row->name);

		if (starts_with(name, prefix))
			vec_push(session->question.arena, &names, name);
	}
	print_sorted(session, &names);
	return true;
}

/* Finds an option by its name or its letter, after any dashes, or gives NULL. */
static const struct option_row *option_named(const char *word)
{
	const char *name = word + strspn(word, "-");

	each_option (row)
		if (row->name &&
		    (text_is(row->name, name) || (*name && *name == row->letter && !name[1])))
			return row;
	return NULL;
}

/* Prints what --help calls the option's value, and then any choices that it has. */
static bool complete_values(struct session *session, const char *option)
{
	const struct option_row *row = *option == '-' ? option_named(option) : NULL;

	if (!row || !row->value)
		return true;

	string_vec choices = option_choices(row, session->question.arena);

	print_line(session->out, "%s", row->value);
	print_sorted(session, &choices);
	return true;
}

bool command_complete(struct session *session)
{
	char *prefix = arena_strdup(session->question.arena, session->options->subjects.at->text);
	const char *kind = strsep(&prefix, "=");

	if (!prefix || session->options->json)
		kind = "";
	if (text_is(kind, "function"))
		return complete_names(session, prefix, 1U << NAMED_BODY | 1U << NAMED_CODE);
	if (text_is(kind, "module"))
		return complete_names(session, prefix, 1U << NAMED_OBJECT);
	if (text_is(kind, "type"))
		return complete_names(session, prefix, 1U << NAMED_TYPE);
	if (text_is(kind, "macro"))
		return complete_macros(session, prefix);
	if (text_is(kind, "tracepoint"))
		return complete_tracepoints(session, prefix);
	if (text_is(kind, "option"))
		return complete_options(session, prefix);
	if (text_is(kind, "value"))
		return complete_values(session, prefix);
	return fail(
		session->question.error, ERROR_USAGE,
		"--complete takes function=PREFIX, module=PREFIX, type=PREFIX, macro=PREFIX, tracepoint=PREFIX, option=PREFIX or value=OPTION, and no --json");
}
