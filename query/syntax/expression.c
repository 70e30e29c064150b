#include "query/syntax/expression.h"

#include "schema/base/text.h"

bool expression_is_kernel_form(const struct expression *expression)
{
	switch (expression->kind) {
	case EXPRESSION_REGISTER:
	case EXPRESSION_SPECIAL:
	case EXPRESSION_IMMEDIATE:
	case EXPRESSION_IMMEDIATE_TEXT:
	case EXPRESSION_AT:
	case EXPRESSION_FETCH:
		return true;
	default:
		return false;
	}
}

bool expression_is_step(const struct expression *expression)
{
	enum expression_kind kind = expression->kind;

	return kind == EXPRESSION_GROUP || kind == EXPRESSION_MEMBER || kind == EXPRESSION_ARROW ||
	       kind == EXPRESSION_INDEX || kind == EXPRESSION_DEREF || kind == EXPRESSION_CAST;
}

bool expression_computes(const struct expression *expression)
{
	enum expression_kind kind = expression->kind;

	return kind == EXPRESSION_NOT || kind == EXPRESSION_COMPLEMENT ||
	       kind == EXPRESSION_MINUS || kind == EXPRESSION_PLUS || kind == EXPRESSION_BINARY;
}

const struct expression *expression_ungrouped(const struct expression *expression)
{
	while (expression->kind == EXPRESSION_GROUP)
		expression = expression->left;
	return expression;
}

const struct expression *expression_root(const struct expression *expression)
{
	while (expression_is_step(expression) || expression->kind == EXPRESSION_PER_CPU ||
	       expression->kind == EXPRESSION_PER_CPU_PTR || expression->kind == EXPRESSION_ENTRY ||
	       expression->kind == EXPRESSION_FIRST)
		expression = expression->left;
	return expression;
}

bool expression_mentions(const struct expression *expression, const char *name)
{
	if (!expression)
		return false;
	if (expression->kind == EXPRESSION_NAME || expression->kind == EXPRESSION_SPECIAL)
		return name ? text_is(expression->name, name) : expression->kind == EXPRESSION_NAME;
	if (expression->kind == EXPRESSION_PASSED)
		return !name;
	return expression_mentions(expression->left, name) ||
	       expression_mentions(expression->right, name) ||
	       expression_mentions(expression->third, name);
}

bool expression_is_special(const struct expression *expression, const char *name)
{
	return expression->kind == EXPRESSION_SPECIAL && text_is(expression->name, name);
}

struct qualified_name name_split(struct arena *arena, const char *name)
{
	const char *at = strchr(name, '@');

	if (!at)
		return (struct qualified_name){ name, NULL };
	return (struct qualified_name){ arena_strndup(arena, name, (size_t)(at - name)), at + 1 };
}

const struct expression *filters_join(struct arena *arena, const struct expression *left,
				      const struct expression *right)
{
	struct expression both = { .kind = EXPRESSION_BINARY,
				   .op = OPERATOR_AND_ALSO,
				   .left = left,
				   .right = right,
				   .spelling = arena_printf(arena, "(%s) && (%s)", left->spelling,
							    right->spelling) };

	return arena_copy(arena, &both, sizeof(both));
}
