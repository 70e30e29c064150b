#include "schema/base/c_scan.h"

#include "schema/base/bytes.h"
#include "schema/base/text.h"

enum state { IN_CODE, IN_STRING, IN_CHARACTER, IN_COMMENT, IN_LINE_COMMENT };

/* Each scan_ function takes a piece of a line in its state, and returns what follows that. */
struct scanner {
	enum state state;
	struct buffer code; /* of the line so far */
	struct c_line *line;
};

static size_t trimmed_length(const char *text, size_t length)
{
	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	return length;
}

static const char *scan_code(struct scanner *scanner, const char *text)
{
	const char *end = text;

	for (; *end && scanner->state == IN_CODE; end++) {
		switch (*end) {
		case '(':
			scanner->line->parentheses++;
			break;
		case ')':
			scanner->line->parentheses--;
			break;
		case '{':
			scanner->line->braces++;
			break;
		case '}':
			scanner->line->braces--;
			break;
		case '"':
			scanner->state = IN_STRING;
			break;
		case '\'':
			scanner->state = IN_CHARACTER;
			break;
		case '/':
			if (end[1] != '*' && end[1] != '/')
				break;
			scanner->state = end[1] == '*' ? IN_COMMENT : IN_LINE_COMMENT;
			put_raw(&scanner->code, text, (size_t)(end - text));
			return end + 2;
		default:
			break;
		}
	}
	put_raw(&scanner->code, text, (size_t)(end - text));
	return end;
}

static const char *scan_literal(struct scanner *scanner, const char *text)
{
	char quote = scanner->state == IN_STRING ? '"' : '\'';
	const char *end = text;

	while (*end && *end != quote)
		end += end[0] == '\\' && end[1] ? 2 : 1;
	if (*end) {
		scanner->state = IN_CODE;
		end++;
	}
	put_raw(&scanner->code, text, (size_t)(end - text));
	return end;
}

/* A comment and the blanks after it become one space, unless a blank or nothing is before it. */
static const char *scan_comment(struct scanner *scanner, const char *text)
{
	const char *end = scanner->state == IN_COMMENT ? strstr(text, "*/") : NULL;
	struct buffer *code = &scanner->code;

	if (!end)
		return text + strlen(text);
	scanner->state = IN_CODE;
	if (code->size && !isspace(code->at[code->size - 1]))
		put_byte(code, ' ');
	return end + 2 + strspn(end + 2, BLANKS);
}

static void scan_line(struct scanner *scanner, const char *text, struct c_line *line)
{
	struct buffer *code = &scanner->code;

	scanner->line = line;
	code->size = 0;
	for (const char *rest = text; *rest;) {
		if (scanner->state == IN_CODE)
			rest = scan_code(scanner, rest);
		else if (scanner->state == IN_STRING || scanner->state == IN_CHARACTER)
			rest = scan_literal(scanner, rest);
		else
			rest = scan_comment(scanner, rest);
	}

	size_t length = trimmed_length((const char *)code->at, code->size);

	/* What is left out makes the code shorter, so code as long as its line is the same. */
	if (!length)
		line->code = "";
	else if (!text[length])
		line->code = text;
	else
		line->code = arena_strndup(code->arena, (const char *)code->at, length);
}

static bool ends_with_backslash(const char *text)
{
	size_t length = trimmed_length(text, strlen(text));

	return length && text[length - 1] == '\\';
}

struct c_line *c_scan(const string_vec *lines, struct arena *arena)
{
	struct c_line *scanned = arena_array(arena, struct c_line, lines->count);
	struct scanner scanner = { .code.arena = arena };
	bool is_joined = false, in_directive = false;

	for (uint32_t i = 0; i < lines->count; i++) {
		struct c_line *line = &scanned[i];

		scan_line(&scanner, lines->at[i], line);
		if (in_directive)
			line->kind = C_LINE_REST_OF_DIRECTIVE;
		else if (!is_joined && line->code[strspn(line->code, BLANKS)] == '#')
			line->kind = C_LINE_DIRECTIVE;
		is_joined = ends_with_backslash(lines->at[i]);
		if (!is_joined && scanner.state != IN_COMMENT)
			scanner.state = IN_CODE;
		in_directive =
			line->kind != C_LINE_PLAIN && (is_joined || scanner.state == IN_COMMENT);
	}
	return scanned;
}

bool path_is_c(const char *path)
{
	return ends_with(path, ".c") || ends_with(path, ".h");
}

char c_line_last(const struct c_line *line)
{
	size_t length = strlen(line->code);

	return line->code[length ? length - 1 : 0];
}

bool c_starts_with_word(const char *code, const char *word)
{
	code += strspn(code, BLANKS);
	return identifier_length(code) == strlen(word) && starts_with(code, word);
}
