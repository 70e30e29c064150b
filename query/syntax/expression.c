/*
 *	filter  := unary {OPERATOR (filter | WORD)}, by the operators' precedence
 *	unary   := * unary | (TYPE *) unary | ! comparison | primary {->NAME | .NAME | [N]}
 *	primary := NAME | kernel form | (filter)
 *
 * The value of an argument is a unary without operators.
 */
#include "query/syntax/expression.h"

#include "query/syntax/kernel_forms.h"
#include "query/syntax/limits.h"
#include "query/syntax/lookalikes.h"
#include "schema/base/text.h"

enum precedence { BINDS_OR_ELSE = 1, BINDS_AND_ALSO, BINDS_COMPARISON };

/* One that starts another comes after it. */
static const struct {
	const char *text;
	enum precedence precedence;
} operators[] = {
	[OPERATOR_OR_ELSE] = { "||", BINDS_OR_ELSE },
	[OPERATOR_AND_ALSO] = { "&&", BINDS_AND_ALSO },
	[OPERATOR_AND] = { "&", BINDS_COMPARISON },
	[OPERATOR_MATCH] = { "~", BINDS_COMPARISON },
	[OPERATOR_EQUAL] = { "==", BINDS_COMPARISON },
	[OPERATOR_UNEQUAL] = { "!=", BINDS_COMPARISON },
	[OPERATOR_LESS_OR_EQUAL] = { "<=", BINDS_COMPARISON },
	[OPERATOR_GREATER_OR_EQUAL] = { ">=", BINDS_COMPARISON },
	[OPERATOR_LESS] = { "<", BINDS_COMPARISON },
	[OPERATOR_GREATER] = { ">", BINDS_COMPARISON },
};

struct parser {
	struct scanner *in;
	bool filter;
	unsigned depth, steps, nodes;
	const char *comparison; /* where the latest one starts */
};

static const struct expression *parse_binary(struct parser *parser, enum precedence least);
static const struct expression *parse_unary(struct parser *parser);

const char *operator_text(enum binary_operator op)
{
	return operators[op].text;
}

const struct expression *expression_ungrouped(const struct expression *expression)
{
	while (expression->kind == EXPRESSION_GROUP)
		expression = expression->left;
	return expression;
}

const struct expression *expression_root(const struct expression *expression)
{
	while (expression->left && !expression_is_kernel_form(expression))
		expression = expression->left;
	return expression;
}

bool expression_is_special(const struct expression *expression, const char *name)
{
	return expression->kind == EXPRESSION_SPECIAL && text_is(expression->name, name);
}

/* Keeps a node that was read from `start` on. */
static const struct expression *finish(struct parser *parser, const char *start,
				       struct expression node)
{
	bool is_step = node.kind >= EXPRESSION_MEMBER && node.kind <= EXPRESSION_CAST;

	if (is_step && ++parser->steps > MAX_STEPS) {
		error_set(parser->in->error, ERROR_LIMIT,
			  "an argument may have %d members and indexes; shorten it", MAX_STEPS);
		return NULL;
	}
	if (++parser->nodes > MAX_NODES) {
		error_set(parser->in->error, ERROR_LIMIT,
			  "an expression may have %d names and operators; shorten it", MAX_NODES);
		return NULL;
	}
	node.spelling = node.kind == EXPRESSION_NAME ? node.name : scanned_since(parser->in, start);
	return arena_copy(parser->in->arena, &node, sizeof(node));
}

/* What an operator or a parenthesis holds: with `least` 0 a unary, and else all that binds so. */
static const struct expression *parse_nested(struct parser *parser, enum precedence least)
{
	const struct expression *inner = NULL;

	if (nesting_check(parser->in, ++parser->depth))
		inner = least && parser->filter ? parse_binary(parser, least) : parse_unary(parser);
	parser->depth--;
	return inner;
}

/* After "(": words, at least one star, and ")". If that is not there, nothing is consumed. */
static bool scan_type_name(struct scanner *in, struct type_name *type)
{
	const char *start = in->at, *word;

	*type = (struct type_name){ .keyword = "" };
	for (scan_blanks(in); (word = scan_identifier(in)); scan_blanks(in)) {
		if (text_is(word, "struct") || text_is(word, "union") || text_is(word, "enum"))
			type->keyword = word;
		else if (!text_is(word, "const") && !text_is(word, "volatile"))
			type->name = type->name ? arena_printf(in->arena, "%s %s", type->name, word)
						: word;
	}
	while (scan_spaced(in, "*"))
		type->stars++;
	if (type->name && type->stars && scan_spaced(in, ")"))
		return true;
	in->at = start;
	return false;
}

static bool scan_closing(struct scanner *in, const char *token)
{
	scan_blanks(in);
	return scan_required(in, token);
}

