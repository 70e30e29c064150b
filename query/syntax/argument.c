/*
 *	argument := [NAME=] expression [:TYPE] [@user]
 *	expression := * expression | (TYPE *) expression | primary {->NAME | .NAME | [N]}
 *	primary := NAME | $retval | raw | (expression)
 *	raw := %REG | @SYM[+N|-N] | $NAME | \N | \"TEXT" | +[u]N(raw) | -[u]N(raw)
 */
#include <ctype.h>
#include <errno.h>

#include "query/syntax/definition.h"
#include "schema/base/text.h"

struct parser {
	const char *word, *at;
	struct arena *arena;
	struct argument *argument;
	struct error *error;
	unsigned depth;
};

static bool expected(const struct parser *parser, const char *what)
{
	if (!*parser->at)
		return fail(parser->error, ERROR_SYNTAX, "argument '%s' ends where %s should be",
			    parser->word, what);
	return fail(parser->error, ERROR_SYNTAX, "argument '%s' has '%s' where %s should be",
		    parser->word, parser->at, what);
}

static bool accept(struct parser *parser, const char *token)
{
	if (!starts_with(parser->at, token))
		return false;
	parser->at += strlen(token);
	return true;
}

static void skip_blanks(struct parser *parser)
{
	while (isspace((unsigned char)*parser->at))
		parser->at++;
}

static bool accept_spaced(struct parser *parser, const char *token)
{
	skip_blanks(parser);
	return accept(parser, token);
}

/* NULL if there is none. */
static const char *take_identifier(struct parser *parser)
{
	size_t length = identifier_length(parser->at);

	parser->at += length;
	return length ? arena_strndup(parser->arena, parser->at - length, length) : NULL;
}

static bool take_number(struct parser *parser, uint64_t most, uint64_t *number)
{
	char *end;

	if (!isdigit((unsigned char)*parser->at))
		return expected(parser, "a number");
	errno = 0;
	*number = strtoull(parser->at, &end, 0);
	if (errno || *number > most)
		return expected(parser, "a smaller number");
	parser->at = end;
	return true;
}

static bool go_deeper(struct parser *parser)
{
	return ++parser->depth <= MAX_NESTING ||
	       fail(parser->error, ERROR_LIMIT, "an argument may nest %d deep; simplify it",
		    MAX_NESTING);
}

static bool add_step(struct parser *parser, struct step step)
{
	vec_push(parser->arena, &parser->argument->steps, step);
	return parser->argument->steps.count <= MAX_STEPS ||
	       fail(parser->error, ERROR_LIMIT,
		    "an argument may have %d members and indexes; shorten it", MAX_STEPS);
}

static bool parse_atom(struct parser *parser)
{
	uint64_t number;

	if (accept(parser, "%") || accept(parser, "$"))
		return take_identifier(parser) || expected(parser, "a name");
	if (accept(parser, "\\\"")) {
		while (isgraph((unsigned char)*parser->at) && !strchr("\"#:()=;", *parser->at))
			parser->at++;
		return accept(parser, "\"") ||
		       expected(parser,
				"the closing quote (the kernel takes no blank or #:()=; in text)");
	}
	if (accept(parser, "\\"))
		return take_number(parser, accept(parser, "-") ? INT64_MAX : UINT64_MAX, &number);
	if (!accept(parser, "@"))
		return expected(parser, "a variable or a fetch");
	if (isdigit((unsigned char)*parser->at))
		return take_number(parser, UINT64_MAX, &number);
	if (!identifier_length(parser->at))
		return expected(parser, "a symbol");
	while (isalnum((unsigned char)*parser->at) || *parser->at == '_' || *parser->at == '.')
		parser->at++;
	if (starts_with(parser->at, "->") || (!accept(parser, "+") && !accept(parser, "-")))
		return true;
	return take_number(parser, INT32_MAX, &number);
}

static bool parse_raw(struct parser *parser)
{
	const char *start = parser->at;
	uint64_t offset;

	if (!accept(parser, "+") && !accept(parser, "-")) {
		if (!parse_atom(parser))
			return false;
		parser->argument->atom =
			arena_strndup(parser->arena, start, (size_t)(parser->at - start));
		return true;
	}
	accept(parser, "u");
	return take_number(parser, INT32_MAX, &offset) &&
	       (accept(parser, "(") || expected(parser, "(")) && go_deeper(parser) &&
	       parse_raw(parser) && (accept(parser, ")") || expected(parser, ")"));
}

/* After "(": words, at least one star, and ")". If that is not there, nothing is consumed. */
static bool take_cast(struct parser *parser, struct step *cast)
{
	const char *start = parser->at, *word;

	*cast = (struct step){ .kind = STEP_CAST, .keyword = "" };
	for (skip_blanks(parser); (word = take_identifier(parser)); skip_blanks(parser)) {
		if (text_is(word, "struct") || text_is(word, "union") || text_is(word, "enum"))
			cast->keyword = word;
		else if (!text_is(word, "const") && !text_is(word, "volatile"))
			cast->name =
				cast->name ? arena_printf(parser->arena, "%s %s", cast->name, word)
					   : word;
	}
	while (accept_spaced(parser, "*"))
		cast->number++;
	if (cast->name && cast->number && accept_spaced(parser, ")"))
		return true;
	parser->at = start;
	return false;
}

