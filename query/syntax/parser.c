/*
 * C's expressions without side effects, by precedence climbing:
 *
 *	choice  := binary [? choice : choice]
 *	binary  := unary {OPERATOR unary}
 *	unary   := (* | & | ! | ~ | - | + | sizeof | (TYPE)) unary | postfix
 *	postfix := primary {->NAME | .NAME | [choice]}
 *	primary := NAME[@FILE] | literal | kernel form | (choice) | NAME(...)
 *
 * A filter may also compare a name with a word that is no C, as in comm ~ kworker/?:1.
 */
#include <ctype.h>

#include "query/syntax/kernel_forms.h"
#include "query/syntax/limits.h"
#include "query/syntax/lookalikes.h"
#include "query/syntax/network.h"
#include "query/syntax/tokens.h"
#include "schema/base/text.h"

struct parser {
	struct scanner *in;
	bool filter, as_kernel;
	unsigned depth, nodes;
	const struct typedefs *typedefs; /* or NULL, and then: */
	bool guessed;
};

/* What follows a name with parentheses: e for an expression, t for a type, m for members. */
static const struct {
	const char *name, *takes;
	enum expression_kind kind;
} calls[] = {
	{ "offsetof", "tm", EXPRESSION_OFFSETOF },
	{ "container_of", "etm", EXPRESSION_CONTAINER },
	{ "per_cpu", "ee", EXPRESSION_PER_CPU },
	{ "this_cpu_read", "e", EXPRESSION_PER_CPU },
	{ "per_cpu_ptr", "ee", EXPRESSION_PER_CPU_PTR },
	{ "this_cpu_ptr", "e", EXPRESSION_PER_CPU_PTR },
	{ "$entry", "e", EXPRESSION_ENTRY },
};

static const struct expression *parse_binding(struct parser *parser, enum precedence least);

/* Keeps a node that was read from `start` on. */
static const struct expression *finish(struct parser *parser, const char *start,
				       struct expression node)
{
	unsigned steps = 0;

	for (const struct expression *step = &node;
	     step->kind >= EXPRESSION_GROUP && step->kind <= EXPRESSION_CAST; step = step->left)
		steps += step->kind != EXPRESSION_GROUP;
	if (steps > MAX_STEPS) {
		error_set(parser->in->error, ERROR_LIMIT,
			  "an argument may have %d members and indexes; shorten it", MAX_STEPS);
		return NULL;
	}
	if (++parser->nodes > MAX_NODES) {
		error_set(parser->in->error, ERROR_LIMIT,
			  "an expression may have %d names, numbers and operators; shorten it",
			  MAX_NODES);
		return NULL;
	}
	node.spelling = node.kind == EXPRESSION_NAME ? node.name : scanned_since(parser->in, start);
	return arena_copy(parser->in->arena, &node, sizeof(node));
}

/* What a prefix operator, a parenthesis or a bracket holds. */
static const struct expression *parse_nested(struct parser *parser, enum precedence least)
{
	const struct expression *inner =
		nesting_check(parser->in, ++parser->depth) ? parse_binding(parser, least) : NULL;

	parser->depth--;
	return inner;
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

		if (scan_spaced(in, "[")) {
			if (!(node.right = parse_nested(parser, BINDS_CHOICE)) ||
			    !scan_closing(in, "]"))
				return NULL;
		} else if (scan_spaced(in, ".") || scan_spaced(in, "->")) {
			node.kind = in->at[-1] == '.' ? EXPRESSION_MEMBER : EXPRESSION_ARROW;
			scan_blanks(in);
			if (!(node.name = scan_identifier(in)) && !scan_expected(in, "a member"))
				return NULL;
		} else {
			break;
		}
		left = finish(parser, start, node);
	}
	return left;
}

static const struct expression *parse_members(struct parser *parser)
{
	scan_blanks(parser->in);

	const char *start = parser->in->at, *name = scan_identifier(parser->in);

	if (!name && !scan_expected(parser->in, "a member"))
		return NULL;
	return parse_suffixes(parser, start,
			      finish(parser, start,
				     (struct expression){ .kind = EXPRESSION_NAME, .name = name }));
}

/* After the opening parenthesis. */
static bool parse_call(struct parser *parser, const char *takes, struct expression *node)
{
	for (; *takes; takes++) {
		const struct expression **operand =
			*takes == 'e' && !node->left ? &node->left : &node->right;

		if (*takes == 't'
			    ? !scan_type_name(parser->in, &node->type) &&
				      !scan_expected(parser->in, "a type")
			    : !(*operand = *takes == 'm' ? parse_members(parser)
							 : parse_nested(parser, BINDS_CHOICE)))
			return false;
		if (!scan_closing(parser->in, takes[1] ? "," : ")"))
			return false;
	}
	return true;
}

