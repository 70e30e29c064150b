#include "query/flow/clauses.h"

/* These give the truth of their first argument. */
#define WRAPPERS "likely unlikely WARN WARN_ON WARN_ONCE WARN_ON_ONCE"

/* These read their arguments, and change nothing. */
#define READERS WRAPPERS " if switch return sizeof READ_ONCE IS_ERR IS_ERR_OR_NULL PTR_ERR ERR_PTR"

#define KEYWORDS \
	"if switch return sizeof struct union enum const unsigned signed char short int long void bool true false"

/* No real condition is nested so deeply. */
enum { DEEPEST = 32 };

static struct tokens unwrapped(struct tokens text)
{
	for (text = tokens_bare(text);
	     token_is_among(text, 0, WRAPPERS) && tokens_arguments(text).count;) {
		struct tokens arguments = tokens_arguments(text);

		text = tokens_bare(tokens_between(arguments, 0, tokens_find(arguments, 0, ",")));
	}
	return text;
}

static bool has_operator(struct tokens text, const char *operators)
{
	return tokens_find(text, 0, operators) < text.count;
}

static struct clause parse(struct tokens text, unsigned depth, struct arena *arena)
{
	struct clause clause = { .text = unwrapped(text) };

	text = clause.text;
	if (depth == DEEPEST || has_operator(text, ", = ?"))
		return clause;
	if (has_operator(text, "|| &&")) {
		const char *joint = has_operator(text, "||") ? "||" : "&&";

		clause.kind = *joint == '|' ? CLAUSE_ANY : CLAUSE_ALL;
		for (uint32_t first = 0, end; first < text.count; first = end + 1) {
			end = tokens_find(text, first, joint);

			struct clause item =
				parse(tokens_between(text, first, end), depth + 1, arena);

			vec_push(arena, &clause.items, item);
		}
	} else if (token_is(text, 0, "!") && !has_operator(text, "== != < > <= >= & | ^ + -")) {
		struct clause item = parse(tokens_from(text, 1), depth + 1, arena);

		clause.kind = CLAUSE_NOT;
		vec_push(arena, &clause.items, item);
	}
	return clause;
}

struct clause clause_parse(struct tokens text, struct arena *arena)
{
	return parse(text, 0, arena);
}

void clause_leaves(const struct clause *clause, struct arena *arena, leaf_vec *leaves)
{
	if (clause->kind == CLAUSE_LEAF)
		vec_push(arena, leaves, clause);
	vec_each (item, &clause->items)
		clause_leaves(item, arena, leaves);
}

enum truth clause_truth(const struct clause *clause, struct leaf_truths truths)
{
	if (clause->kind == CLAUSE_LEAF)
		return truths.of(truths.context, clause);
	if (clause->kind == CLAUSE_NOT) {
		enum truth inner = clause_truth(clause->items.at, truths);

		return inner == TRUTH_UNKNOWN ? inner : truth_of(inner == TRUTH_FALSE);
	}

	enum truth decisive = truth_of(clause->kind == CLAUSE_ANY);
	enum truth result = truth_of(clause->kind == CLAUSE_ALL);

	vec_each (item, &clause->items) {
		enum truth own = clause_truth(item, truths);

		if (own == decisive)
			return own;
		if (own == TRUTH_UNKNOWN)
			result = own;
	}
	return result;
}

const struct clause *clause_reason(const struct clause *clause, bool outcome,
				   struct leaf_truths truths)
{
	const struct clause *open = NULL;
	unsigned unknown = 0;

	if (clause->kind == CLAUSE_NOT) {
		const struct clause *inner = clause_reason(clause->items.at, !outcome, truths);

		return inner == clause->items.at ? clause : inner;
	}

	/* One item can make || true or && false, but the other outcome takes them all. */
	if (clause->kind != (outcome ? CLAUSE_ANY : CLAUSE_ALL))
		return clause;
	vec_each (item, &clause->items) {
		enum truth own = clause_truth(item, truths);

		if (own == truth_of(outcome))
			return clause_reason(item, outcome, truths);
		if (own == TRUTH_UNKNOWN) {
			open = item;
			unknown++;
		}
	}
	return unknown == 1 ? clause_reason(open, outcome, truths) : clause;
}

/* Whether an expression is the variable that a chain of members starts from, or an address. */
static bool exposes(struct tokens argument, struct tokens part)
{
	argument = tokens_bare(argument);
	if (token_is(argument, 0, "&"))
		return tokens_have(part, token_at(argument, 1));
	for (uint32_t i = 0; argument.count == 1 && i < part.count; i++)
		if (token_is(part, i, argument.at->text) &&
		    (token_is_among(part, i + 1, "-> [") || token_is(part, i - 1, "*")))
			return true;
	return false;
}

static bool call_may_change(struct tokens arguments, struct tokens part)
{
	for (uint32_t first = 0, end; first < arguments.count; first = end + 1) {
		end = tokens_find(arguments, first, ",");
		if (exposes(tokens_between(arguments, first, end), part))
			return true;
	}
	return false;
}

bool is_settled_before(struct tokens expression, struct tokens part)
{
	uint32_t start = (uint32_t)(part.at - expression.at);

	for (uint32_t i = 0; i < start + part.count; i++) {
		if (token_is_among(expression, i, "= += -= |= &= ++ --") &&
		    (i >= start || tokens_have(part, token_at(expression, i - 1))))
			return false;
		if (!token_is_name(expression, i) || !token_is(expression, i + 1, "(") ||
		    token_is_among(expression, i, READERS))
			continue;

		uint32_t end = tokens_skip(expression, i + 1);

		if (end <= start &&
		    call_may_change(tokens_between(expression, i + 2, end - 1), part))
			return false;
	}
	return true;
}

static bool starts_operand(struct tokens expression, uint32_t position)
{
	return token_is_name(expression, position) &&
	       strpbrk(token_at(expression, position), "abcdefghijklmnopqrstuvwxyz") &&
	       !token_is_among(expression, position, KEYWORDS) &&
	       !token_is_among(expression, position - 1, "-> . struct union enum");
}

/* Whether the token before a position is an operator that has no left operand. */
static bool follows_unary(struct tokens expression, uint32_t position, const char *operator)
{
	return token_is(expression, position - 1, operator) &&
	       !is_identifier_character(*token_at(expression, position - 2)) &&
	       !token_is_among(expression, position - 2, ") ]");
}

static bool has_operand(const tokens_vec *operands, struct tokens operand, struct arena *arena)
{
	vec_each (known, operands)
		if (text_is(tokens_text(*known, arena), tokens_text(operand, arena)))
			return true;
	return false;
}

void operands_find(struct tokens expression, struct arena *arena, tokens_vec *operands)
{
	for (uint32_t i = 0; i < expression.count; i++) {
		uint32_t end = i + 1;

		if (token_is(expression, i, "sizeof"))
			i = tokens_skip(expression, i + 1) - 1;
		if (!starts_operand(expression, i) || follows_unary(expression, i, "&"))
			continue;
		while (token_is_among(expression, end, "-> . ["))
			end = token_is(expression, end, "[") ? tokens_skip(expression, end)
							     : end + 2;

		struct tokens operand = tokens_between(
			expression, follows_unary(expression, i, "*") ? i - 1 : i, end);

		if (!token_is_among(expression, end, "( =") &&
		    is_settled_before(expression, operand) &&
		    !has_operand(operands, operand, arena))
			vec_push(arena, operands, operand);
	}
}
