#include "query/flow/tokens.h"

struct lexer {
	const struct scanned_file *file;
	const u64_vec *code_lines;
	struct arena *arena;
	uint32_t line;
	int depth; /* of braces */
	VEC(struct token) tokens;
};

/* Gives what follows the # of a directive, and "" for any other line. */
static const char *directive_on(const struct lexer *lexer, uint32_t line)
{
	if (line > lexer->file->count || lexer->file->lines[line - 1].kind != C_LINE_DIRECTIVE)
		return "";

	const char *text = lexer->file->lines[line - 1].code;

	return text + strspn(text, BLANKS "#");
}

/* Gives the line of the #elif, #else or #endif that ends the branch which starts at a line. */
static uint32_t end_of_branch(const struct lexer *lexer, uint32_t line)
{
	unsigned depth = 0;

	while (++line <= lexer->file->count) {
		const char *directive = directive_on(lexer, line);

		if (!depth && (starts_with(directive, "el") || starts_with(directive, "endif")))
			break;
		if (starts_with(directive, "if"))
			depth++;
		else if (starts_with(directive, "endif"))
			depth--;
	}
	return line;
}

static bool has_code(const struct lexer *lexer, uint32_t first, uint32_t end)
{
	return u64s_rank(lexer->code_lines, first) < u64s_rank(lexer->code_lines, end);
}

/* Moves from a directive past the branches that were not built. */
static void pass_directive(struct lexer *lexer)
{
	if (starts_with(directive_on(lexer, lexer->line), "if")) {
		for (const char *directive = "if";
		     starts_with(directive, "if") || starts_with(directive, "elif");
		     directive = directive_on(lexer, lexer->line)) {
			uint32_t end = end_of_branch(lexer, lexer->line);

			if (has_code(lexer, lexer->line, end))
				break;
			lexer->line = end;
		}
	} else {
		while (starts_with(directive_on(lexer, lexer->line), "el"))
			lexer->line = end_of_branch(lexer, lexer->line);
	}
}

static size_t token_length(const char *text)
{
	static const char *const operators[] = { "<<=", ">>=", "...", "->", "++", "--", "<<", ">>",
						 "<=",	"==",  ">=",  "!=", "&&", "||", "+=", "-=",
						 "*=",	"/=",  "%=",  "&=", "|=", "^=" };
	size_t length = 1;

	if (is_identifier_character(*text))
		return strspn(text, IDENTIFIER_CHARACTERS);
	if (*text == '"' || *text == '\'') {
		while (text[length] && text[length] != *text)
			length += text[length] == '\\' && text[length + 1] ? 2 : 1;
		return text[length] ? length + 1 : length;
	}
	for (size_t i = 0; i < COUNT_OF(operators); i++)
		if (starts_with(text, operators[i]))
			return strlen(operators[i]);
	return length;
}

/* Adds the tokens of the current line. True once the brace that closes the body has come. */
static bool read_line(struct lexer *lexer)
{
	const char *text = lexer->file->lines[lexer->line - 1].code;
	bool spaced = true;

	while (*text) {
		if (strchr(BLANKS "\\", *text)) {
			spaced = true;
			text++;
		} else {
			size_t length = token_length(text);

			vec_push(lexer->arena, &lexer->tokens,
				 (struct token){ arena_strndup(lexer->arena, text, length),
						 lexer->line, spaced });
			if (*text == '{')
				lexer->depth++;
			if (*text == '}' && --lexer->depth <= 0)
				return true;
			spaced = false;
			text += length;
		}
	}
	return false;
}

/* A macro may make a function's header, as SYSCALL_DEFINE2() does, and leave it its body. */
static bool is_header_of(struct tokens header, const char *name)
{
	if (tokens_have(header, ";"))
		return false;
	for (uint32_t i = 0; i < header.count; i = tokens_skip(header, i))
		if (token_is(header, i, name) && token_is(header, i + 1, "("))
			return true;
	return tokens_skip(header, tokens_find(header, 0, "(")) == header.count;
}

