/*
 * C's expressions without side effects, by precedence climbing:
 *
 *	choice  := binary [? choice : choice]
 *	binary  := unary {OPERATOR unary}
 *	unary   := (* | & | ! | ~ | - | + | sizeof | (TYPE)) unary | postfix
 *	postfix := primary {->NAME | .NAME | [choice]}
 *	primary := NAME[@FILE] | literal | kernel form | (choice) | NAME(...) | $call.NAME
 *
 * A comparison's right operand may also be a network address. In a filter, it may be any word that
 * is no C, as in comm ~ kworker/?:1. What such a word means is for filter/shorthand.h to say.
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
	bool takes_words; /* an argument does not, since its :TYPE would become part of one */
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

	for (const struct expression *step = &node; expression_is_step(step); step = step->left)
		if (step->kind != EXPRESSION_GROUP)
			steps++;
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

/* Parses what a prefix operator, a parenthesis or a bracket holds. */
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

/* Parses a call's operands, from after its opening parenthesis. */
static bool parse_call(struct parser *parser, const char *takes, struct expression *node)
{
	for (; *takes; takes++) {
		bool ok;

		if (*takes == 't')
			ok = scan_type_name(parser->in, &node->type) ||
			     scan_expected(parser->in, "a type");
		else if (*takes == 'm')
			ok = (node->right = parse_members(parser));
		else if (node->left)
			ok = (node->right = parse_nested(parser, BINDS_CHOICE));
		else
			ok = (node->left = parse_nested(parser, BINDS_CHOICE));
		if (!ok || !scan_closing(parser->in, takes[1] ? "," : ")"))
			return false;
	}
	return true;
}

/* Parses the operands of $first, from after its opening parenthesis. */
static const struct expression *parse_first(struct parser *parser, const char *start)
{
	struct expression node = { .kind = EXPRESSION_FIRST,
				   .left = parse_nested(parser, BINDS_CHOICE) };

	if (!node.left)
		return NULL;
	if (!scan_spaced(parser->in, ","))
		return scan_closing(parser->in, ")")
			       ? finish(parser, start,
					(struct expression){ .kind = EXPRESSION_GROUP,
							     .left = node.left })
			       : NULL;
	node.right = nesting_check(parser->in, ++parser->depth) ? parse_first(parser, start) : NULL;
	parser->depth--;
	return node.right ? finish(parser, start, node) : NULL;
}

static const struct expression *parse_passed(struct parser *parser, const char *start)
{
	struct expression node = { .kind = EXPRESSION_PASSED };

	if (scan(parser->in, ".") && (node.name = scan_identifier(parser->in)))
		return finish(parser, start, node);
	scan_expected(parser->in, "a dot and a parameter, as in $call.size");
	return NULL;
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
	if (text_is(node.name, "$call"))
		return parse_passed(parser, start);
	if (!scan_spaced(in, "(")) {
		if (*start != '$')
			return finish(parser, start, node);
		in->at = start;
		return kernel_form_scan(in, parser->depth);
	}
	if (text_is(node.name, "$first"))
		return parse_first(parser, start);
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
	error_set(
		in->error, ERROR_SYNTAX,
		"%s '%s' calls %s, and a probe runs no function; there are accessors of one pointer, such as tcp_sk, and " BUILT_IN_CALLS,
		in->what, in->text, node.name);
	return NULL;
}

