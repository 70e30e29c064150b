#include "query/syntax/point.h"

#include <ctype.h>
#include <inttypes.h>

#include "schema/base/text.h"

size_t span_to(const char *text, const char *stops)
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
	if (point->kind == POINT_CALL && kind == POINT_RETURN)
		kind = POINT_AFTER_CALL;
	else if (point->kind != POINT_ENTRY)
		return fail(
			error, ERROR_SYNTAX,
			"'%s' has more than one of :LINE, :LABEL, /CALLEE, +OFFSET, %%return and ;PATTERN; keep one",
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

/* Parses one of @SRC, :LINE, :LABEL, +OFFSET and %return. */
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
		if (point->function && *value && identifier_length(value) == strlen(value)) {
			point->inner = value;
			return set_kind(point, POINT_LABEL, text, error);
		}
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

/* Gives the length of the caller in `CALLER/CALLEE`, or 0. `fs/open.c` and `fs/open:12` are files.
 */
static size_t caller_length(const char *text, size_t length)
{
	size_t slash = span_to(text, "/");
	const char *callee = text + slash + 1;

	if (slash + 1 >= length || is_file_name(text, slash) ||
	    is_file_name(callee, length - slash - 1) || text[length] == ';' ||
	    (text[length] == ':' && isdigit((unsigned char)text[length + 1])))
		return 0;
	return slash;
}

static void take_function(const char *text, size_t length, struct arena *arena,
			  struct probe_point *point)
{
	point->function = arena_strndup(arena, text, length);
	point->glob = point->function[span_to(point->function, "*?[")];
	if (!point->glob)
		point->function = unescape(arena, text, length);
}

static bool parse_parts(const char *text, struct arena *arena, struct probe_point *point,
			struct error *error)
{
	static const char marks[] = "@:+%;";
	size_t length = span_to(text, marks), caller = caller_length(text, length);

	*point = (struct probe_point){ 0 };
	if (caller) {
		take_function(text, caller, arena, point);
		point->kind = POINT_CALL;
		point->inner = unescape(arena, text + caller + 1, length - caller - 1);
		if (span_to(text + caller, "*?[") < length - caller)
			return fail(
				error, ERROR_SYNTAX,
				"'%s': only the caller may be a glob; --callees lists what it calls",
				text);
	} else if (text[length] != '@' && is_file_name(text, length)) {
		point->file = unescape(arena, text, length);
	} else if (length) {
		take_function(text, length, arena, point);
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

	/* -L prints a label as C has it, with a colon. */
	if (qualifier && text_is(rest + identifier_length(rest), ":"))
		rest = arena_strndup(arena, rest, identifier_length(rest));
	if (!parse_parts(rest, arena, point, error))
		return false;
	point->module = tracepoint && !qualifier ? "*" : qualifier;
	point->tracepoint = tracepoint;
	return !on_return || set_kind(point, POINT_RETURN, text, error);
}

static bool parse_one(const char *text, struct arena *arena, struct probe_point *point,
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
			"'%s' is no probe point; give FUNC, FUNC:LINE, FUNC/CALLEE, FILE:LINE or FILE;PATTERN",
			text);
	return true;
}

static bool is_return(const struct probe_point *point)
{
	return point->kind == POINT_RETURN || point->kind == POINT_AFTER_CALL;
}

bool point_set_return(struct probe_point *point, const char *text, struct arena *arena,
		      struct error *error)
{
	if (point->otherwise) {
		struct probe_point *next = arena_copy(arena, point->otherwise, sizeof(*next));

		point->otherwise = next;
		if (!point_set_return(next, text, arena, error))
			return false;
	}
	return set_kind(point, POINT_RETURN, text, error);
}

/* In `f/g|h`, the last could be the function h, or its calls in f. */
static bool check_alternatives(const string_vec *texts, const struct probe_point *first,
			       const char *text, struct error *error)
{
	const char *bare = NULL;
	bool has_inner = false;
	uint32_t number = 0;

	for (const struct probe_point *point = first; point; point = point->otherwise, number++) {
		if (point->function && point->kind != POINT_ENTRY && point->kind != POINT_RETURN)
			has_inner = true;
		else if (!strchr(texts->at[number], ':'))
			bare = texts->at[number];
	}
	return !bare || !has_inner ||
	       fail(error, ERROR_SYNTAX,
		    "'%s' has two meanings; write a whole point on each side of |, as in f/g|f/h, or k:%s for that function itself",
		    text, bare);
}

/* A pattern takes the rest of the text. A %return at the end is for all that have none. */
bool point_parse(const char *text, struct arena *arena, struct probe_point *point,
		 struct error *error)
{
	string_vec texts = { 0 };
	const char *rest = text;
	bool returns = false;

	for (size_t length; rest[length = span_to(rest, "|;")] == '|'; rest += length + 1)
		vec_push(arena, &texts, arena_strndup(arena, rest, length));
	if (!texts.count)
		return parse_one(text, arena, point, error);
	vec_push(arena, &texts, rest);
	for (uint32_t i = texts.count; i--;) {
		const struct probe_point *next =
			i + 1 < texts.count ? arena_copy(arena, point, sizeof(*point)) : NULL;

		if (!*texts.at[i])
			return fail(error, ERROR_SYNTAX,
				    "'%s' needs a point on each side of |, without blanks", text);
		if (!parse_one(texts.at[i], arena, point, error))
			return false;
		if (!next)
			returns = is_return(point);
		if (returns && !is_return(point) && !set_kind(point, POINT_RETURN, text, error))
			return false;
		if (!returns && is_return(point))
			return fail(
				error, ERROR_SYNTAX,
				"'%s' mixes a return with another point; put %%return at its end",
				text);
		point->otherwise = next;
	}
	return check_alternatives(&texts, point, text, error);
}

const char *point_as_typed(const struct probe_point *point, struct arena *arena)
{
	if (point->kind == POINT_ENTRY && point->function && !point->file && !point->number)
		return point->function;

	const char *pattern = point->pattern ? arena_join(arena, ";", point->pattern) : "";
	const char *where = "";

	if (point->kind == POINT_RETURN)
		where = "%return";
	else if (point->kind == POINT_LABEL)
		where = arena_join(arena, ":", point->inner);
	else if (point_is_of_call(point))
		where = arena_printf(arena, "/%s%s", point->inner,
				     is_return(point) ? "%return" : "");
	else if (point->kind != POINT_PATTERN && point->number)
		where = arena_printf(arena, "%c%" PRIu64, point->kind == POINT_LINE ? ':' : '+',
				     point->number);
	if (!point->function)
		return arena_printf(arena, "%s%s%s", point->file, where, pattern);
	return arena_printf(arena, "%s%s%s%s", point->function, where,
			    point->file ? arena_join(arena, "@", point->file) : "", pattern);
}

const char *point_in_full(const struct probe_point *point, struct arena *arena)
{
	const char *typed = point_as_typed(point, arena);

	return point->module ? arena_printf(arena, "%s:%s", point->module, typed) : typed;
}

const char *point_text(const struct probe_point *point, struct arena *arena)
{
	const char *typed = point_as_typed(point, arena);

	return point->function ? typed : arena_join(arena, "@", typed);
}

bool range_parse(const char *word, const char *text, struct arena *arena, struct line_range *range,
		 struct error *error)
{
	const char *rest = word, *module = take_qualifier(&rest, arena);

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
	if ((range->point.kind != POINT_ENTRY && range->point.kind != POINT_LINE) ||
	    (!range->point.function && !range->point.file))
		return fail(error, ERROR_SYNTAX, NO_RANGE, text);

	uint64_t past_end = counted ? range->point.number + range->last : range->last + 1;

	if (past_end <= range->point.number)
		return fail(error, ERROR_SYNTAX, "the range in '%s' ends before it starts", text);
	range->last = past_end - 1;
	return true;
}
