#include "query/syntax/tokens.h"

#include <ctype.h>

#include "query/syntax/name_filter.h"
#include "schema/base/text.h"

/* An operator that is the start of another, as < is of <=, comes after it. */
static const struct {
	const char *text;
	enum precedence precedence;
} operators[] = {
	[OPERATOR_OR_ELSE] = { "||", BINDS_OR_ELSE },
	[OPERATOR_AND_ALSO] = { "&&", BINDS_AND_ALSO },
	[OPERATOR_SHIFT_LEFT] = { "<<", BINDS_SHIFT },
	[OPERATOR_SHIFT_RIGHT] = { ">>", BINDS_SHIFT },
	[OPERATOR_OR] = { "|", BINDS_OR },
	[OPERATOR_XOR] = { "^", BINDS_XOR },
	[OPERATOR_ADD] = { "+", BINDS_SUM },
	[OPERATOR_SUBTRACT] = { "-", BINDS_SUM },
	[OPERATOR_MULTIPLY] = { "*", BINDS_PRODUCT },
	[OPERATOR_DIVIDE] = { "/", BINDS_PRODUCT },
	[OPERATOR_REMAINDER] = { "%", BINDS_PRODUCT },
	[OPERATOR_AND] = { "&", BINDS_AND },
	[OPERATOR_MATCH] = { "~", BINDS_EQUALITY },
	[OPERATOR_EQUAL] = { "==", BINDS_EQUALITY },
	[OPERATOR_UNEQUAL] = { "!=", BINDS_EQUALITY },
	[OPERATOR_LESS_OR_EQUAL] = { "<=", BINDS_ORDER },
	[OPERATOR_GREATER_OR_EQUAL] = { ">=", BINDS_ORDER },
	[OPERATOR_LESS] = { "<", BINDS_ORDER },
	[OPERATOR_GREATER] = { ">", BINDS_ORDER },
};

const char *operator_text(enum binary_operator op)
{
	return operators[op].text;
}

enum precedence operator_precedence(enum binary_operator op)
{
	return operators[op].precedence;
}

bool scan_operator(struct scanner *in, enum precedence least, enum binary_operator *op)
{
	const char *next = in->at + strspn(in->at, BLANKS);

	/* C would take these for operators with side effects. */
	if (starts_with(next, "++") || starts_with(next, "--") || starts_with(next, "->"))
		return false;
	for (*op = 0; *next && *op < COUNT_OF(operators); ++*op)
		if (starts_with(next, operators[*op].text))
			return operators[*op].precedence >= least &&
			       scan_spaced(in, operators[*op].text);
	return false;
}

size_t word_length(const char *text)
{
	if (*text != '"' && *text != '\'')
		return strcspn(text, BLANKS "()&|");
	for (size_t i = 1; text[i]; i += text[i] == '\\' && text[i + 1] ? 2 : 1)
		if (text[i] == *text)
			return i + 1;
	return 0;
}

size_t file_suffix_length(const char *text)
{
	if (*text != '@')
		return 0;

	size_t length = 1 + strspn(text + 1, IDENTIFIER_CHARACTERS "./-");

	/* A member or an operator may follow the file, so its extension ends it. */
	for (size_t dot = 2; dot < length; dot++) {
		if (text[dot] != '.')
			continue;

		const char *extension = text + dot + 1;
		size_t letters = identifier_length(extension);

		if ((letters == 1 && *extension == 'c') ||
		    (letters == 2 && starts_with(extension, "rs")))
			return dot + 1 + letters;
	}
	return 0;
}

/* A time such as 10ms or 1.5s is that many nanoseconds. */
static bool scan_time(struct scanner *in, struct expression *node)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	const char *unit = in->at + strspn(in->at, "0123456789.");
	long double scale = 1;
	char *end;

	for (size_t i = 0; i < COUNT_OF(units); i++, scale *= 1000) {
		if (identifier_length(unit) != strlen(units[i]) || !starts_with(unit, units[i]))
			continue;

		long double time = strtold(in->at, &end) * scale + 0.5L;

		if (end != unit || time >= (long double)INT64_MAX)
			return false;
		node->number = (int64_t)time;
		node->literal = (struct literal){ .decimal = true, .longs = 2 };
		in->at = unit + strlen(units[i]);
		return true;
	}
	return false;
}

static bool scan_integer(struct scanner *in, struct expression *node)
{
	uint64_t number;

	node->literal.decimal = *in->at != '0';
	if (!scan_number(in, UINT64_MAX, &number))
		return false;
	node->number = (int64_t)number;
	for (;; in->at++) {
		if (tolower((unsigned char)*in->at) == 'u' && !node->literal.is_unsigned)
			node->literal.is_unsigned = true;
		else if (tolower((unsigned char)*in->at) == 'l' && node->literal.longs < 2)
			node->literal.longs++;
		else
			break;
	}
	return !(isalnum((unsigned char)*in->at) || *in->at == '.') ||
	       scan_expected(in, "the end of an integer");
}

