/* Gives one text to every parser, and checks that what they accept is fit for kprobe_events. */
#include <ctype.h>

#include "query/syntax/definition.h"
#include "query/syntax/name_filter.h"
#include "schema/base/text.h"
#include "tests/fuzz/fuzz.h"

/* Leaves the error blank for the next parser. */
static bool accepted(bool ok, struct error *error)
{
	require(ok || *error->message);
	require(ok || error->code == ERROR_SYNTAX || error->code == ERROR_LIMIT ||
		error->code == ERROR_UNSUPPORTED);
	*error = (struct error){ 0 };
	return ok;
}

/* The kernel splits words at blanks, commands at newlines and ';', and comments at '#'. */
static void check_word(const char *word)
{
	require(!word || *word);
	for (const char *c = word; c && *c; c++)
		require(isgraph((unsigned char)*c) && !strchr("#;=", *c));
}

/* Only the kernel's own forms reach it as they were typed. */
static void check_tree(const struct expression *node)
{
	if (!node)
		return;

	const struct expression *operands[] = { node->left, node->right, node->third };

	require(*node->spelling);
	if (expression_is_kernel_form(node))
		check_word(node->spelling);
	for (size_t i = 0; i < COUNT_OF(operands); i++) {
		require(!operands[i] || strstr(node->spelling, operands[i]->spelling));
		check_tree(operands[i]);
	}
}

static void check_definition(const struct definition *definition, struct arena *arena)
{
	require(!definition->group || is_event_name(definition->group, true));
	require(!definition->event || is_event_name(definition->event, false));
	check_word(definition->group);
	check_word(definition->event);
	require(definition->point.function || definition->point.file);
	require((definition->point.kind == POINT_PATTERN) == (definition->point.pattern != NULL));
	require(*point_text(&definition->point, arena));
	require(definition->arguments.count <= MAX_ARGUMENTS);
	check_tree(definition->filter);
	vec_each (argument, &definition->arguments) {
		check_tree(argument->expression);
		require(!argument->name || strlen(argument->name) <= MAX_ARGUMENT_NAME);
		require(argument->format.count <= MAX_ELEMENTS);
		check_word(argument->name);
		check_word(format_text(arena, argument->format));
	}
}

static void check_filter(const struct name_filter *filter, const char *text, struct arena *arena)
{
	const char *prefix = name_filter_prefix(filter, arena);
	const char *names[] = { "",	   "a",	   "vfs_read",
				"__crc_x", prefix, arena_printf(arena, "%.24s", text) };

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		bool matches = name_filter_matches(filter, names[i]);
		bool own = name_filter_matches_event(filter, "probe", names[i], "probe");
		bool foreign = name_filter_matches_event(filter, "other", names[i], "probe");

		require(!matches || starts_with(names[i], prefix));
		require(strpbrk(text, ":/") || (own == matches && !foreign));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct arena arena;
	struct definition definition;
	struct line_range range;
	struct error error = { 0 };

	arena_init(&arena);
	DEFER(arena_free, &arena);

	char *text = strndup((const char *)data, size);

	require(text);
	if (accepted(definition_parse(text, &arena, &definition, &error), &error))
		check_definition(&definition, &arena);
	if (accepted(definition_parse_first_syntax(text, &arena, &definition, &error), &error))
		check_definition(&definition, &arena);
	if (accepted(line_range_parse(text, &arena, &range, &error), &error))
		require(range.point.number <= range.last && range.last <= UINT32_MAX);

	const struct expression *where = filter_parse(text, &arena, &error);

	if (accepted(where, &error))
		check_tree(where);

	const struct name_filter *filter = name_filter_parse(text, &arena, &error);

	if (accepted(filter, &error))
		check_filter(filter, text, &arena);
	free(text);
	return 0;
}
