/* The text of a source file, once it is seen to be the version that was built. */
#ifndef QUERY_SITES_SOURCE_H
#define QUERY_SITES_SOURCE_H

#include "query/store/question.h"

struct source_text {
	const char *path;      /* where it was read, or would be */
	string_vec lines;      /* without their ends; [0] is line 1 */
	bool of_other_version; /* so it has no lines */

	/*
	 * The lines are the index's statements: each function that has code, without its comments,
	 * its #defines and the branches that were not compiled. Every other line is empty.
	 */
	bool statements_only;
	const bool *left_out; /* with that, for source_leaves_out() */
};

/*
 * Looks under -s; without it in the index, and then in the working directory. Fails if the file
 * is not there, or does not agree with the lines that the index has for it.
 */
bool source_read(struct question *question, struct store *store, uint32_t file,
		 struct source_text *text);

/* Whether there is -s, or else the index has text of the file. */
bool source_is_given(const struct question *question, struct store *store, uint32_t file);

/* Whether a line of the file is empty here only because the index has statements only. */
static inline bool source_leaves_out(const struct source_text *text, uint32_t line)
{
	return text->statements_only && line - 1 < text->lines.count && text->left_out[line - 1];
}

/* After source_read() has failed: whether even a command that can do without the text must fail. */
static inline bool source_is_refused(const struct question *question,
				     const struct source_text *text)
{
	return text->of_other_version && question->options.source_dir;
}

/* The line of the brace that closes the function which starts at line `base`. */
uint32_t source_function_end(const struct source_text *source, uint32_t last_statement,
			     uint32_t base);

#endif
