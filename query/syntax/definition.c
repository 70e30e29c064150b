#include "query/syntax/definition.h"

#include <ctype.h>

#include "query/syntax/tokens.h"
#include "schema/base/text.h"

bool is_event_name(const char *name, bool group)
{
	for (const char *c = name; *c; c++)
		if (!is_identifier_character(*c) && !(group && *c == '-'))
			return false;
	return *name && !isdigit((unsigned char)*name) && strlen(name) <= MAX_EVENT_NAME;
}

/* A word ends at a blank that is not escaped, nor in an argument's parentheses or brackets. */
static size_t word_span(const char *text, bool argument)
{
	size_t length = identifier_length(text);

	for (int depth = 0; text[length] && (depth > 0 || !strchr(BLANKS, text[length]));
	     length++) {
		size_t quoted =
			depth > 0 && strchr("\"'", text[length]) ? word_length(text + length) : 0;

		if (quoted)
			length += quoted - 1;
		else if (text[length] == '\\' && text[length + 1])
			length++;
		else if (argument && strchr("([", text[length]))
			depth++;
		else if (argument && strchr(")]", text[length]))
			depth--;
	}
	return length;
}

/* In C's source, `if` comes before a parenthesis, so that one may be part of a pattern. */
static bool starts_filter(const char *text, const string_vec *words)
{
	if (!words->count || identifier_length(text) != 2 || !starts_with(text, "if") ||
	    (text[2] && !strchr(BLANKS "(", text[2])))
		return false;
	return !strchr(words->at[0], ';') || text[2 + strspn(text + 2, BLANKS)] != '(';
}

/* `filter` may be NULL. If not, it gets what follows the word `if`, or NULL. */
static bool split_words(const char *text, struct arena *arena, string_vec *words,
			const char **filter, struct error *error)
{
	if (strnlen(text, MAX_DEFINITION + 1) > MAX_DEFINITION)
		return fail(error, ERROR_LIMIT, "a definition may have %d bytes; split it",
			    MAX_DEFINITION);
	if (starts_with(text, "\xef\xbb\xbf"))
		text += 3;
	while (*(text += strspn(text, BLANKS))) {
		if (filter && starts_filter(text, words)) {
			*filter = arena_strdup(arena, text + 2 + strspn(text + 2, BLANKS));
			break;
		}

		size_t length = word_span(text, words->count);

		vec_push(arena, words, arena_strndup(arena, text, length));
		text += length;
	}
	return words->count ||
	       fail(error, ERROR_SYNTAX, "the definition is empty; give a function, or FILE:LINE");
}

/* Takes `[GROUP<separator>]EVENT`. */
static bool parse_name(char *name, char separator, struct definition *definition,
		       struct error *error)
{
	char *end_of_group = strchr(name, separator);

	definition->event = end_of_group ? end_of_group + 1 : name;
	if (end_of_group) {
		*end_of_group = '\0';
		definition->group = name;
	}
	if (definition->group && !is_event_name(name, true))
		return fail(error, ERROR_SYNTAX,
			    "'%s' cannot name a group; use up to %d letters, digits, _ and -", name,
			    MAX_EVENT_NAME);
	if (!is_event_name(definition->event, false))
		return fail(error, ERROR_SYNTAX,
			    "'%s' cannot name an event; use a C identifier of up to %d characters",
			    definition->event, MAX_EVENT_NAME);
	return true;
}

/* Nearly any piece of a line of C is an expression, so after a pattern, few count as arguments. */
static bool is_plainly_argument(const struct argument *argument)
{
	const struct expression *node = argument->expression;

	if (argument->name && node->kind == EXPRESSION_GROUP)
		return true;
	for (; expression_is_step(node); node = node->left)
		if ((node->kind == EXPRESSION_CAST && !node->type.stars) ||
		    (node->kind == EXPRESSION_INDEX && expression_mentions(node->right, NULL)))
			return false;
	return node->kind == EXPRESSION_NAME || node->kind == EXPRESSION_ENTRY ||
	       node->kind == EXPRESSION_FIRST || expression_is_kernel_form(node);
}

/* A pattern may have blanks: it runs on to the last word that is not plainly an argument. */
static uint32_t pattern_end(const string_vec *words, struct arena *arena)
{
	struct argument argument;
	struct error ignored;
	uint32_t end = words->count;

	while (end > 1 && argument_parse(words->at[end - 1], arena, &argument, &ignored) &&
	       is_plainly_argument(&argument) &&
	       !strchr("=,<>!&|", words->at[end - 2][strlen(words->at[end - 2]) - 1]))
		end--;
	return end;
}

/* Neither %return nor an oops's [MODULE] can be an argument, so they belong to the point. */
static bool take_afterword(const char *word, struct arena *arena, struct definition *definition,
			   uint32_t *taken, struct error *error)
{
	size_t length = *word == '[' ? strspn(word + 1, IDENTIFIER_CHARACTERS "-") : 0;

	if (length && text_is(word + 1 + length, "]")) {
		definition->point.module = arena_strndup(arena, word + 1, length);
		++*taken;
	}
	if (*word == '|' && definition->point.kind != POINT_PATTERN)
		return fail(error, ERROR_SYNTAX,
			    "write the points on both sides of | without blanks");
	if (*word == '/' && definition->point.kind == POINT_ENTRY)
		return fail(error, ERROR_SYNTAX,
			    "write CALLER/CALLEE without blanks, and a filter after 'if'");
	if (!text_is(word, "%return") || !definition->point.function)
		return true;
	++*taken;
	return point_set_return(&definition->point, word, arena, error);
}