/* The kernel's +8(...) and -u8(...), as opposed to a number with a sign. */
static bool is_fetch(const char *text)
{
	if (*text != '+' && *text != '-')
		return false;

	const char *digits = text + (text[1] == 'u' ? 2 : 1);

	return isdigit((unsigned char)*digits) &&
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
	size_t length = strchr("=!<>~\"'", *text) ? 0 : word_length(text);
	const char *rest = text + length + strspn(text + length, BLANKS);

	return !*rest || *rest == ')' || starts_with(rest, "&&") || starts_with(rest, "||") ? length
											    : 0;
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

	/* --, ++ and && are single tokens, so the glob of `comm ~ k* && x` is no product. */
	if (mark && strchr("-+&", *mark) && start[1] == *mark)
		return false;
	if (mark && !is_fetch(start)) {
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
	else
		node.left = parse_nested(parser, BINDS_UNARY);
	return node.left ? finish(parser, start, node) : NULL;
}

/* Whether C goes on after an operand, with an operator or the ? of a choice. */
static bool goes_on(struct scanner in, enum binary_operator after)
{
	enum binary_operator next;

	if (after == OPERATOR_MATCH)
		return false;
	return scan_operator(&in, BINDS_CHOICE, &next) || (*in.at == '?' && strchr(in.at, ':'));
}

static const struct expression *take_word(struct parser *parser, const char *start, size_t length)
{
	parser->in->at = start + length;

	const struct expression *word =
		finish(parser, start, (struct expression){ .kind = EXPRESSION_WORD });

	return word && lookalikes_refuse(word->spelling, parser->in->error) ? word : NULL;
}

static const struct expression *parse_right(struct parser *parser, enum binary_operator op)
{
	struct scanner *in = parser->in;

	scan_blanks(in);

	const char *start = in->at;
	size_t address = operator_equates(op) || operator_orders(op)
				 ? network_address_read(start, &(struct network_address){ 0 })
				 : 0;
	size_t word = parser->takes_words && operator_compares(op) ? last_word(start) : 0;

	if (address && address >= word)
		return take_word(parser, start, address);

	const struct expression *right = parse_binding(parser, operator_precedence(op) + 1);

	if (!word || (right && (in->at >= start + word || goes_on(*in, op))))
		return right;
	return take_word(parser, start, word);
}

/* The kernel's filters read !count == 5 as !(count == 5), and C reads it as (!count) == 5. */
static bool check_negation(const struct parser *parser, const struct expression *node)
{
	const struct expression *left = node->left;

	if (!parser->takes_words || left->kind != EXPRESSION_NOT ||
	    left->left->kind != EXPRESSION_NAME || node->right->kind == EXPRESSION_NOT)
		return true;
	if (!operator_compares(node->op) && node->op != OPERATOR_AND)
		return true;

	const char *name = left->left->name, *op = operator_text(node->op),
		   *right = node->right->spelling;

	return fail(parser->in->error, ERROR_SYNTAX,
		    "!%s %s %s has two meanings; write !(%s %s %s) or (!%s) %s %s", name, op, right,
		    name, op, right, name, op, right);
}

static const struct expression *parse_binding(struct parser *parser, enum precedence least)
{
	struct scanner *in = parser->in;

	scan_blanks(in);

	const char *start = in->at;
	struct expression node = { .kind = EXPRESSION_BINARY, .left = parse_unary(parser) };

	while (node.left && scan_operator(in, least, &node.op)) {
		node.right = parse_right(parser, node.op);
		if (!node.right || !check_negation(parser, &node))
			return NULL;
		node.left = finish(parser, start, node);
	}
	if (!node.left || least > BINDS_CHOICE || !scan_spaced(in, "?"))
		return node.left;

	/* Between ? and :, a colon ends a word. */
	bool takes_words = parser->takes_words;

	parser->takes_words = false;
	node = (struct expression){ .kind = EXPRESSION_CHOICE,
				    .left = node.left,
				    .right = parse_nested(parser, BINDS_CHOICE) };
	parser->takes_words = takes_words;
	if (!node.right || !scan_closing(in, ":"))
		return NULL;
	node.third = parse_nested(parser, BINDS_CHOICE);
	return node.third ? finish(parser, start, node) : NULL;
}

static const struct expression *parse_whole(struct parser parser)
{
	const struct expression *root = parse_binding(&parser, BINDS_CHOICE);

	if (!root || !parser.guessed)
		return root;

	struct expression *marked = arena_copy(parser.in->arena, root, sizeof(*root));

	marked->guessed = true;
	marked->is_filter = parser.takes_words;
	return marked;
}

/* Parses an expression that must end where its text does. */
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

const struct expression *filter_parse(const char *text, struct arena *arena, struct error *error)
{
	struct scanner in = { "filter", text, text, arena, error };

	return parse_to_end((struct parser){ .in = &in, .takes_words = true });
}

const struct expression *expression_reparse(const struct expression *guessed,
					    struct typedefs typedefs, struct arena *arena,
					    struct error *error)
{
	const char *text = guessed->spelling;
	struct scanner in = { guessed->is_filter ? "filter" : "argument", text, text, arena,
			      error };

	return parse_to_end((struct parser){
		.in = &in, .takes_words = guessed->is_filter, .typedefs = &typedefs });
}
