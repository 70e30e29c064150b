/* Cuts any text down to its statements. A line that has an @ has code, and one with a $ a function.
 */
#include "indexer/source/excerpts.h"
#include "schema/base/text.h"
#include "tests/fuzz/fuzz.h"

/* Each kept line must be the code of its own line, and none with a landmark may be lost. */
static void check_excerpts(const struct excerpts *excerpts, const struct version *version,
			   const struct landmarks *landmarks)
{
	bool *kept = arena_array(version->arena, bool, excerpts->lines);
	uint32_t at = 0;

	require(excerpts_fit(excerpts) && excerpts->lines == version->lines->count);
	vec_each (excerpt, &excerpts->list) {
		char *rest = arena_strdup(version->arena, excerpt->text);

		for (at += excerpt->gap; rest; at++) {
			require(text_is(strsep(&rest, "\n"), version->scanned[at].code));
			kept[at] = true;
		}
	}
	for (at = 0; at < landmarks->lines.count; at++)
		require(kept[at] || !landmarks->lines.at[at] || !*version->scanned[at].code);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena arena;
	struct landmarks landmarks = { 0 };
	struct file file = { .path = "fuzzed.c" };

	arena_init(&arena);
	DEFER(arena_free, &arena);

	string_vec lines =
		text_split_lines(arena_strndup(&arena, (const char *)data, size), &arena);

	for (uint32_t i = 0; i < lines.count; i++) {
		if (strchr(lines.at[i], '@'))
			landmarks_add(&landmarks, i + 1, LANDMARK_STATEMENT, &arena);
		if (strchr(lines.at[i], '$'))
			landmarks_add(&landmarks, i + 1, LANDMARK_FUNCTION, &arena);
	}

	struct version version = version_of(&file, &lines, &arena);
	struct excerpts excerpts = excerpts_choose(&version, &landmarks);

	check_excerpts(&excerpts, &version, &landmarks);
	return 0;
}
