#include "query/syntax/name_filter.h"

#include <ctype.h>
#include <fnmatch.h>

#include "query/syntax/limits.h"
#include "query/syntax/lookalikes.h"
#include "schema/base/text.h"

struct name_filter {
	char joiner; /* '!', '&', '|', or 0 for a glob */
	const char *glob;
	const char *group, *event; /* the glob's two halves, if it has them */
	VEC(const struct name_filter *) operands;
	bool names_group;
};

struct parser {
	const char *text, *at;
	struct arena *arena;
	struct error *error;
	unsigned depth;
};

static const struct name_filter *parse_list(struct parser *parser, char joiner);

static bool accept(struct parser *parser, char token)
{
	while (isspace((unsigned char)*parser->at))
		parser->at++;
	if (*parser->at != token)
		return false;
	if (token)
		parser->at++;
	return true;
}

static const struct name_filter *expected(const struct parser *parser, const char *what)
{
	error_set(parser->error, ERROR_SYNTAX, "filter '%s' needs %s %s%s", parser->text, what,
		  *parser->at ? "before " : "at its end", parser->at);
	return NULL;
}

static const struct name_filter *parse_glob(struct parser *parser)
{
	struct name_filter *filter = arena_new(parser->arena, struct name_filter);
	const char *start = parser->at;

	/* The ! of [!a] is the glob's own. */
	for (const char *at = start; *at && !isspace((unsigned char)*at) &&
				     (!strchr("!&|()", *at) || (at > start && at[-1] == '['));
	     parser->at = at)
		at += *at == '\\' && at[1] ? 2 : 1;
	if (parser->at == start)
		return expected(parser, "a name or glob");
	filter->glob = arena_strndup(parser->arena, start, (size_t)(parser->at - start));

	size_t group_length = strcspn(filter->glob, ":/");

	filter->names_group = filter->glob[group_length];
	filter->event = filter->glob;
	if (filter->names_group) {
		filter->group = arena_strndup(parser->arena, filter->glob, group_length);
		filter->event += group_length + 1;
	}
	return filter;
}

static const struct name_filter *parse_operand(struct parser *parser)
{
	bool negated = accept(parser, '!');

	if (!negated && !accept(parser, '('))
		return parse_glob(parser);
	if (++parser->depth > MAX_NESTING) {
		error_set(parser->error, ERROR_LIMIT, "a filter may nest %d deep; simplify it",
			  MAX_NESTING);
		return NULL;
	}

	const struct name_filter *inner = negated ? parse_operand(parser) : parse_list(parser, '|');

	parser->depth--;
	if (!inner)
		return NULL;
	if (!negated)
		return accept(parser, ')') ? inner : expected(parser, ")");

	struct name_filter *negation = arena_new(parser->arena, struct name_filter);

	*negation = (struct name_filter){ .joiner = '!', .names_group = inner->names_group };
	vec_push(parser->arena, &negation->operands, inner);
	return negation;
}

static const struct name_filter *parse_list(struct parser *parser, char joiner)
{
	struct name_filter *list = arena_new(parser->arena, struct name_filter);

	list->joiner = joiner;
	do {
		const struct name_filter *operand =
			joiner == '|' ? parse_list(parser, '&') : parse_operand(parser);

		if (!operand)
			return NULL;
		list->names_group |= operand->names_group;
		vec_push(parser->arena, &list->operands, operand);
	} while (accept(parser, joiner));
	return list->operands.count == 1 ? list->operands.at[0] : list;
}

const struct name_filter *name_filter_parse(const char *text, struct arena *arena,
					    struct error *error)
{
	struct parser parser = { text, text, arena, error, 0 };

	if (strlen(text) > MAX_DEFINITION) {
		error_set(error, ERROR_LIMIT, "a filter may have %d bytes; shorten it",
			  MAX_DEFINITION);
		return NULL;
	}

	const struct name_filter *filter =
		lookalikes_refuse(text, error) ? parse_list(&parser, '|') : NULL;

	return !filter || accept(&parser, '\0') ? filter : expected(&parser, "& or |");
}

struct subject {
	const char *name;
	const char *group; /* of an event, or NULL */
	bool in_default_group;
};

static bool matches(const struct name_filter *filter, const struct subject *subject)
{
	if (!filter->joiner && !subject->group)
		return fnmatch(filter->glob, subject->name, 0) == 0;
	if (!filter->joiner)
		return (filter->group ? fnmatch(filter->group, subject->group, 0) == 0
				      : subject->in_default_group) &&
		       fnmatch(filter->event, subject->name, 0) == 0;
	if (filter->joiner == '!')
		return !matches(filter->operands.at[0], subject);
	vec_each (operand, &filter->operands)
		if (matches(*operand, subject) == (filter->joiner == '|'))
			return filter->joiner == '|';
	return filter->joiner == '&';
}

bool name_filter_matches(const struct name_filter *filter, const char *name)
{
	return matches(filter, &(struct subject){ .name = name });
}

bool name_filter_matches_event(const struct name_filter *filter, const char *group,
			       const char *event, const char *default_group)
{
	struct subject subject = { event, group, !default_group || text_is(group, default_group) };

	return (subject.in_default_group || filter->names_group) && matches(filter, &subject);
}

bool any_glob_matches(const char *const *globs, size_t count, const char *text)
{
	for (size_t i = 0; i < count; i++)
		if (fnmatch(globs[i], text, 0) == 0)
			return true;
	return false;
}

const char *glob_prefix(const char *glob, struct arena *arena)
{
	return arena_strndup(arena, glob, strcspn(glob, "*?[\\"));
}

const char *name_filter_prefix(const struct name_filter *filter, struct arena *arena)
{
	if (filter->joiner == '&')
		return name_filter_prefix(filter->operands.at[0], arena);
	return filter->joiner ? "" : glob_prefix(filter->glob, arena);
}

const struct name_filter *name_filter_and(const struct name_filter *first,
					  const struct name_filter *second, struct arena *arena)
{
	struct name_filter *both = arena_new(arena, struct name_filter);

	both->joiner = '&';
	vec_push(arena, &both->operands, first);
	vec_push(arena, &both->operands, second);
	return second ? both : NULL;
}
