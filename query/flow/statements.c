#include "query/flow/statements.h"

/* Stands for a statement where there is none, as after a return. */
enum { NOWHERE = UINT32_MAX };

enum { DEEPEST = 200 };

struct label_use {
	const char *name;
	uint32_t statement;
};

/* What encloses the statement that is being read. */
struct nesting {
	uint32_t parent, selector; /* the second is the nearest switch */
	u64_vec *breaks, *continues;
	bool *has_default;
	unsigned depth;
};

struct reader {
	struct tokens in;
	uint32_t at;
	struct arena *arena;
	statement_vec *out;
	uint32_t last; /* the statement that leads to the next one */
	VEC(struct label_use) labels, gotos;
};

static bool read_statement(struct reader *reader, struct nesting nesting);

static void lead(struct reader *reader, uint32_t from, uint32_t to)
{
	if (from != NOWHERE)
		vec_push(reader->arena, &reader->out->at[from].next, to);
}

static uint32_t add(struct reader *reader, uint32_t parent, enum statement_kind kind,
		    struct tokens text, struct tokens expression)
{
	struct statement statement = { kind, text, expression, .parent = parent };

	if (kind == STATEMENT_IF || kind == STATEMENT_LOOP)
		statement.condition = clause_parse(expression, reader->arena);
	lead(reader, reader->last, reader->out->count);
	vec_push(reader->arena, reader->out, statement);
	return reader->last = reader->out->count - 1;
}

static uint32_t add_joint(struct reader *reader, uint32_t parent)
{
	return add(reader, parent, STATEMENT_JOINT, (struct tokens){ 0 }, (struct tokens){ 0 });
}

static void join(struct reader *reader, uint32_t parent, const u64_vec *jumps)
{
	uint32_t joint = add_joint(reader, parent);

	vec_each (jump, jumps)
		lead(reader, (uint32_t)*jump, joint);
}

static bool next_is(const struct reader *reader, const char *words)
{
	return token_is_among(reader->in, reader->at, words);
}

/* Takes a word and the parentheses after it. */
static struct tokens take_head(struct reader *reader)
{
	uint32_t first = reader->at;

	reader->at = tokens_skip(reader->in, first + 1);
	return tokens_between(reader->in, first, reader->at);
}

/* Whether a macro that needs no semicolon comes next, as endfor_nexthops(fi) is. */
static bool is_at_bare_macro(const struct reader *reader)
{
	uint32_t after = tokens_skip(reader->in, reader->at + 1);

	return token_is_name(reader->in, reader->at) && !next_is(reader, "return") &&
	       token_is(reader->in, reader->at + 1, "(") && token_is_name(reader->in, after) &&
	       reader->in.at[after].line > reader->in.at[after - 1].line;
}

/* Takes all up to a semicolon. A macro may lack that before the end of its block. */
static struct tokens take_simple(struct reader *reader)
{
	uint32_t first = reader->at;

	if (is_at_bare_macro(reader))
		return take_head(reader);
	reader->at = tokens_find(reader->in, first, "; }");
	if (next_is(reader, ";"))
		reader->at++;
	return tokens_between(reader->in, first, reader->at);
}

static struct tokens without_semicolon(struct tokens text)
{
	return tokens_between(text, 0, tokens_find(text, 0, ";"));
}

static bool read_if(struct reader *reader, struct nesting nesting)
{
	struct tokens head = take_head(reader);
	uint32_t outer = nesting.parent;
	uint32_t test = add(reader, outer, STATEMENT_IF, head, tokens_arguments(head));

	nesting.parent = test;
	add_joint(reader, test);
	if (!read_statement(reader, nesting))
		return false;

	uint64_t end_of_first = reader->last;
	bool has_else = next_is(reader, "else");

	reader->last = test;
	add_joint(reader, has_else ? test : outer);
	if (has_else) {
		reader->at++;
		if (!read_statement(reader, nesting))
			return false;
	}
	join(reader, outer, &(u64_vec){ &end_of_first, 1, 1 });
	return true;
}

