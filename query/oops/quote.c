#include "query/oops/quote.h"

#include "query/sites/source.h"
#include "schema/base/c_scan.h"
#include "schema/base/text.h"

/* Of a longer statement, such as a TRACE_EVENT(), only the line itself is given. */
enum { MOST_LINES = 12 };

static bool is_code(const struct c_line *line)
{
	return *line->code && line->kind == C_LINE_PLAIN;
}

/* Whether a line after which no parenthesis is open ends a statement, or the head of one. */
static bool ends_statement(const char *first, const struct c_line *line, const char *next)
{
	static const char *const heads[] = { "if", "else", "for", "while", "switch" };
	char last = c_line_last(line);

	first += strspn(first, BLANKS "}");
	next += strspn(next, BLANKS);
	if (last == ':')
		return !strchr(line->code, '?') && !ends_with(line->code, " :");
	if (last != ')')
		return strchr(";{}", last) || text_is(first, "else") || text_is(first, "do");
	for (size_t i = 0; i < COUNT_OF(heads); i++)
		if (c_starts_with_word(first, heads[i]))
			return true;

	/* A loop may be a macro, and no operator starts what follows its head. */
	return identifier_length(next) || *next == '{';
}

/* The lines of code, without indentation, of the statement that has the line at `wanted`, from 0.
 */
static string_vec statement_around(const string_vec *text, uint32_t wanted, struct arena *arena)
{
	const struct c_line *lines = c_scan(text, arena);
	string_vec parts = { 0 };
	int depth = 0;

	for (uint32_t at = 0, next; at < text->count; at = next) {
		for (next = at + 1; next < text->count && !is_code(&lines[next]);)
			next++;
		if (!is_code(&lines[at]))
			continue;
		vec_push(arena, &parts, lines[at].code);

		/* Conditionals can upset the count, so each function starts afresh. */
		depth = lines[at].code[0] == '{' ? 0 : depth + lines[at].parentheses;
		if (depth > 0 || !ends_statement(parts.at[0], &lines[at],
						 next < text->count ? lines[next].code : ""))
			continue;
		if (at >= wanted)
			break;
		parts.count = 0;
		depth = 0;
	}
	if (!is_code(&lines[wanted]) || parts.count > MOST_LINES) {
		parts.count = 0;
		vec_push(arena, &parts, lines[wanted].code);
	}
	vec_each (part, &parts)
		*part += strspn(*part, BLANKS);
	return parts;
}

static uint32_t file_at_path(struct store *store, const char *path, struct arena *arena)
{
	u64_vec namesakes = store_name(store, path_base(path), arena).refs[NAMED_FILE];

	vec_each (file, &namesakes)
		if (text_is(store_path_of(store, *file), path))
			return (uint32_t)*file;
	return 0;
}

static const char *quote_frame(struct question *question, struct store *store,
			       const struct frame *frame)
{
	struct arena *arena = question->arena;
	uint32_t file = file_at_path(store, frame->path, arena), at = frame->line - 1;
	struct source_text source;

	if (!file || !source_is_given(question, store, file))
		return "";
	if (!source_read(question, store, file, &source))
		question_warn(question, "no statement is shown: %s", question->error->message);
	if (at >= source.lines.count)
		return "";
	if (!path_is_c(frame->path))
		return text_trimmed(arena, source.lines.at[at]);

	string_vec parts = statement_around(&source.lines, at, arena);

	return strings_join(arena, &parts, " ", parts.count);
}

string_vec quote_position(struct question *question, const struct position *position)
{
	string_vec statements = { 0 };

	if (!position->owner)
		return statements;
	vec_each (frame, &position->frames)
		vec_push(question->arena, &statements,
			 quote_frame(question, position->owner->store, frame));
	vec_each (statement, &statements)
		if (**statement)
			return statements;
	return (string_vec){ 0 };
}