bool function_text_read(const struct scanned_file *file, uint32_t line, const char *name,
			const u64_vec *code_lines, struct arena *arena, struct function_text *text)
{
	struct lexer lexer = { file, code_lines, arena, line, .depth = 0 };
	bool closed = false;

	for (; !closed && lexer.line && lexer.line <= file->count; lexer.line++) {
		if (file->lines[lexer.line - 1].kind == C_LINE_PLAIN)
			closed = read_line(&lexer);
		else
			pass_directive(&lexer);
	}

	struct tokens all = { lexer.tokens.at, lexer.tokens.count };
	uint32_t brace = tokens_find(all, 0, "{");

	*text = (struct function_text){ tokens_between(all, 0, brace), tokens_from(all, brace) };
	return closed && brace < all.count && is_header_of(text->header, name);
}

bool token_is_among(struct tokens tokens, uint32_t position, const char *words)
{
	const char *text = token_at(tokens, position);
	size_t wanted = strlen(text);

	while (wanted && *words) {
		size_t length = strcspn(words, " ");

		if (length == wanted && strncmp(words, text, length) == 0)
			return true;
		words += length + strspn(words + length, " ");
	}
	return false;
}

struct tokens tokens_between(struct tokens tokens, uint32_t first, uint32_t end)
{
	if (end > tokens.count)
		end = tokens.count;
	return first < end ? (struct tokens){ tokens.at + first, end - first }
			   : (struct tokens){ 0 };
}

uint32_t tokens_skip(struct tokens tokens, uint32_t position)
{
	int depth = 0;

	do {
		char first = *token_at(tokens, position++);

		if (first == '(' || first == '[' || first == '{')
			depth++;
		else if (first == ')' || first == ']' || first == '}')
			depth--;
	} while (depth > 0 && position < tokens.count);
	return position;
}

uint32_t tokens_find(struct tokens tokens, uint32_t position, const char *words)
{
	while (position < tokens.count && !token_is_among(tokens, position, words))
		position = tokens_skip(tokens, position);
	return position < tokens.count ? position : tokens.count;
}

bool tokens_have(struct tokens tokens, const char *words)
{
	for (uint32_t i = 0; i < tokens.count; i++)
		if (token_is_among(tokens, i, words))
			return true;
	return false;
}

struct tokens tokens_arguments(struct tokens tokens)
{
	if (!token_is_name(tokens, 0) || !token_is(tokens, 1, "(") ||
	    tokens_skip(tokens, 1) != tokens.count)
		return (struct tokens){ 0 };
	return tokens_between(tokens, 2, tokens.count - 1);
}

/* Whether the parentheses that the tokens start with, and that end before `end`, are a cast. */
static bool starts_with_cast(struct tokens tokens, uint32_t end)
{
	if (!token_is_name(tokens, 1))
		return false;
	for (uint32_t i = 1; i + 1 < end; i++)
		if (!token_is_name(tokens, i) && !token_is(tokens, i, "*"))
			return false;
	if (is_identifier_character(*token_at(tokens, end)) || token_is(tokens, end, "("))
		return true;

	/* (long)-1 is a cast, and (count) - 1 a difference. */
	return token_is(tokens, end, "-") && end + 1 < tokens.count && !tokens.at[end + 1].spaced;
}

struct tokens tokens_bare(struct tokens tokens)
{
	while (token_is(tokens, 0, "(")) {
		uint32_t end = tokens_skip(tokens, 0);

		if (end == tokens.count)
			tokens = tokens_between(tokens, 1, end - 1);
		else if (starts_with_cast(tokens, end) &&
			 tokens_find(tokens, tokens_skip(tokens, end),
				     "? && || == != < > <= >= + | &") == tokens.count)
			tokens = tokens_from(tokens, end);
		else
			break;
	}
	return tokens;
}

const char *tokens_text(struct tokens tokens, struct arena *arena)
{
	size_t size = 1;

	vec_each (token, &tokens)
		size += 1 + strlen(token->text);

	char *text = arena_zalloc(arena, size), *end = text;

	vec_each (token, &tokens) {
		if (token->spaced && token != tokens.at && end[-1] != '(')
			*end++ = ' ';
		end = stpcpy(end, token->text);
	}
	return text;
}