/* Reads `for`, `while`, or a macro such as list_for_each_entry(). */
static bool read_loop(struct reader *reader, struct nesting nesting)
{
	struct tokens head = take_head(reader), test = { 0 }, step = { 0 };
	struct tokens inside = tokens_arguments(head);
	u64_vec breaks = { 0 }, continues = { 0 };
	uint32_t outer = nesting.parent;
	bool is_for = token_is(head, 0, "for");

	if (is_for) {
		uint32_t first = tokens_find(inside, 0, ";"),
			 second = tokens_find(inside, first + 1, ";");

		add(reader, outer, STATEMENT_PLAIN, head, tokens_between(inside, 0, first));
		test = tokens_between(inside, first + 1, second);
		step = tokens_from(inside, second + 1);
	} else if (token_is(head, 0, "while")) {
		test = inside;
	}

	uint32_t loop = add(reader, outer, STATEMENT_LOOP, head, test);

	nesting.parent = loop;
	nesting.breaks = &breaks;
	nesting.continues = &continues;
	add_joint(reader, loop);
	if (!read_statement(reader, nesting))
		return false;
	join(reader, loop, &continues);
	if (step.count)
		add(reader, loop, STATEMENT_PLAIN, head, step);
	lead(reader, reader->last, loop);

	bool is_endless =
		(is_for && !test.count) || (test.count == 1 && token_is_among(test, 0, "1 true"));

	reader->last = is_endless ? NOWHERE : loop;
	join(reader, outer, &breaks);
	return true;
}

static bool read_do(struct reader *reader, struct nesting nesting)
{
	u64_vec breaks = { 0 }, continues = { 0 };
	uint32_t top = add_joint(reader, nesting.parent);

	reader->at++;
	nesting.breaks = &breaks;
	nesting.continues = &continues;
	if (!read_statement(reader, nesting) || !next_is(reader, "while"))
		return false;
	join(reader, nesting.parent, &continues);

	struct tokens head = take_head(reader), test = tokens_arguments(head);

	if (test.count != 1 || !token_is(test, 0, "0"))
		lead(reader, add(reader, nesting.parent, STATEMENT_LOOP, head, test), top);
	if (test.count == 1 && token_is_among(test, 0, "1 true"))
		reader->last = NOWHERE;
	join(reader, nesting.parent, &breaks);
	take_simple(reader);
	return true;
}

static bool read_switch(struct reader *reader, struct nesting nesting)
{
	struct tokens head = take_head(reader);
	uint32_t outer = nesting.parent;
	u64_vec breaks = { 0 };
	bool has_default = false;

	nesting.parent = add(reader, outer, STATEMENT_SWITCH, head, tokens_arguments(head));
	nesting.selector = nesting.parent;
	nesting.breaks = &breaks;
	nesting.has_default = &has_default;
	reader->last = NOWHERE;
	if (!read_statement(reader, nesting))
		return false;
	if (!has_default)
		vec_push(reader->arena, &breaks, nesting.selector);
	join(reader, outer, &breaks);
	return true;
}

/* Reads a label of any kind. The statements after a case's have that as their parent. */
static bool read_label(struct reader *reader, struct nesting *nesting)
{
	uint32_t first = reader->at;
	bool is_case = next_is(reader, "case default");

	if (is_case && !nesting->has_default)
		return false;
	if (next_is(reader, "default"))
		*nesting->has_default = true;
	reader->at = tokens_find(reader->in, first, ":") + 1;

	struct tokens text = tokens_between(reader->in, first, reader->at);
	uint32_t joint = add(reader, is_case ? nesting->selector : nesting->parent, STATEMENT_JOINT,
			     text, (struct tokens){ 0 });

	if (is_case) {
		lead(reader, nesting->selector, joint);
		nesting->parent = joint;
	} else {
		vec_push(reader->arena, &reader->labels,
			 (struct label_use){ text.at->text, joint });
	}
	return true;
}

