#include "query/trace/where.h"

#include "query/syntax/lookalikes.h"
#include "query/trace/comparison.h"
#include "schema/base/text.h"

#define BLANKS " \t\r\n"

struct where {
	VEC(struct comparison) comparisons;
	const char *after;
	string_vec arguments; /* the names that some watch has, which then mean nothing else */
};

static const char *take(struct arena *arena, const char **rest, size_t length)
{
	char *word = arena_strndup(arena, *rest, length);

	*rest += length + strspn(*rest + length, BLANKS);
	return word;
}

/* 0 if there is none, or its quote is not closed. */
static size_t operand_length(const char *text)
{
	if (*text != '"' && *text != '\'')
		return strcspn(text, BLANKS "()&|");
	for (size_t i = 1; text[i]; i += text[i] == '\\' && text[i + 1] ? 2 : 1)
		if (text[i] == *text)
			return i + 1;
	return 0;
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
		comparison.relation =
			take(arena, &rest, starts_with(rest, "&&") ? 0 : strspn(rest, "=!<>&~"));
		comparison.operand = take(arena, &rest, operand_length(rest));
		if (!*comparison.field || !*comparison.relation || !*comparison.operand)
			return fail(query->error, ERROR_SYNTAX,
				    "--where needs NAME OPERATOR VALUE at '%s', as in 'count > 100 "
				    "&& comm == \"dd\"'; to compare a member, give it as an "
				    "argument and use its name",
				    start);
		if (!strchr("\"'", *comparison.operand) &&
		    !lookalikes_refuse(comparison.operand, query->error))
			return false;
		vec_push(arena, &where->comparisons, comparison);
	}
}

/* For what the kernel has with every event. ERROR_UNAVAILABLE if it is none of that. */
static bool respell_common(struct query *query, const struct where *where,
			   struct comparison *comparison)
{
	const char *field = comparison->field;
	bool taken = false;

	vec_each (name, &where->arguments)
		taken |= text_is(*name, field);
	if (!taken && strcasecmp(field, "comm") == 0)
		return comparison_respell_text(query, comparison);
	if (!taken && text_is(field, "pid"))
		comparison->field = "common_pid";
	return (!taken &&
		(starts_with(comparison->field, "common_") || strcasecmp(field, "cpu") == 0)) ||
	       fail(query->error, ERROR_UNAVAILABLE, "%s is not among its arguments", field);
}

/* Gives the comparison a field of its own. ERROR_UNAVAILABLE if the site cannot fetch it. */
static bool add_field(struct query *query, struct watch *watch, uint32_t column,
		      struct comparison *comparison)
{
	const struct reading *reading = &watch->readings.at[column];
	struct argument argument = *watch->event->columns.at[column].argument;
	bool text = comparison_is_of_text(comparison, reading);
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
	if (!(text ? comparison_respell_text(query, comparison)
		   : comparison_respell_number(query, comparison, reading, fetch.type)))
		return false;
	watch->filters_text |= text && strchr("+-@", *fetch.text) &&
			       !(reading->kind == READING_CHARS && reading->whole);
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

		while (column < watch->readings.count &&
		       !text_is(watch->readings.at[column].name, own.field))
			column++;
		if (!(column < watch->readings.count ? add_field(query, watch, column, &own)
						     : respell_common(query, where, &own)))
			return false;
		filter = arena_printf(query->arena, "%s%s%s%s %s %s ", filter, own.before,
				      own.field, own.suffix, own.relation, own.operand);
	}
	watch->filter = arena_join(query->arena, filter, where->after);
	return true;
}

static bool compares_absent_result(struct query *query, const struct where *where,
				   const struct watch *watch)
{
	if (!watch->event->on_return || site_result(query, &watch->probe->site) != RESULT_VOID)
		return false;
	vec_each (comparison, &where->comparisons)
		if (text_is(comparison->field, "retval"))
			return true;
	return false;
}

bool where_apply(struct query *query, const char *text, watch_vec *watches)
{
	struct where where = { 0 };
	string_vec warnings = { 0 };

	if (!where_parse(query, text, &where))
		return false;
	vec_each (watch, watches)
		vec_each (reading, &watch->readings)
			vec_push(query->arena, &where.arguments, reading->name);
	strings_sort_unique(&where.arguments);
	vec_each (watch, watches) {
		if (filter_watch(query, &where, watch))
			continue;
		if (query->error->code != ERROR_UNAVAILABLE)
			return false;
		if (compares_absent_result(query, &where, watch)) {
			watch->dropped = true;
			vec_push(query->arena, &warnings,
				 arena_printf(query->arena,
					      "%s has no result for --where to compare, so it is "
					      "not traced",
					      watch->event->point));
			continue;
		}
		watch->filter_fields.count = 0;
		watch->filters_text = false;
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
