#include "query/syntax/expression.h"

#include "schema/base/text.h"

const struct expression *expression_ungrouped(const struct expression *expression)
{
	while (expression->kind == EXPRESSION_GROUP)
		expression = expression->left;
	return expression;
}

const struct expression *expression_root(const struct expression *expression)
{
	while ((expression->kind >= EXPRESSION_GROUP && expression->kind <= EXPRESSION_CAST) ||
	       (expression->kind >= EXPRESSION_PER_CPU && expression->kind <= EXPRESSION_ENTRY))
		expression = expression->left;
	return expression;
}

bool expression_mentions(const struct expression *expression, const char *name)
{
	if (!expression)
		return false;
	if (expression->kind == EXPRESSION_NAME || expression->kind == EXPRESSION_SPECIAL)
		return name ? text_is(expression->name, name) : expression->kind == EXPRESSION_NAME;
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