static bool parse_suffixes(struct parser *parser)
{
	for (;;) {
		struct step step = { .kind = STEP_INDEX };
		uint64_t index;

		if (accept(parser, "[")) {
			bool negative = accept_spaced(parser, "-");

			if (!take_number(parser, INT32_MAX, &index) ||
			    !(accept_spaced(parser, "]") || expected(parser, "]")))
				return false;
			step.number = negative ? -(int64_t)index : (int64_t)index;
		} else if (accept(parser, ".") || accept(parser, "->")) {
			step.kind = parser->at[-1] == '.' ? STEP_MEMBER : STEP_ARROW;
			if (!(step.name = take_identifier(parser)))
				return expected(parser, "a member");
		} else {
			return true;
		}
		if (!add_step(parser, step))
			return false;
	}
}

static bool parse_expression(struct parser *parser)
{
	struct argument *argument = parser->argument;
	struct step cast;

	if (accept_spaced(parser, "*"))
		return go_deeper(parser) && parse_expression(parser) &&
		       add_step(parser, (struct step){ .kind = STEP_DEREF });
	if (accept(parser, "(")) {
		if (take_cast(parser, &cast))
			return go_deeper(parser) && parse_expression(parser) &&
			       add_step(parser, cast);
		if (!go_deeper(parser) || !parse_expression(parser) ||
		    !(accept_spaced(parser, ")") || expected(parser, ")")))
			return false;
	} else if (!(argument->base = take_identifier(parser))) {
		const char *start = parser->at;

		if (!parse_raw(parser))
			return false;
		argument->base = arena_strndup(parser->arena, start, (size_t)(parser->at - start));
		argument->kind = text_is(argument->base, "$retval")   ? ARGUMENT_RETVAL
				 : text_is(argument->base, "$params") ? ARGUMENT_PARAMS
				 : text_is(argument->base, "$vars")   ? ARGUMENT_VARS
								      : ARGUMENT_RAW;
	}
	return parse_suffixes(parser);
}

static bool is_width(uint64_t bits)
{
	return bits == 8 || bits == 16 || bits == 32 || bits == 64;
}

static bool parse_format(struct parser *parser, struct format *format)
{
	static const char *const words[] = { "string", "ustring", "symbol", "symstr",
					     "char",   "s",	  "u",	    "x" };
	const char *start = parser->at, *name = take_identifier(parser);
	uint64_t bits = 0, width, shift, count = 0;
	bool known = false;

	for (size_t i = 0; name && i < COUNT_OF(words); i++)
		known |= text_is(name, words[i]);
	if (name && !known && strchr("sux", *name))
		known = name[1] != '0' && parse_number(name + 1, 10, &bits) && is_width(bits);
	else if (name && *name == 'b' && parse_number(name + 1, 10, &width))
		known = accept(parser, "@") && take_number(parser, 63, &shift) &&
			accept(parser, "/") && take_number(parser, 64, &bits) && is_width(bits) &&
			width && width <= 64 && width + shift <= bits;
	if (!known) {
		parser->at = start;
		return expected(parser, "a type (u8 to x64, s, u, x, string, ustring, symbol, "
					"symstr, char or bWIDTH@SHIFT/BITS)");
	}
	format->name = arena_strndup(parser->arena, start, (size_t)(parser->at - start));
	format->bits = (uint32_t)bits;
	if (!accept(parser, "["))
		return true;
	if (!take_number(parser, INT32_MAX, &count) ||
	    !(accept(parser, "]") || expected(parser, "]")))
		return false;
	format->count = (uint32_t)count;
	return (count >= 1 && count <= MAX_ELEMENTS) ||
	       fail(parser->error, ERROR_LIMIT, "'%s': the kernel fetches 1 to %d elements",
		    parser->word, MAX_ELEMENTS);
}

bool argument_parse(const char *word, struct arena *arena, struct argument *argument,
		    struct error *error)
{
	struct parser parser = {
		.word = word, .at = word, .arena = arena, .argument = argument, .error = error
	};

	*argument = (struct argument){ .kind = ARGUMENT_VARIABLE };
	if (word[identifier_length(word)] == '=' && (argument->name = take_identifier(&parser)))
		parser.at++;
	argument->text = parser.at;
	if (argument->name && strlen(argument->name) > MAX_ARGUMENT_NAME)
		return fail(error, ERROR_LIMIT,
			    "'%s' is longer than the %d characters of an argument's name",
			    argument->name, MAX_ARGUMENT_NAME);
	if (!parse_expression(&parser))
		return false;
	argument->user = accept(&parser, "@user");
	if (accept(&parser, ":") && !parse_format(&parser, &argument->format))
		return false;
	argument->user |= accept(&parser, "@user");
	if (*parser.at)
		return expected(&parser, "its end");
	if (argument->kind >= ARGUMENT_PARAMS && !text_is(word, argument->base))
		return fail(error, ERROR_SYNTAX,
			    "%s stands for several variables and takes no name, member or type",
			    argument->base);
	return true;
}