static bool read_labels(struct reader *reader, struct nesting *nesting)
{
	while (next_is(reader, "case") ||
	       (token_is_name(reader->in, reader->at) && token_is(reader->in, reader->at + 1, ":")))
		if (!read_label(reader, nesting))
			return false;
	return true;
}

static bool read_block(struct reader *reader, struct nesting nesting)
{
	for (reader->at++; read_labels(reader, &nesting);) {
		if (next_is(reader, "}")) {
			reader->at++;
			return true;
		}
		if (reader->at >= reader->in.count || !read_statement(reader, nesting))
			return false;
	}
	return false;
}

static bool read_jump(struct reader *reader, struct nesting nesting)
{
	struct tokens text = take_simple(reader);
	uint32_t jump = add(reader, nesting.parent, STATEMENT_JUMP, text, (struct tokens){ 0 });
	u64_vec *jumps = token_is(text, 0, "break") ? nesting.breaks : nesting.continues;

	reader->last = NOWHERE;
	if (token_is(text, 0, "goto"))
		vec_push(reader->arena, &reader->gotos,
			 (struct label_use){ token_at(text, 1), jump });
	else if (jumps)
		vec_push(reader->arena, jumps, jump);
	else
		return false;
	return true;
}

/* NAME(...) heads a loop if a statement follows it, and no semicolon or operator. */
static bool is_loop_macro(const struct reader *reader)
{
	uint32_t after = tokens_skip(reader->in, reader->at + 1);
	const char *name = token_at(reader->in, reader->at);

	if (!token_is_name(reader->in, reader->at) || !token_is(reader->in, reader->at + 1, "("))
		return false;
	if (token_is(reader->in, after, "{"))
		return true;
	return token_is_name(reader->in, after) &&
	       (strstr(name, "each") || strstr(name, "scoped_"));
}

static bool read_statement(struct reader *reader, struct nesting nesting)
{
	if (++nesting.depth > DEEPEST || !read_labels(reader, &nesting) ||
	    next_is(reader, "else }"))
		return false;
	if (next_is(reader, "{"))
		return read_block(reader, nesting);
	if (next_is(reader, "if"))
		return read_if(reader, nesting);
	if (next_is(reader, "do"))
		return read_do(reader, nesting);
	if (next_is(reader, "switch"))
		return read_switch(reader, nesting);
	if (next_is(reader, "goto break continue"))
		return read_jump(reader, nesting);
	if (next_is(reader, "return return_ptr")) {
		struct tokens text = take_simple(reader);

		add(reader, nesting.parent, STATEMENT_RETURN, text,
		    tokens_from(without_semicolon(text), 1));
		reader->last = NOWHERE;
	} else if (next_is(reader, "for while") || is_loop_macro(reader)) {
		return read_loop(reader, nesting);
	} else {
		struct tokens text = take_simple(reader);

		add(reader, nesting.parent, STATEMENT_PLAIN, text, without_semicolon(text));
	}
	return true;
}

bool statements_parse(struct tokens body, struct arena *arena, statement_vec *statements)
{
	struct reader reader = { .in = body, .arena = arena, .out = statements, .last = NOWHERE };

	*statements = (statement_vec){ 0 };
	add_joint(&reader, 0);
	if (!read_statement(&reader, (struct nesting){ 0 }))
		return false;

	/* A label may be lacking with a branch of the preprocessor, and then so is its jump's code.
	 */
	vec_each (jump, &reader.gotos)
		vec_each (label, &reader.labels)
			if (text_is(jump->name, label->name))
				lead(&reader, jump->statement, label->statement);
	return true;
}

const struct statement *statement_on_line(const statement_vec *statements, uint32_t line)
{
	vec_each (statement, statements)
		if (statement_has_line(statement, line))
			return statement;
	return NULL;
}

bool statement_is_within(const statement_vec *statements, uint32_t inner, uint32_t outer)
{
	while (inner > outer)
		inner = statements->at[inner].parent;
	return inner == outer;
}
