#include "indexer/source/branches.h"

#include "schema/base/text.h"

static const char *after_hash(const struct c_line *line)
{
	const char *text = strchr(line->code, '#') + 1;

	return text + strspn(text, BLANKS);
}

enum directive directive_of(const struct c_line *line)
{
	static const struct {
		const char *word;
		enum directive directive;
	} known[] = {
		{ "if", DIRECTIVE_IF },		  { "ifdef", DIRECTIVE_IF },
		{ "ifndef", DIRECTIVE_IF },	  { "else", DIRECTIVE_ELSE },
		{ "elif", DIRECTIVE_ELSE },	  { "elifdef", DIRECTIVE_ELSE },
		{ "elifndef", DIRECTIVE_ELSE },	  { "endif", DIRECTIVE_ENDIF },
		{ "include", DIRECTIVE_INCLUDE },
	};

	if (line->kind != C_LINE_DIRECTIVE)
		return DIRECTIVE_NONE;
	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (c_starts_with_word(after_hash(line), known[i].word))
			return known[i].directive;
	return DIRECTIVE_OTHER;
}

conditional_vec conditionals_find(const struct version *version)
{
	struct arena *arena = version->arena;
	uint32_t count = version->lines->count;
	conditional_vec open = { 0 }, closed = { 0 };

	for (uint32_t i = 0; i < count; i++) {
		enum directive directive = directive_of(&version->scanned[i]);

		if (directive == DIRECTIVE_IF)
			vec_push(arena, &open, (conditional){ 0 });
		else if (!open.count ||
			 (directive != DIRECTIVE_ELSE && directive != DIRECTIVE_ENDIF))
			continue;
		vec_push(arena, vec_last(&open), i);
		if (directive == DIRECTIVE_ENDIF)
			vec_push(arena, &closed, open.at[--open.count]);
	}
	while (open.count) {
		vec_push(arena, vec_last(&open), count);
		vec_push(arena, &closed, open.at[--open.count]);
	}
	return closed;
}

static bool is_if_zero(const struct c_line *line)
{
	const char *text = after_hash(line);

	if (!c_starts_with_word(text, "if"))
		return false;
	text += strlen("if");
	return text_is(text + strspn(text, BLANKS), "0");
}

/* [N] is how many of the first N lines have landmarks. */
static uint32_t *count_landmarks(const struct version *version, const struct landmarks *landmarks)
{
	uint32_t *before = arena_array(version->arena, uint32_t, version->lines->count + 1);

	for (uint32_t i = 0; i < version->lines->count; i++) {
		before[i + 1] = before[i];
		if (i < landmarks->lines.count && landmarks->lines.at[i])
			before[i + 1]++;
	}
	return before;
}

bool *branches_not_compiled(const struct version *version, const conditional_vec *conditionals,
			    const struct landmarks *landmarks)
{
	uint32_t count = version->lines->count, end = 0;
	const uint32_t *before = count_landmarks(version, landmarks);
	uint32_t *ends =
		arena_array(version->arena, uint32_t, count); /* by such a branch's start */
	bool *skipped = arena_array(version->arena, bool, count);

	vec_each (directives, conditionals) {
		bool has_code = before[*vec_last(directives)] > before[directives->at[0]];

		for (uint32_t i = 0; i + 1 < directives->count; i++) {
			uint32_t start = directives->at[i], next = directives->at[i + 1];

			if (before[next] == before[start] &&
			    (has_code || is_if_zero(&version->scanned[start])))
				ends[start] = next;
		}
	}
	for (uint32_t i = 0; i < count; i++) {
		skipped[i] = i < end;
		if (ends[i] > end)
			end = ends[i];
	}
	return skipped;
}
