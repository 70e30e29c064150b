#include "query/compare/changes.h"

#include "query/compare/counterpart.h"
#include "query/sites/symbols.h"
#include "schema/base/text.h"

enum { MOST_LISTED = 6 };

struct changes {
	struct arena *arena;
	string_vec *said;
};

#define say(changes, ...) \
	vec_push((changes).arena, (changes).said, arena_printf((changes).arena, __VA_ARGS__))

static const struct meant_value *value_in(const struct resolution *resolution, const char *text)
{
	vec_each (value, &resolution->values)
		if (text_is(value->text, text))
			return value;
	return NULL;
}

/* A glob's values come and go with its functions, which are told apart from them. */
static void compare_values(struct changes changes, const struct resolution *old,
			   const struct resolution *new)
{
	bool is_glob = new->definition.point.glob;

	vec_each (before, &old->values) {
		const struct meant_value *after = value_in(new, before->text);

		if (!after) {
			if (!is_glob)
				say(changes, "%s is gone", before->text);
			continue;
		}
		if (!text_is(before->type, after->type))
			say(changes, "%s was %s, and is %s now", before->text, before->type,
			    after->type);
		if (before->is_everywhere && !after->is_everywhere)
			say(changes, "%s has no value at some of the sites now", before->text);
		if (before->is_local != after->is_local && !strstr(before->text, "$first"))
			say(changes, "%s was of a %s variable, and is of a %s one now",
			    before->text, before->is_local ? "local" : "global",
			    after->is_local ? "local" : "global");
	}
	vec_each (after, &new->values)
		if (!is_glob && !value_in(old, after->text))
			say(changes, "%s is new", after->text);
}

/* What kinds of code the function has that the point is in, or that it calls. */
struct forms {
	uint32_t inlined;
	const char *clone; /* or NULL */
};

static struct forms forms_of(const struct resolution *resolution)
{
	const struct probe_point *point = &resolution->definition.point;
	struct question *question = resolution->question;
	struct forms forms = { 0 };
	site_vec entries = { 0 };

	vec_each (site, &resolution->sites)
		vec_push(question->arena, &entries, site->call ? site->call->entry : *site);

	/* A return probe has no site in an inlined copy. */
	function_vec functions = { 0 };
	struct entries all = { 0 };

	if (point->kind == POINT_RETURN && functions_find(question, point, &functions))
		function_entries(question, functions.at, &all);
	forms.inlined = all.inlined.count;
	vec_each (site, &entries) {
		const char *symbol = site->module ? address_symbol(site->module, site->at.address,
								   site->function)
							    .symbol
						  : NULL;

		if (site->body && site->scope != 0)
			forms.inlined++;
		else if (symbol && strchr(symbol, '.') && !symbol_is_part(symbol))
			forms.clone = symbol;
	}
	return forms;
}

static void compare_forms(struct changes changes, const struct resolution *old,
			  const struct resolution *new)
{
	const struct site *site = new->sites.at;
	const char *name = site->call ? site->call->callee : site->function;
	struct forms before = forms_of(old), after = forms_of(new);

	if (!before.inlined && after.inlined)
		say(changes, "%s is inlined at %u site%s now%s", name, after.inlined,
		    plural(after.inlined), site->on_return ? ", whose returns are missed" : "");
	if (!before.clone && after.clone)
		say(changes, "%s is cloned now, as %s", name, after.clone);
}

static string_vec names_of(const struct resolution *resolution)
{
	string_vec names = { 0 };

	vec_each (site, &resolution->sites)
		vec_push(resolution->question->arena, &names,
			 site->tracepoint ? site->tracepoint : site->function);
	strings_sort_unique(&names);
	return names;
}

/* Says which of the sorted names `others` lacks. */
static void say_lacking(struct changes changes, const char *what, const string_vec *names,
			const string_vec *others)
{
	string_vec lacking = { 0 };
	uint32_t j = 0;

	vec_each (name, names) {
		while (j < others->count && strcmp(others->at[j], *name) < 0)
			j++;
		if (j == others->count || !text_is(others->at[j], *name))
			vec_push(changes.arena, &lacking, *name);
	}
	if (lacking.count)
		say(changes, "it %s %s", what,
		    strings_join(changes.arena, &lacking, ", ", MOST_LISTED));
}

static uint32_t count_lines(const struct resolution *resolution)
{
	u64_vec lines = { 0 };

	vec_each (site, &resolution->sites)
		vec_push(resolution->question->arena, &lines,
			 (uint64_t)site->file << 32 | site->line);
	u64s_sort_unique(&lines);
	return lines.count;
}

static string_vec texts_of(const struct resolution *resolution)
{
	string_vec texts = { 0 };

	vec_each (site, &resolution->sites) {
		bool is_repeated = site != resolution->sites.at && site[-1].line == site->line;
		const char *code = is_repeated ? NULL : line_code(resolution->question, site);

		if (code)
			vec_push(resolution->question->arena, &texts, code);
	}
	strings_sort_unique(&texts);
	return texts;
}

static void compare_matches(struct changes changes, const struct resolution *old,
			    const struct resolution *new,
			    string_vec (*matches_of)(const struct resolution *resolution))
{
	string_vec before = matches_of(old), after = matches_of(new);

	say_lacking(changes, "no longer matches", &before, &after);
	say_lacking(changes, "now matches", &after, &before);
}

void changes_find(const struct resolution *old, const struct resolution *new, string_vec *said)
{
	struct changes changes = { new->question->arena, said };
	const struct probe_point *point = &new->definition.point;
	uint32_t before = count_lines(old), after = count_lines(new);

	if (point->glob) {
		compare_matches(changes, old, new, names_of);
	} else if (!new->sites.at->tracepoint && !old->sites.at->tracepoint) {
		compare_forms(changes, old, new);
		if (before != after && point->kind == old->definition.point.kind)
			say(changes, "it was on %u line%s of the source, and is on %u now", before,
			    plural(before), after);
	}
	if (point->kind == POINT_PATTERN && old->definition.point.kind == POINT_PATTERN)
		compare_matches(changes, old, new, texts_of);
	compare_values(changes, old, new);
}

void choices_find(const struct resolution *old, const struct resolution *new, string_vec *said)
{
	struct changes changes = { new->question->arena, said };

	vec_each (before, &old->choices)
		vec_each (after, &new->choices)
			if (text_is(before->among, after->among) &&
			    !text_is(before->taken, after->taken))
				say(changes, "%s was %s, and is %s now", before->among,
				    before->taken, after->taken);
}
