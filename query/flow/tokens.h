/* The text of one function as C's tokens. No macro is expanded. */
#ifndef QUERY_FLOW_TOKENS_H
#define QUERY_FLOW_TOKENS_H

#include "schema/base/c_scan.h"
#include "schema/base/text.h"

struct token {
	const char *text;
	uint32_t line;
	bool spaced; /* a blank or a line's end comes before it */
};

/* Some tokens in a row. */
struct tokens {
	const struct token *at;
	uint32_t count;
};

/* What c_scan() has made of a file. */
struct scanned_file {
	const struct c_line *lines;
	uint32_t count;
};

struct function_text {
	struct tokens header; /* from the line of its name up to the body */
	struct tokens body;   /* with its braces */
};

/*
 * Reads the function whose name is on `line`. Of a conditional of the preprocessor it keeps the
 * branch that has one of the sorted `code_lines`. False if that line starts no function with a
 * body, as when a macro makes the whole function.
 */
bool function_text_read(const struct scanned_file *file, uint32_t line, const char *name,
			const u64_vec *code_lines, struct arena *arena, struct function_text *text);

/* Gives "" outside the tokens. */
static inline const char *token_at(struct tokens tokens, uint32_t position)
{
	return position < tokens.count ? tokens.at[position].text : "";
}

static inline bool token_is(struct tokens tokens, uint32_t position, const char *text)
{
	return text_is(token_at(tokens, position), text);
}

static inline bool token_is_name(struct tokens tokens, uint32_t position)
{
	return identifier_length(token_at(tokens, position));
}

/* Whether it is one of some words that have blanks between them. */
bool token_is_among(struct tokens tokens, uint32_t position, const char *words);

/* Gives the tokens from `first` up to `end`, as far as there are any. */
struct tokens tokens_between(struct tokens tokens, uint32_t first, uint32_t end);

static inline struct tokens tokens_from(struct tokens tokens, uint32_t first)
{
	return tokens_between(tokens, first, tokens.count);
}

/* Gives the position after a token, or after the bracket that closes it. */
uint32_t tokens_skip(struct tokens tokens, uint32_t position);

/* Gives the first of `words` from a position on that no bracket encloses, or else the count. */
uint32_t tokens_find(struct tokens tokens, uint32_t position, const char *words);

/* Whether any token, at any depth, is one of `words`. */
bool tokens_have(struct tokens tokens, const char *words);

/* If the tokens are NAME(...), gives what is within the parentheses. Else the count is 0. */
struct tokens tokens_arguments(struct tokens tokens);

/* Takes away the parentheses and casts that enclose a whole expression. */
struct tokens tokens_bare(struct tokens tokens);

/* Gives them on one line, with a blank wherever the source has any. */
const char *tokens_text(struct tokens tokens, struct arena *arena);

#endif