static const struct expression *parse_named(struct parser *parser)
{
	struct scanner *in = parser->in;
	const char *start = in->at;
	struct expression node = { .kind = EXPRESSION_NAME };

	scan(in, "$");
	scan_identifier(in);
	if (*start != '$')
		in->at += file_suffix_length(in->at);
	node.name = scanned_since(in, start);
	if (!scan_spaced(in, "(")) {
		in->at = *start == '$' ? start : in->at;
		return *start == '$' ? kernel_form_scan(in, parser->depth)
				     : finish(parser, start, node);
	}
	for (size_t i = 0; i < COUNT_OF(calls); i++) {
		node.kind = calls[i].kind;
		if (text_is(node.name, calls[i].name))
			return parse_call(parser, calls[i].takes, &node)
				       ? finish(parser, start, node)
				       : NULL;
	}

	/* Only an index knows which accessors there are, but each takes one argument. */
	node.kind = EXPRESSION_CALL;
	if (*start != '$' && !scan_spaced(in, ")")) {
		if (!(node.left = parse_nested(parser, BINDS_CHOICE)))
			return NULL;
		if (!scan_spaced(in, ","))
			return scan_closing(in, ")") ? finish(parser, start, node) : NULL;
	}
	error_set(in->error, ERROR_SYNTAX,
		  "%s '%s' calls %s, and a probe runs no function; there are accessors of one "
		  "pointer, such as tcp_sk, and " BUILT_IN_CALLS,
		  in->what, in->text, node.name);
	return NULL;
}

/* The kernel's +8(...) and -u8(...), as opposed to a number with a sign. */
static bool is_fetch(const char *text)
{
	const char *digits = text + 1 + (*text && text[1] == 'u');

	return (*text == '+' || *text == '-') && isdigit((unsigned char)*digits) &&
	       digits[strspn(digits, IDENTIFIER_CHARACTERS)] == '(';
}

static const struct expression *parse_primary(struct parser *parser)
{
	struct scanner *in = parser->in;
	const char *start = in->at;
	struct expression node = { .kind = EXPRESSION_GROUP };

	if (identifier_length(start) || *start == '$')
		return parse_named(parser);
	if (isdigit((unsigned char)*start) || *start == '"' || *start == '\'')
		return scan_literal(in, &node) ? finish(parser, start, node) : NULL;
	if (!scan(in, "("))
		return kernel_form_scan(in, parser->depth);
	node.left = parse_nested(parser, BINDS_CHOICE);
	return node.left && scan_closing(in, ")") ? finish(parser, start, node) : NULL;
}

/* The length of the word after a comparison's operator, if the comparison ends with it; else 0. */
static size_t last_word(const char *text)
{
	size_t length = strchr("=!<>~", *text) ? 0 : word_length(text);
	const char *rest = text + length + strspn(text + length, BLANKS);

	return !*rest || *rest == ')' || starts_with(rest, "&&") || starts_with(rest, "||") ? length
											    : 0;
}

/* Whether NAME OPERATOR WORD comes next. */
static bool is_word_comparison(struct scanner in)
{
	enum binary_operator op;

	scan_blanks(&in);
	if (!scan_identifier(&in) || (scan(&in, ".") && !scan_identifier(&in)) ||
	    !scan_operator(&in, BINDS_AND, &op) || op < OPERATOR_AND)
		return false;
	scan_blanks(&in);
	return last_word(in.at);
}

/* After "(". Until the site is known, a name's spelling has to say whether it is a typedef. */
static bool parse_cast(struct parser *parser, struct type_name *type)
{
	enum cast_reading reading = scan_cast(parser->in, type);

	if (reading != CAST_IF_TYPEDEF)
		return reading == SURE_CAST;
	if (parser->typedefs)
		return parser->typedefs->has(parser->typedefs->context, type->name);
	parser->guessed = true;
	return type_name_looks_like_typedef(type->name);
}

/* Parentheses after sizeof are never a cast, so sizeof(u64) - 1 is a difference. */
static const struct expression *parse_sized(struct parser *parser)
{
	struct scanner *in = parser->in;

	scan_blanks(in);

	const char *start = in->at;

	if (*start != '(')
		return parse_nested(parser, BINDS_UNARY);
	return parse_suffixes(parser, start, parse_primary(parser));
}

static bool scan_prefix(struct parser *parser, struct expression *node)
{
	struct scanner *in = parser->in;
	static const char marks[] = "*&!~-+";
	static const enum expression_kind kinds[] = { EXPRESSION_DEREF, EXPRESSION_ADDRESS,
						      EXPRESSION_NOT,	EXPRESSION_COMPLEMENT,
						      EXPRESSION_MINUS, EXPRESSION_PLUS };
	const char *start = in->at, *mark = *start ? strchr(marks, *start) : NULL;

	if (mark && !is_fetch(start) && !starts_with(start, "--") && !starts_with(start, "++")) {
		node->kind = kinds[mark - marks];
		in->at++;
	} else if (identifier_length(start) == strlen("sizeof") && scan(in, "sizeof")) {
		node->kind = EXPRESSION_SIZEOF;
	} else if (scan(in, "(") && parse_cast(parser, &node->type)) {
		node->kind = EXPRESSION_CAST;
	} else {
		in->at = start;
	}
	return in->at != start;
}

