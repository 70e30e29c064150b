/*
 * GCC records its options in each unit, and some of them make the DWARF say less than it seems to.
 */
#include "indexer/read/reader.h"
#include "schema/base/text.h"

unsigned producer_flaws(const char *producer, const struct debug_sections *sections)
{
	if (strstr(producer, "clang") && number_after(producer, "clang version ") < 15)
		return FLAW_PREMATURE | FLAW_UNTOLD_CONVENTIONS;
	if (strstr(producer, "clang"))
		return FLAW_PREMATURE;
	if (!starts_with(producer, "GNU C") && !starts_with(producer, "GNU GIMPLE"))
		return 0;

	/* Tracking always leaves location lists behind. */
	if (!strstr(producer, " -"))
		return sections->loc.size || sections->loclists.size
			       ? 0
			       : FLAW_UNTRACKED | FLAW_FEW_STRUCTS;

	g_auto(GStrv) words = g_strsplit(producer, " ", -1);
	bool optimised = false, tracked = true, few_structs = false;

	for (char **word = words; *word; word++) {
		if (starts_with(*word, "-O"))
			optimised = !text_is(*word, "-O0");
		else if (text_is(*word, "-fvar-tracking") || text_is(*word, "-fno-var-tracking"))
			tracked = text_is(*word, "-fvar-tracking");
		else if (starts_with(*word, "-femit-struct-debug-"))
			few_structs = true;
	}
	return (optimised ? 0 : FLAW_UNOPTIMISED) | (tracked || !optimised ? 0 : FLAW_UNTRACKED) |
	       (few_structs ? FLAW_FEW_STRUCTS : 0);
}

const char *producer_compiler(const char *producer, struct arena *arena)
{
	const char *options = strstr(producer, " -");
	const char *reduced = strstr(producer, " -femit-struct-debug-");

	if (!options)
		return arena_strdup(arena, producer);
	return arena_printf(arena, "%.*s -g%.*s", (int)(options - producer), producer,
			    reduced ? (int)strcspn(reduced + 1, " ") + 1 : 0,
			    reduced ? reduced : "");
}