static const struct expression *parse_suffixes(struct parser *parser, const char *start,
					       const struct expression *left)
{
	struct scanner *in = parser->in;

	while (left) {
		struct expression node = { .kind = EXPRESSION_INDEX, .left = left };
		uint64_t index;

		if (scan(in, "[")) {
			scan_blanks(in);

			bool negative = scan(in, "-");

			if (!scan_number(in, INT32_MAX, &index) || !scan_closing(in, "]"))
				return NULL;
			node.number = negative ? -(int64_t)index : (int64_t)index;
		} else if (scan(in, ".") || scan(in, "->")) {
			node.kind = in->at[-1] == '.' ? EXPRESSION_MEMBER : EXPRESSION_ARROW;
			if (!(node.name = scan_identifier(in)) && !scan_expected(in, "a member"))
				return NULL;
		} else {
			break;
		}
		left = finish(parser, start, node);
	}
	return left;
}

static const struct expression *parse_unary(struct parser *parser)
{
	struct scanner *in = parser->in;
	struct expression node = { .kind = EXPRESSION_NAME };

	scan_blanks(in);

	const char *start = parser->comparison = in->at;

	if (scan(in, "*")) {
		node.kind = EXPRESSION_DEREF;
	} else if (parser->filter && scan(in, "!")) {
		/* As in the kernel's filters, it negates a whole comparison. */
		node.kind = EXPRESSION_NOT;
	} else if (scan(in, "(")) {
		node.kind = scan_type_name(in, &node.type) ? EXPRESSION_CAST : EXPRESSION_GROUP;
	} else {
		node.name = scan_identifier(in);
		return parse_suffixes(parser, start,
				      node.name ? finish(parser, start, node)
						: kernel_form_scan(in, parser->depth));
	}
	node.left = parse_nested(parser, node.kind == EXPRESSION_GROUP ? BINDS_OR_ELSE
					 : node.kind == EXPRESSION_NOT ? BINDS_COMPARISON
								       : 0);
	if (!node.left || node.kind != EXPRESSION_GROUP)
		return node.left ? finish(parser, start, node) : NULL;
	return scan_closing(in, ")") ? parse_suffixes(parser, start, finish(parser, start, node))
				     : NULL;
}

/* 0 if there is none, or its quote is not closed. */
static size_t word_length(const char *text)
{
	if (*text != '"' && *text != '\'')
		return strcspn(text, BLANKS "()&|");
	for (size_t i = 1; text[i]; i += text[i] == '\\' && text[i + 1] ? 2 : 1)
		if (text[i] == *text)
			return i + 1;
	return 0;
}

/* A value as a trace shows it, or text, which needs no quotes if it has no blank or ()&|. */
static const struct expression *parse_word(struct parser *parser)
{
	struct scanner *in = parser->in;

	scan_blanks(in);

	const char *start = in->at;

	in->at += strchr("=!<>~", *start) ? 0 : word_length(start);
	if (in->at == start && !scan_expected(in, "a value"))
		return NULL;

	const struct expression *word =
		finish(parser, start, (struct expression){ .kind = EXPRESSION_WORD });

	return !word || strchr("\"'", *start) || lookalikes_refuse(word->spelling, in->error)
		       ? word
		       : NULL;
}

static bool scan_operator(struct scanner *in, enum precedence least, enum binary_operator *op)
{
	const char *next = in->at + strspn(in->at, BLANKS);

	for (*op = 0; *op < COUNT_OF(operators); ++*op)
		if (starts_with(next, operators[*op].text))
			return operators[*op].precedence >= least &&
			       scan_spaced(in, operators[*op].text);
	return false;
}

static const struct expression *parse_binary(struct parser *parser, enum precedence least)
{
	scan_blanks(parser->in);

	const char *start = parser->in->at;
	struct expression node = { .kind = EXPRESSION_BINARY, .left = parse_unary(parser) };

	while (node.left && scan_operator(parser->in, least, &node.op)) {
		enum precedence own = operators[node.op].precedence;

		node.right = own == BINDS_COMPARISON ? parse_word(parser)
						     : parse_binary(parser, own + 1);
		node.left = node.right ? finish(parser, start, node) : NULL;
	}
	return node.left;
}

const struct expression *expression_scan(struct scanner *scanner)
{
	return parse_unary(&(struct parser){ .in = scanner });
}

bool filter_needs_comparison(const char *text, struct error *error)
{
	return fail(error, ERROR_SYNTAX,
		    "--where needs NAME OPERATOR VALUE at '%s', as in 'count > 100 && comm == "
		    "\"dd\"'; to compare a member, give it as an argument and use its name",
		    text);
}

const struct expression *filter_parse(const char *text, struct arena *arena, struct error *error)
{
	struct scanner in = { "filter", text, text, arena, error };
	struct parser parser = { .in = &in, .filter = true };
	const struct expression *filter = parse_binary(&parser, BINDS_OR_ELSE);

	scan_blanks(&in);
	if (filter && (!*in.at || scan_expected(&in, *in.at == '=' ? "==" : "&&, || or its end")))
		return filter;
	if (!filter && error->code == ERROR_SYNTAX && !lookalike_advice(error->message) &&
	    (*in.at || in.at == text))
		filter_needs_comparison(parser.comparison, error);
	return NULL;
}