static const struct expression *parse_unary(struct parser *parser)
{
	struct scanner *in = parser->in;
	struct expression node = { 0 };

	scan_blanks(in);

	const char *start = in->at;

	if (!scan_prefix(parser, &node))
		return parse_suffixes(parser, start, parse_primary(parser));
	if (node.kind == EXPRESSION_SIZEOF && scan_sized_type(in, &node.type))
		return finish(parser, start, node);
	if (node.kind == EXPRESSION_SIZEOF)
		node.left = parse_sized(parser);
	else if (node.kind == EXPRESSION_NOT && parser->as_kernel && is_word_comparison(*in))
		node.left = parse_nested(parser, BINDS_AND);
	else
		node.left = parse_nested(parser, BINDS_UNARY);
	return node.left ? finish(parser, start, node) : NULL;
}

/* Whether the next `length` characters are an expression that binds so. It consumes nothing. */
static bool is_expression(const struct parser *parser, size_t length, enum precedence least)
{
	struct scanner in = *parser->in;

	in.text = in.at = arena_strndup(in.arena, in.at, length);
	in.error = &(struct error){ 0 };
	return parse_binding(&(struct parser){ .in = &in, .depth = parser->depth }, least) &&
	       !*in.at;
}

static bool is_filter_name(const struct expression *left)
{
	return left->kind == EXPRESSION_NAME ||
	       (left->kind == EXPRESSION_MEMBER && left->left->kind == EXPRESSION_NAME);
}

/* Reads the right operand of a node that has its left one and its operator. */
static bool parse_right(struct parser *parser, struct expression *node)
{
	struct scanner *in = parser->in;
	enum precedence tighter = operator_precedence(node->op) + 1;

	scan_blanks(in);

	const char *start = in->at;
	size_t length = parser->filter && node->op >= OPERATOR_AND && is_filter_name(node->left)
				? last_word(start)
				: 0;

	size_t address = !length && node->op >= OPERATOR_EQUAL
				 ? network_address_read(start, &(struct network_address){ 0 })
				 : 0;

	if (address) {
		in->at += address;
		return (node->right = finish(parser, start,
					     (struct expression){ .kind = EXPRESSION_WORD }));
	}
	node->compares_word = length && is_expression(parser, length, tighter);
	if (!length || node->compares_word ||
	    (node->op != OPERATOR_MATCH && is_expression(parser, length, BINDS_CHOICE)))
		return (node->right = parse_binding(parser, tighter));

	in->at += length;
	node->compares_word = true;
	node->right = finish(parser, start, (struct expression){ .kind = EXPRESSION_WORD });
	return node->right && lookalikes_refuse(node->right->spelling, in->error);
}

static const struct expression *parse_binding(struct parser *parser, enum precedence least)
{
	struct scanner *in = parser->in;

	scan_blanks(in);

	const char *start = in->at;
	struct expression node = { .kind = EXPRESSION_BINARY, .left = parse_unary(parser) };

	while (node.left && scan_operator(in, least, &node.op))
		node.left = parse_right(parser, &node) ? finish(parser, start, node) : NULL;
	if (!node.left || least > BINDS_CHOICE || !scan_spaced(in, "?"))
		return node.left;

	/* Between ? and :, a colon ends a word. */
	bool filter = parser->filter;

	parser->filter = false;
	node = (struct expression){ .kind = EXPRESSION_CHOICE,
				    .left = node.left,
				    .right = parse_nested(parser, BINDS_CHOICE) };
	parser->filter = filter;
	return node.right && scan_closing(in, ":") &&
			       (node.third = parse_nested(parser, BINDS_CHOICE))
		       ? finish(parser, start, node)
		       : NULL;
}

static const struct expression *parse_whole(struct parser parser)
{
	const struct expression *root = parse_binding(&parser, BINDS_CHOICE);

	if (!root || !parser.guessed)
		return root;

	struct expression *marked = arena_copy(parser.in->arena, root, sizeof(*root));

	marked->guessed = true;
	marked->is_filter = parser.filter;
	marked->as_kernel = parser.as_kernel;
	return marked;
}

/* The same for what must end with its text. */
static const struct expression *parse_to_end(struct parser parser)
{
	struct scanner *in = parser.in;
	const struct expression *root = parse_whole(parser);

	scan_blanks(in);
	if (!root || !*in->at)
		return root;
	scan_expected(in, *in->at == '=' ? "==" : "an operator or its end");
	return NULL;
}

const struct expression *expression_scan(struct scanner *scanner)
{
	return parse_whole((struct parser){ .in = scanner });
}

const struct expression *filter_parse(const char *text, bool as_kernel, struct arena *arena,
				      struct error *error)
{
	struct scanner in = { "filter", text, text, arena, error };

	return parse_to_end((struct parser){ .in = &in, .filter = true, .as_kernel = as_kernel });
}

const struct expression *expression_reparse(const struct expression *guessed,
					    struct typedefs typedefs, struct arena *arena,
					    struct error *error)
{
	const char *text = guessed->spelling;
	struct scanner in = { guessed->is_filter ? "filter" : "argument", text, text, arena,
			      error };

	return parse_to_end((struct parser){ .in = &in,
					     .filter = guessed->is_filter,
					     .as_kernel = guessed->as_kernel,
					     .typedefs = &typedefs });
}