bool scan_literal(struct scanner *in, struct expression *node)
{
	const char *start = in->at;
	size_t length = word_length(start);

	node->kind = EXPRESSION_NUMBER;
	if (isdigit((unsigned char)*start))
		return scan_time(in, node) || scan_integer(in, node);
	in->at += length ? length : strlen(start);
	if (!length)
		return scan_expected(in, "the closing quote");
	node->name = arena_strndup(in->arena, start + 1, length - 2);

	/* The kernel's filters quote text with ' too. */
	const char *text = text_unescaped(in->arena, node->name, false);

	if (*start == '\'' && (strlen(text) == 1 || text_is(node->name, "\\0")))
		node->number = (uint8_t)*text;
	else
		node->kind = EXPRESSION_TEXT;
	return true;
}

static bool is_qualifier(const char *word)
{
	return text_is(word, "const") || text_is(word, "volatile") || text_is(word, "__user");
}

static void scan_qualifiers(struct scanner *in)
{
	for (struct scanner ahead = *in;; in->at = ahead.at) {
		scan_blanks(&ahead);

		const char *word = scan_identifier(&ahead);

		if (!word || !is_qualifier(word))
			return;
	}
}

bool scan_type_name(struct scanner *in, struct type_name *type)
{
	const char *start = in->at, *word;

	*type = (struct type_name){ .keyword = "" };
	for (scan_blanks(in); (word = scan_identifier(in)); scan_blanks(in)) {
		if (text_is(word, "struct") || text_is(word, "union") || text_is(word, "enum"))
			type->keyword = word;
		else if (!is_qualifier(word))
			type->name = type->name ? arena_printf(in->arena, "%s %s", type->name, word)
						: word;
	}
	for (; scan_spaced(in, "*"); scan_qualifiers(in))
		type->stars++;
	if (!type->name || starts_with(type->name, "sizeof"))
		in->at = start;
	return in->at != start;
}

bool type_name_parse(const char *text, struct arena *arena, struct type_name *type,
		     struct error *error)
{
	struct scanner in = { "type", text, text, arena, error };

	if (!scan_type_name(&in, type))
		return scan_expected(&in, "a name such as 'struct sock'");
	scan_blanks(&in);
	return !*in.at || scan_expected(&in, "its end");
}

/* Whether this can only be a type. `words` is the length of its spelling, with qualifiers. */
static bool is_certain(const struct type_name *type, size_t words)
{
	static const char *const keywords[] = { "void",	  "char",     "short", "int", "long",
						"signed", "unsigned", "_Bool", "* *" };

	return *type->keyword || type->stars || words > strlen(type->name) ||
	       ANY_GLOB_MATCHES(keywords, type->name);
}

bool type_name_looks_like_typedef(const char *name)
{
	static const char *const patterns[] = { "*_t",
						"[su]8",
						"[su][136][624]",
						"__[su]8",
						"__[su][136][624]",
						"__[bl]e[136][624]",
						"bool",
						"uint",
						"ulong",
						"ushort" };

	return ANY_GLOB_MATCHES(patterns, name);
}

static bool starts_operand(const char *text)
{
	if (*text == '!')
		return text[1] != '=';
	if (*text == '@')
		return !starts_with(text, "@user");
	return *text && (isalnum((unsigned char)*text) || strchr("_($'\\", *text));
}

/* Whether an operator comes next that may have one operand or two. */
static bool starts_either(const char *text)
{
	if (*text == '%')
		return identifier_length(text + 1);
	return *text && strchr("-+*&~", *text) && !starts_with(text, "->") &&
	       !starts_with(text, "&&");
}

/* Reads TYPE), and says whether that can be nothing but a type, as `struct x` and `int` cannot. */
static bool scan_closed_type(struct scanner *in, struct type_name *type, bool *certain)
{
	const char *start = in->at;

	if (!scan_type_name(in, type))
		return false;
	*certain = is_certain(type, strlen(text_trimmed(in->arena, scanned_since(in, start))));
	return scan_spaced(in, ")");
}

bool scan_sized_type(struct scanner *in, struct type_name *type)
{
	const char *start = in->at;
	bool certain;

	if (scan_spaced(in, "(") && scan_closed_type(in, type, &certain) && certain)
		return true;
	in->at = start;
	return false;
}

enum cast_reading scan_cast(struct scanner *in, struct type_name *type)
{
	bool certain;

	if (!scan_closed_type(in, type, &certain))
		return NO_CAST;

	const char *next = in->at + strspn(in->at, BLANKS);

	if (certain || starts_operand(next))
		return SURE_CAST;
	return starts_either(next) ? CAST_IF_TYPEDEF : NO_CAST;
}

const char *type_other_spelling(const char *name)
{
	static const char *const pairs[][2] = {
		{ "unsigned", "unsigned int" },
		{ "short", "short int" },
		{ "unsigned short", "short unsigned int" },
		{ "long", "long int" },
		{ "unsigned long", "long unsigned int" },
		{ "long long", "long long int" },
		{ "unsigned long long", "long long unsigned int" },
	};

	for (size_t i = 0; i < COUNT_OF(pairs); i++)
		if (text_is(pairs[i][0], name))
			return pairs[i][1];
	return name;
}
