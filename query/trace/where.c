#include "query/trace/where.h"

#include <inttypes.h>

#include "query/trace/errnos.h"
#include "schema/base/text.h"

#define BLANKS " \t\r\n"

/* FIELD[.SUFFIX] OPERATOR OPERAND, and what leads up to it. */
struct comparison {
	const char *before, *field, *suffix, *operator, * operand;
};

struct where {
	VEC(struct comparison) comparisons;
	const char *after;
};

static const char *take(struct arena *arena, const char **rest, size_t length)
{
	char *word = arena_strndup(arena, *rest, length);

	*rest += length + strspn(*rest + length, BLANKS);
	return word;
}

static size_t operand_length(const char *text)
{
	const char *close = *text == '"' || *text == '\'' ? strchr(text + 1, *text)
			    : starts_with(text, "CPUS{")  ? strchr(text, '}')
							  : NULL;

	return close ? (size_t)(close + 1 - text) : strcspn(text, BLANKS "()&|");
}

static bool where_parse(struct query *query, const char *text, struct where *where)
{
	struct arena *arena = query->arena;

	for (const char *rest = text;;) {
		struct comparison comparison;

		comparison.before = take(arena, &rest, strspn(rest, BLANKS "()!&|"));
		if (!*rest && where->comparisons.count) {
			where->after = comparison.before;
			return true;
		}

		const char *start = rest;

		comparison.field = take(arena, &rest, identifier_length(rest));
		comparison.suffix =
			take(arena, &rest, *rest == '.' ? 1 + identifier_length(rest + 1) : 0);
		comparison.operator=
			take(arena, &rest, starts_with(rest, "&&") ? 0 : strspn(rest, "=!<>&~"));
		comparison.operand = take(arena, &rest, operand_length(rest));
		if (!*comparison.field || !*comparison.operator|| !* comparison.operand)
			return fail(query->error, ERROR_SYNTAX,
				    "--where needs NAME OPERATOR VALUE at '%s', as in 'count > 100 "
				    "&& comm == \"dd\"'; to compare a member, give it as an "
				    "argument and use its name",
				    start);
		vec_push(arena, &where->comparisons, comparison);
	}
}

/* What the kernel has for every event. True for those that are text. */
static bool is_common(const char *field, bool *text)
{
	*text = text_is(field, "comm") || text_is(field, "COMM");
	return *text || starts_with(field, "common_") || text_is(field, "cpu") ||
	       text_is(field, "CPU");
}

/* A value as the trace shows it. */
static bool number_shown(const struct reading *reading, const char *word, uint64_t *number)
{
	for (uint32_t i = 0; reading->enumeration && i < reading->enumeration->members.count; i++) {
		*number = (uint64_t)reading->enumeration->members.at[i].value;
		if (text_is(reading->enumeration->members.at[i].name, word))
			return true;
	}
	*number = text_is(word, "true");
	if (*number || text_is(word, "false") || text_is(word, "NULL"))
		return true;

	bool negative = *word == '-';

	if (!(negative && (*number = errno_named(word + 1))) &&
	    !parse_number(word + negative, 0, number))
		return false;
	*number = negative ? -*number : *number;
	return true;
}

static bool respell_number(struct query *query, const struct reading *reading,
			   const struct fetch *fetch, struct comparison *comparison)
{
	uint64_t number;

	if (*comparison->suffix)
		return true;
	if (!number_shown(reading, comparison->operand, &number))
		return fail(query->error, ERROR_SYNTAX,
			    "--where: %s is no value of %s; put text in quotes",
			    comparison->operand, comparison->field);
	if (strpbrk(comparison->operator, "<>") &&
	    (reading->swapped ||
	     (reading->is_signed && reading->style != STYLE_UNSIGNED && *fetch->type != 's')))
		return fail(query->error, ERROR_UNSUPPORTED,
			    "--where: the kernel cannot order the values of %s; compare it with == "
			    "or !=",
			    comparison->field);

	unsigned bits = *fetch->type == 'b' ? reading->parts.at->bits : reading->bits;

	/* The kernel would compare only the low bits. */
	if (number != low_bits(number, bits) && number != (uint64_t)sign_extend(number, bits))
		return fail(query->error, ERROR_SYNTAX,
			    "--where: %s has %u bits, so it is never %s", comparison->field, bits,
			    comparison->operand);
	if (reading->swapped)
		number = __builtin_bswap64(number) >> (64 - bits);
	comparison->operand =
		*fetch->type == 's' && !starts_with(fetch->type, "sym")
			? arena_printf(query->arena, "%" PRId64, (int64_t)number)
			: arena_printf(query->arena, "%" PRIu64, low_bits(number, bits));
	return true;
}

