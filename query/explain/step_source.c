#include "query/explain/step_source.h"

#include "schema/base/c_scan.h"
#include "schema/base/text.h"

static const char *statement_on(const struct source_text *source, uint32_t line)
{
	const char *text = source->lines.at[line - 1];

	return text + strspn(text, BLANKS);
}

/* Whether a line is before the label of a `goto`, and after the `goto` itself. */
static bool is_jumped_over(const struct source_text *source, uint32_t before, uint32_t line)
{
	const char *label = statement_on(source, before) + strlen("goto");

	label += strspn(label, BLANKS);

	size_t length = identifier_length(label);

	for (uint32_t at = before + 1;
	     length && at <= source->lines.count && source->lines.at[at - 1][0] != '}'; at++) {
		const char *text = statement_on(source, at);

		if (strncmp(text, label, length) == 0 && text[length] == ':')
			return line < at;
	}
	return false;
}

/* Whether a line is one whole statement that goes on to the next. */
static bool is_plain_statement(const char *text)
{
	static const char *const keywords[] = { "if",	  "else", "for",     "while", "do",
						"switch", "case", "default", "break", "continue" };

	for (size_t i = 0; i < COUNT_OF(keywords); i++)
		if (c_starts_with_word(text, keywords[i]))
			return false;
	return identifier_length(text) && ends_with(text, ";") && !strpbrk(text, "{}:");
}

static bool is_next_in_block(const struct source_text *source, uint32_t before, uint32_t line)
{
	const char *above = source->lines.at[before - 1], *own = source->lines.at[line - 1];
	uint32_t next = before + 1;

	while (next < line && !*statement_on(source, next))
		next++;
	return next == line && strspn(above, BLANKS) == strspn(own, BLANKS) &&
	       !c_starts_with_word(statement_on(source, line), "else");
}

enum sequel source_sequel(const struct source_text *source, uint32_t before, uint32_t line)
{
	if (!before || !line || before == line || before > source->lines.count ||
	    line > source->lines.count)
		return SEQUEL_UNKNOWN;

	const char *text = statement_on(source, before);

	if (c_starts_with_word(text, "return"))
		return ends_with(text, ";") ? SEQUEL_IMPOSSIBLE : SEQUEL_UNKNOWN;
	if (c_starts_with_word(text, "goto"))
		return is_jumped_over(source, before, line) ? SEQUEL_IMPOSSIBLE : SEQUEL_UNKNOWN;
	return is_plain_statement(text) && is_next_in_block(source, before, line) ? SEQUEL_CERTAIN
										  : SEQUEL_UNKNOWN;
}

bool source_returns_on(const struct source_text *source, uint32_t line)
{
	return line && line <= source->lines.count &&
	       c_starts_with_word(statement_on(source, line), "return");
}