/* The first word is the point. */
static bool parse_words(const string_vec *words, struct arena *arena, struct definition *definition,
			struct error *error)
{
	bool has_pattern = words->at[0][span_to(words->at[0], ";")];
	string_vec point = { words->at, has_pattern ? pattern_end(words, arena) : 1, 0 };

	if (!point_parse(strings_join(arena, &point, " ", point.count), arena, &definition->point,
			 error))
		return false;
	if (point.count < words->count &&
	    !take_afterword(words->at[point.count], arena, definition, &point.count, error))
		return false;
	if (words->count - point.count > MAX_ARGUMENTS)
		return fail(error, ERROR_LIMIT,
			    "%u arguments, and the kernel takes %d; use two events",
			    words->count - point.count, MAX_ARGUMENTS);
	vec_make(arena, &definition->arguments, words->count - point.count);
	for (uint32_t i = 0; i < definition->arguments.count; i++) {
		const char *word = words->at[point.count + i];

		if (i && i + 1 < definition->arguments.count &&
		    !word[strspn(word, "+-*/%&|^<>=!?")])
			return fail(
				error, ERROR_SYNTAX,
				"blanks separate arguments, so '%s' stands alone; put its expression in parentheses, or a filter after 'if'",
				word);
		if (!argument_parse(word, arena, &definition->arguments.at[i], error))
			return false;
	}
	return true;
}

bool definition_parse(const char *text, struct arena *arena, struct definition *definition,
		      struct error *error)
{
	string_vec words = { 0 };
	const char *filter = NULL;

	*definition = (struct definition){ 0 };
	if (!split_words(text, arena, &words, &filter, error) ||
	    (filter && !(definition->filter = filter_parse(filter, arena, error))))
		return false;

	size_t length = span_to(words.at[0], "=;@+%");

	if (words.at[0][length] == '=') {
		if (!parse_name(arena_strndup(arena, words.at[0], length), ':', definition, error))
			return false;
		words.at[0] += length + 1;
	}
	return parse_words(&words, arena, definition, error);
}

bool definition_parse_first_syntax(const char *text, struct arena *arena,
				   struct definition *definition, struct error *error)
{
	string_vec words = { 0 };

	*definition = (struct definition){ 0 };
	if (!split_words(text, arena, &words, NULL, error))
		return false;

	const char *head = words.at[0];

	if ((*head != 'p' && *head != 'r') || (head[1] && head[1] != ':') || words.count < 2)
		return fail(
			error, ERROR_SYNTAX,
			"-P takes 'p|r:[GROUP/]NAME FUNC[+OFFSET][@SRC]|@SRC:LINE [ARG...]', not '%s'",
			text);
	if (head[1] && !parse_name(arena_strdup(arena, head + 2), '/', definition, error))
		return false;
	words = (string_vec){ words.at + 1, words.count - 1, 0 };

	/* This syntax had short names for the kernel's fetches. */
	for (uint32_t i = 1; i < words.count; i++)
		if (text_is(words.at[i], "$rv"))
			words.at[i] = "$retval";
	if (!parse_words(&words, arena, definition, error))
		return false;

	struct probe_point *point = &definition->point;

	if (*head == 'p')
		return true;
	if (point->otherwise || (point->kind != POINT_ENTRY && point->kind != POINT_RETURN &&
				 (point->kind != POINT_OFFSET || point->number)))
		return fail(error, ERROR_SYNTAX,
			    "a return probe goes on a function's entry; give only the function");
	point->kind = POINT_RETURN;
	return true;
}

bool line_range_parse(const char *text, struct arena *arena, struct line_range *range,
		      struct error *error)
{
	string_vec words = { 0 };

	if (!split_words(text, arena, &words, NULL, error) ||
	    !range_parse(words.at[0], text, arena, range, error))
		return false;
	return words.count == 1 || fail(error, ERROR_SYNTAX, NO_RANGE, text);
}

const char *definition_with_point(const char *text, const char *point, struct arena *arena)
{
	const char *start = text + strspn(text, BLANKS), *end = start + word_span(start, false);
	size_t name = span_to(start, "=;@+%" BLANKS);

	return arena_printf(arena, "%.*s%s%s", start[name] == '=' ? (int)name + 1 : 0, start, point,
			    end);
}

bool step_parse(const char *text, struct arena *arena, struct line_range *range,
		const struct expression **filter, struct error *error)
{
	string_vec words = { 0 };
	const char *condition = NULL;

	if (!split_words(text, arena, &words, &condition, error))
		return false;
	if (words.count > 1)
		return fail(
			error, ERROR_SYNTAX,
			"--step shows all variables, so it takes FUNC[:FIRST-LAST] [if EXPR] and no arguments");
	*filter = condition ? filter_parse(condition, arena, error) : NULL;
	return (!condition || *filter) && line_range_parse(words.at[0], arena, range, error);
}
