#include "query/syntax/definition.h"

#include <ctype.h>
#include <inttypes.h>

#include "query/syntax/tokens.h"
#include "schema/base/text.h"

#define DIGITS "0123456789"

bool is_event_name(const char *name, bool group)
{
	for (const char *c = name; *c; c++)
		if (!is_identifier_character(*c) && !(group && *c == '-'))
			return false;
	return *name && !isdigit((unsigned char)*name) && strlen(name) <= MAX_EVENT_NAME;
}

/* Like strcspn(), but a backslash hides the next character, and brackets their content. */
static size_t span_to(const char *text, const char *stops)
{
	size_t length = 0;

	for (;;) {
		while (is_identifier_character(text[length]))
			length++;
		if (strchr(stops, text[length]))
			return length;

		size_t bracketed = text[length] == '[' ? strcspn(text + length, "]" BLANKS) : 0;

		if (bracketed && text[length + bracketed] == ']')
			length += bracketed;
		length += text[length] == '\\' && text[length + 1] ? 2 : 1;
	}
}

static char *unescape(struct arena *arena, const char *text, size_t length)
{
	char *plain = arena_strndup(arena, text, length), *out = plain;

	for (const char *in = plain; *in; in++) {
		if (*in == '\\' && in[1])
			in++;
		*out++ = *in;
	}
	*out = '\0';
	return plain;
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

/* `f.isra.0` and `f.cold` are functions, and `f.c` is a file. */
static bool is_file_name(const char *text, size_t length)
{
	size_t dot = 0;

	for (size_t at = 0; (at += span_to(text + at, "./")) < length; at++) {
		if (text[at] == '/')
			return true;
		dot = at;
	}
	return dot && !isdigit((unsigned char)text[dot + 1]) &&
	       strncmp(text + dot, ".cold", 5) != 0 &&
	       (length - dot <= 3 || text[length] == ':' || text[length] == ';');
}

static bool set_kind(struct probe_point *point, enum point_kind kind, const char *text,
		     struct error *error)
{
	if (point->kind != POINT_ENTRY)
		return fail(
			error, ERROR_SYNTAX,
			"'%s' has more than one of :LINE, +OFFSET, %%return and ;PATTERN; keep one",
			text);
	point->kind = kind;
	return true;
}

static const char *without_blanks(struct arena *arena, const char *pattern)
{
	char *kept = arena_strdup(arena, pattern), *out = kept;

	for (const char *in = pattern; *in; in++) {
		if (*in == '\\' && in[1] && !strchr(BLANKS, in[1]))
			*out++ = *in++;
		else if (*in == '\\' || strchr(BLANKS, *in))
			continue;
		*out++ = *in;
	}
	*out = '\0';
	return kept;
}

/* Parses one of @SRC, :LINE, +OFFSET and %return. */
static bool parse_part(const char *text, char mark, char *value, struct probe_point *point,
		       struct error *error)
{
	const char *whole = value;

	switch (mark) {
	case '@':
		if (point->file || !*value)
			return fail(error, ERROR_SYNTAX, "'%s' needs exactly one file after @",
				    text);
		point->file = value;
		return true;
	case '%':
		if (!text_is(value, "return"))
			return fail(error, ERROR_SYNTAX,
				    "'%%%s' is unknown; did you mean %%return?", value);
		return set_kind(point, POINT_RETURN, text, error);
	case ':':
		if (text_is(value, "return"))
			return set_kind(point, POINT_RETURN, text, error);

		/* Compilers and grep go on after FILE:LINE, with a column or only a colon. */
		if (point->kind == POINT_LINE && !point->function && !value[strspn(value, DIGITS)])
			return true;
		if (!parse_number(value, 10, &point->number) || point->number > INT32_MAX)
			return fail(error, ERROR_SYNTAX,
				    "'%s' in '%s' is not a line number; to name a module, use -m",
				    value, text);
		return set_kind(point, POINT_LINE, text, error);
	default:
		if (!parse_number(strsep(&value, "/"), 0, &point->number) ||
		    point->number > INT32_MAX || (value && !parse_number(value, 0, &point->size)))
			return fail(error, ERROR_SYNTAX, "'%s' in '%s' is not an offset", whole,
				    text);
		return set_kind(point, POINT_OFFSET, text, error);
	}
}

static bool parse_parts(const char *text, struct arena *arena, struct probe_point *point,
			struct error *error)
{
	static const char marks[] = "@:+%;";
	size_t length = span_to(text, marks);

	*point = (struct probe_point){ 0 };
	if (text[length] != '@' && is_file_name(text, length)) {
		point->file = unescape(arena, text, length);
	} else if (length) {
		point->function = arena_strndup(arena, text, length);
		point->glob = point->function[span_to(point->function, "*?[")];
		if (!point->glob)
			point->function = unescape(arena, text, length);
	}
	for (const char *part = text + length; *part; part += 1 + length) {
		if (*part == ';') {
			point->pattern = without_blanks(arena, part + 1);
			if (!*point->pattern)
				return fail(error, ERROR_SYNTAX, "'%s' has no pattern after ;",
					    text);
			return set_kind(point, POINT_PATTERN, text, error);
		}
		length = span_to(part + 1, marks);
		if (!parse_part(text, *part, unescape(arena, part + 1, length), point, error))
			return false;
	}
	return true;
}

/* Takes WORD: from before a function's name, as in kprobe:f and MODULE:f. NULL if there is none. */
static const char *take_qualifier(const char **text, struct arena *arena)
{
	size_t length = strchr(*text, ':') ? strspn(*text, IDENTIFIER_CHARACTERS "-*?") : 0;
	const char *name = *text + length + 1;

	if (!length || (*text)[length] != ':' || (!identifier_length(name) && *name != '*') ||
	    text_is(name, "return"))
		return NULL;
	*text = name;
	return arena_strndup(arena, name - length - 1, length);
}

static bool is_one_of(const char *word, const char *long_form, const char *short_form)
{
	return word && (text_is(word, long_form) || text_is(word, short_form));
}

/* Refuses those of bpftrace's kinds of probe that have no point in the kernel's code. */
static bool check_provider(const char *text, struct error *error)
{
	static const char user[] =
		"probedex probes only the kernel; for a user program, use bpftrace or perf probe -x";
	static const char timer[] =
		"probedex has no timers or counters; use bpftrace or perf record";
	static const struct {
		const char *start, *advice;
	} providers[] = {
		{ "uprobe:", user },
		{ "uretprobe:", user },
		{ "usdt:", user },
		{ "u:/", user },
		{ "ur:/", user },
		{ "U:/", user },
		{ "profile:", timer },
		{ "interval:", timer },
		{ "software:", timer },
		{ "hardware:", timer },
		{ "watchpoint:", "use --watch with the variable's name" },
		{ "rawtracepoint:", "write t:NAME, and use --trace" },
	};

	for (size_t i = 0; i < COUNT_OF(providers); i++) {
		if (!starts_with(text, providers[i].start))
			continue;

		/* A function may have such a name, and a line number then follows. */
		const char *rest = text + strlen(providers[i].start);

		if (!*rest || rest[strspn(rest, DIGITS)])
			return fail(error, ERROR_SYNTAX, "'%s' is not supported: %s", text,
				    providers[i].advice);
	}
	return true;
}

/* bpftrace's kinds of probe, and then a module, may come before the point. */
static bool parse_qualified(const char *text, struct arena *arena, struct probe_point *point,
			    struct error *error)
{
	const char *rest = text, *qualifier = take_qualifier(&rest, arena);
	bool on_return = is_one_of(qualifier, "kretprobe", "kr");
	bool tracepoint = is_one_of(qualifier, "tracepoint", "t");

	if (!check_provider(text, error))
		return false;
	if (is_one_of(qualifier, "fentry", "fexit") || is_one_of(qualifier, "kfunc", "kretfunc") ||
	    is_one_of(qualifier, "p", "r"))
		return fail(error, ERROR_SYNTAX,
			    "'%s' is no probe point; give FUNC or FUNC%%return, without %s:", text,
			    qualifier);
	if (on_return || tracepoint || is_one_of(qualifier, "kprobe", "k"))
		qualifier = take_qualifier(&rest, arena);
	if (!parse_parts(rest, arena, point, error))
		return false;
	point->module = tracepoint && !qualifier ? "*" : qualifier;
	point->tracepoint = tracepoint;
	return !on_return || set_kind(point, POINT_RETURN, text, error);
}

static bool parse_point(const char *text, struct arena *arena, struct probe_point *point,
			struct error *error)
{
	if (*text == '%' || (starts_with(text, "sdt_") && strchr(text, ':') &&
			     !isdigit((unsigned char)strchr(text, ':')[1])))
		return fail(
			error, ERROR_UNSUPPORTED,
			"SDT and cached events are in user programs, and probedex probes only the kernel; use perf probe");
	if (starts_with(text, "0x"))
		return fail(
			error, ERROR_UNSUPPORTED,
			"a probe at a raw address never fires under KASLR; --addr %s gives its SYMBOL+OFFSET",
			text);
	if (!parse_qualified(text, arena, point, error))
		return false;
	if (!point->function &&
	    !(point->file && (point->kind == POINT_LINE || point->kind == POINT_PATTERN)))
		return fail(
			error, ERROR_SYNTAX,
			"'%s' is no probe point; give FUNC, FUNC:LINE, FILE:LINE or FILE;PATTERN",
			text);
	return true;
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
	       expression_is_kernel_form(node);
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
	if (!text_is(word, "%return") || !definition->point.function)
		return true;
	++*taken;
	return set_kind(&definition->point, POINT_RETURN, word, error);
}

/* The first word is the point. */
static bool parse_words(const string_vec *words, struct arena *arena, struct definition *definition,
			struct error *error)
{
	bool has_pattern = words->at[0][span_to(words->at[0], ";")];
	string_vec point = { words->at, has_pattern ? pattern_end(words, arena) : 1, 0 };

	if (!parse_point(strings_join(arena, &point, " ", point.count), arena, &definition->point,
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
	if (point->kind != POINT_ENTRY && point->kind != POINT_RETURN &&
	    (point->kind != POINT_OFFSET || point->number))
		return fail(error, ERROR_SYNTAX,
			    "a return probe goes on a function's entry; give only the function");
	point->kind = POINT_RETURN;
	return true;
}

const char *point_as_typed(const struct probe_point *point, struct arena *arena)
{
	if (point->kind == POINT_ENTRY && point->function && !point->file && !point->number)
		return point->function;

	const char *pattern = point->pattern ? arena_join(arena, ";", point->pattern) : "";
	const char *where = "";

	if (point->kind == POINT_RETURN)
		where = "%return";
	else if (point->kind != POINT_PATTERN && point->number)
		where = arena_printf(arena, "%c%" PRIu64, point->kind == POINT_LINE ? ':' : '+',
				     point->number);
	if (!point->function)
		return arena_printf(arena, "%s%s%s", point->file, where, pattern);
	return arena_printf(arena, "%s%s%s%s", point->function, where,
			    point->file ? arena_join(arena, "@", point->file) : "", pattern);
}

const char *point_text(const struct probe_point *point, struct arena *arena)
{
	const char *typed = point_as_typed(point, arena);

	return point->function ? typed : arena_join(arena, "@", typed);
}

bool line_range_parse(const char *text, struct arena *arena, struct line_range *range,
		      struct error *error)
{
	string_vec words = { 0 };

	if (!split_words(text, arena, &words, NULL, error))
		return false;

	const char *rest = words.at[0], *module = take_qualifier(&rest, arena);

	if (is_one_of(module, "kprobe", "k"))
		module = take_qualifier(&rest, arena);

	char *start = arena_strdup(arena, rest);
	char *lines = start + span_to(start, ":");
	char *end = lines + strcspn(lines, "+-@");
	bool counted = *end == '+';

	range->last = UINT32_MAX;
	if (*end == '+' || *end == '-') {
		size_t length = strcspn(end + 1, "@");

		if (!parse_number(arena_strndup(arena, end + 1, length), 10, &range->last) ||
		    range->last > INT32_MAX)
			return fail(error, ERROR_SYNTAX,
				    "the range in '%s' must end in -LAST or +COUNT", text);
		memmove(end, end + 1 + length, strlen(end + 1 + length) + 1);
	}
	if (!parse_parts(start, arena, &range->point, error))
		return false;
	range->point.module = module;
	if (words.count > 1 ||
	    (range->point.kind != POINT_ENTRY && range->point.kind != POINT_LINE) ||
	    (!range->point.function && !range->point.file))
		return fail(
			error, ERROR_SYNTAX,
			"-L takes [MODULE:]FUNC[@SRC][:FIRST[-LAST|+COUNT]] or SRC[:FIRST[-LAST|+COUNT]], not '%s'",
			text);

	uint64_t past_end = counted ? range->point.number + range->last : range->last + 1;

	if (past_end <= range->point.number)
		return fail(error, ERROR_SYNTAX, "the range in '%s' ends before it starts", text);
	range->last = past_end - 1;
	return true;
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