static const char *quoted(struct arena *arena, const char *operand)
{
	return *operand == '"' || *operand == '\'' ? operand
						   : arena_printf(arena, "\"%s\"", operand);
}

/* Gives the comparison a field of its own. ERROR_UNAVAILABLE if the site cannot fetch it. */
static bool add_field(struct query *query, struct watch *watch, uint32_t column,
		      struct comparison *comparison)
{
	const struct reading *reading = &watch->readings.at[column];
	struct argument argument = *watch->event->columns.at[column].argument;
	bool text = reading->kind == READING_CHARS || reading->kind == READING_STRING ||
		    (reading->kind == READING_NUMBER && reading->items.count &&
		     !number_shown(reading, comparison->operand, &(uint64_t){ 0 }));
	struct fetch fetch;

	if (reading->kind == READING_ABSENT)
		return fail(query->error, ERROR_UNAVAILABLE, "%s has no value there",
			    comparison->field);
	if (!text && reading->kind != READING_NUMBER)
		return fail(query->error, ERROR_UNSUPPORTED,
			    "--where: %s is a struct or array; give a member as an argument, and "
			    "compare that",
			    comparison->field);
	if (text && !argument.format.name)
		argument.format.name = "string";
	if (!fetch_argument(query, &watch->probe->site, &argument, &fetch))
		return false;
	if (!fetch.type)
		fetch.type = text ? "string" : query_word(query) == 8 ? "x64" : "x32";
	if (text)
		comparison->operand = quoted(query->arena, comparison->operand);
	else if (!respell_number(query, reading, &fetch, comparison))
		return false;
	comparison->field = arena_printf(query->arena, "__where%u", watch->filter_fields.count);
	vec_push(query->arena, &watch->filter_fields,
		 arena_printf(query->arena, "%s=%s:%s", comparison->field, fetch.text, fetch.type));
	return true;
}

static bool filter_watch(struct query *query, const struct where *where, struct watch *watch)
{
	const char *filter = "";

	vec_each (given, &where->comparisons) {
		struct comparison own = *given;
		uint32_t column = 0;
		bool text;

		while (column < watch->readings.count &&
		       !text_is(watch->readings.at[column].name, own.field))
			column++;
		if (column < watch->readings.count) {
			if (!add_field(query, watch, column, &own))
				return false;
		} else if (text_is(own.field, "pid")) {
			own.field = "common_pid";
		} else if (!is_common(own.field, &text)) {
			return fail(query->error, ERROR_UNAVAILABLE,
				    "%s is not among its arguments", own.field);
		} else if (text) {
			own.operand = quoted(query->arena, own.operand);
		}
		filter = arena_printf(query->arena, "%s%s%s%s %s %s ", filter, own.before,
				      own.field, own.suffix, own.operator, own.operand);
	}
	watch->filter = arena_join(query->arena, filter, where->after);
	return true;
}

bool where_apply(struct query *query, const char *text, watch_vec *watches)
{
	struct where where = { 0 };
	string_vec warnings = { 0 };

	if (!where_parse(query, text, &where))
		return false;
	vec_each (watch, watches) {
		if (filter_watch(query, &where, watch))
			continue;
		if (query->error->code != ERROR_UNAVAILABLE)
			return false;
		watch->filter_fields.count = 0;
		vec_push(query->arena, &warnings,
			 arena_printf(query->arena,
				      "%s: the kernel cannot apply --where at %s, so all its hits "
				      "are shown: %s",
				      watch->event->point,
				      watch->event->probes.count > 1 ? "some sites" : "its site",
				      query->error->message));
	}
	if (warnings.count == watches->count)
		return fail(query->error, ERROR_UNAVAILABLE,
			    "the kernel cannot apply --where to %s: %s",
			    vec_last(watches)->event->point, query->error->message);
	vec_each (warning, &warnings)
		query_say(query, &query->warnings, *warning);
	return true;
}
