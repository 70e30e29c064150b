#include "query/store/suggest.h"

#include <ctype.h>

#include "schema/base/text.h"

enum { LONGEST = 96, MOST_EDITS = 3 };

static unsigned least(unsigned a, unsigned b)
{
	return a < b ? a : b;
}

/* Edits from one to the other, where a swap is one and case is free; `most` + 1 if more. */
static unsigned distance(const char *a, size_t a_length, const char *b, size_t b_length,
			 unsigned most)
{
	unsigned rows[3][LONGEST + 1];

	for (unsigned j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (unsigned i = 1; i <= a_length; i++) {
		unsigned *row = rows[i % 3], *above = rows[(i + 2) % 3],
			 *before = rows[(i + 1) % 3];
		unsigned lowest = row[0] = i;

		for (unsigned j = 1; j <= b_length; j++) {
			bool same = tolower((unsigned char)a[i - 1]) ==
				    tolower((unsigned char)b[j - 1]);

			row[j] = least(least(above[j], row[j - 1]) + 1,
				       above[j - 1] + (same ? 0 : 1));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = least(row[j], before[j - 2] + 1);
			lowest = least(lowest, row[j]);
		}
		if (lowest > most)
			return most + 1;
	}
	return rows[a_length % 3][b_length];
}

/* Whether a name is the wanted one as the kernel's macros decorate it, such as __kmalloc_noprof. */
static bool is_decorated(const char *name, const char *wanted)
{
	static const char *const prefixes[] = { "", "x64_", "x64_sys_", "arm64_", "arm64_sys_" };
	const char *bare = name + strspn(name, "_");

	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		if (!starts_with(bare, prefixes[i]))
			continue;

		const char *core = bare + strlen(prefixes[i]);

		if (starts_with(core, wanted) &&
		    (!core[strlen(wanted)] || text_is(core + strlen(wanted), "_noprof")))
			return true;
	}
	return false;
}

void suggestions_consider(struct suggestions *suggestions, const char *prefix, const char *name)
{
	size_t wanted_length = strlen(suggestions->wanted), length = strlen(name);
	unsigned most = least((unsigned)wanted_length / 4 + 1, MOST_EDITS), edits = most + 1;

	if (wanted_length > LONGEST || length > LONGEST || !length)
		return;
	if (suggestions->takes_decorated && strstr(name, suggestions->wanted) &&
	    is_decorated(name, suggestions->wanted))
		edits = 0;
	else if (length <= wanted_length + most && wanted_length <= length + most)
		edits = distance(suggestions->wanted, wanted_length, name, length, most);

	/* A name that only lacks its prefix or suffix is near too, but after real slips. */
	if (edits > most && wanted_length >= 4 && length <= 2 * wanted_length + 2 &&
	    strstr(name, suggestions->wanted))
		edits = MOST_EDITS + (unsigned)(length - wanted_length);
	else if (edits > most || edits >= length)
		return;

	const char *text = arena_join(suggestions->arena, prefix, name);
	unsigned at = 0;

	for (; at < suggestions->count && suggestions->best[at].distance <= edits; at++)
		if (text_is(suggestions->best[at].text, text))
			return;
	if (at == SUGGESTIONS)
		return;
	suggestions->count = least(suggestions->count + 1, SUGGESTIONS);
	memmove(&suggestions->best[at + 1], &suggestions->best[at],
		(suggestions->count - 1 - at) * sizeof(suggestions->best[0]));
	suggestions->best[at].text = text;
	suggestions->best[at].distance = edits;
}

const char *suggestions_text(const struct suggestions *suggestions, const char *otherwise)
{
	const char *text = "; did you mean ";

	for (unsigned i = 0; i < suggestions->count; i++) {
		const char *joint = i + 2 == suggestions->count ? " or " : ", ";

		text = arena_printf(suggestions->arena, "%s%s%s", text, suggestions->best[i].text,
				    i + 1 == suggestions->count ? "?" : joint);
	}
	return suggestions->count ? text : otherwise;
}

void suggestions_consider_names(struct suggestions *suggestions, struct question *question,
				uint32_t kinds)
{
	if (question->options.omits_suggestions)
		return;
	vec_each (store, &question->indexes->stores)
		for (struct name_walk walk = { .store = *store, .prefix = "" };
		     store_walk_next(&walk);)
			if (walk.at.kinds & kinds && !text_is(walk.at.text, suggestions->wanted))
				suggestions_consider(suggestions, "", walk.at.text);
}

const char *suggest_name(struct question *question, const char *wanted, uint32_t kinds,
			 const char *otherwise)
{
	struct suggestions suggestions = { .arena = question->arena, .wanted = wanted };

	suggestions_consider_names(&suggestions, question, kinds);
	return suggestions_text(&suggestions, otherwise);
}
