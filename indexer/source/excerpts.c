/*
 * The line table alone cannot say what to keep: `else`, a label or `err = -EINVAL;` often has no
 * row, and a reader needs them all. So the file is cut into items, which are its declarations,
 * functions and uses of macros at the top level, and an item with a landmark is kept whole.
 *
 * There is no preprocessor here, so a macro may hide a brace. A function therefore has two signs
 * of its end: its brackets balance, and a line starts with a closing brace. Where only one shows,
 * what follows decides. A wrong guess then keeps too much, or cuts one function in two.
 */
#include "indexer/source/excerpts.h"

#include "indexer/source/branches.h"
#include "schema/base/text.h"

struct cutter {
	const struct version *version;
	const struct landmarks *landmarks;
	const struct c_line *lines;
	uint32_t count;
	const bool *not_compiled;
	bool *kept;
	uint32_t next_landmark; /* the position of the one that was last looked for */
};

/* Lines are given by their position, from 0. */
static uint8_t landmarks_at(const struct cutter *cutter, uint32_t at)
{
	return at < cutter->landmarks->lines.count ? cutter->landmarks->lines.at[at] : 0;
}

static bool is_code(const struct cutter *cutter, uint32_t at)
{
	const struct c_line *line = &cutter->lines[at];

	return *line->code && line->kind == C_LINE_PLAIN && !cutter->not_compiled[at];
}

static const char *code_after(const struct cutter *cutter, uint32_t at)
{
	while (++at < cutter->count)
		if (is_code(cutter, at))
			return cutter->lines[at].code;
	return "";
}

/* Whether more code comes before the next function starts. Positions must not fall. */
static bool code_follows(struct cutter *cutter, uint32_t at)
{
	uint32_t *next = &cutter->next_landmark;

	while (*next < cutter->count && (*next <= at || !landmarks_at(cutter, *next)))
		++*next;

	uint8_t found = landmarks_at(cutter, *next);

	return found && !(found & LANDMARK_FUNCTION);
}

/* Whether a line has something like __printf(1, 2), which may stand before a function's name. */
static bool has_attribute(const char *code)
{
	for (const char *at = code; (at = strstr(at, "__")); at += identifier_length(at))
		if ((at == code || !is_identifier_character(at[-1])) &&
		    islower((unsigned char)at[2]) && at[identifier_length(at)] == '(')
			return true;
	return false;
}

/* `depth` counts the brackets that are open after the line. */
static bool ends_item(struct cutter *cutter, uint32_t at, int depth, bool is_function)
{
	const struct c_line *line = &cutter->lines[at];
	bool balances = depth <= 0, at_margin = line->code[0] == '}';

	if (balances == at_margin)
		return balances;

	const char *next = code_after(cutter, at);
	bool is_indented = isspace((unsigned char)*next);
	char last = c_line_last(line);

	if (at_margin || line->braces < 0)
		return !is_indented && *next != '}' && !(is_function && code_follows(cutter, at));
	if (last == ')')
		return !is_indented && *next != '{' && !has_attribute(line->code);
	return last == ';' || last == '}';
}

static void keep_directive(const struct cutter *cutter, uint32_t at)
{
	do
		cutter->kept[at++] = true;
	while (at < cutter->count && cutter->lines[at].kind == C_LINE_REST_OF_DIRECTIVE);
}

static void keep_item(const struct cutter *cutter, uint32_t first, uint32_t end)
{
	for (uint32_t at = first; at < end; at++)
		if (is_code(cutter, at))
			cutter->kept[at] = true;
		else if (!cutter->not_compiled[at] &&
			 directive_of(&cutter->lines[at]) == DIRECTIVE_INCLUDE)
			keep_directive(cutter, at);
}

/* Of the brackets, with the depth at which each open conditional began. */
struct nesting {
	int depth;
	VEC(int) at_conditionals;
};

/* Each branch that may have been compiled starts at the depth of its #if. */
static void follow_directive(const struct cutter *cutter, uint32_t at, struct nesting *nesting)
{
	enum directive directive = directive_of(&cutter->lines[at]);

	if (directive == DIRECTIVE_IF)
		vec_push(cutter->version->arena, &nesting->at_conditionals, nesting->depth);
	if (!nesting->at_conditionals.count)
		return;
	if (directive == DIRECTIVE_ENDIF)
		nesting->at_conditionals.count--;
	if (directive == DIRECTIVE_ELSE && at + 1 < cutter->count && !cutter->not_compiled[at + 1])
		nesting->depth = *vec_last(&nesting->at_conditionals);
}

static void keep_items(struct cutter *cutter)
{
	struct nesting nesting = { 0 };
	uint32_t first = cutter->count; /* of the item, once it has begun */
	uint8_t found = 0;		/* its landmarks */

	for (uint32_t at = 0; at < cutter->count; at++) {
		const struct c_line *line = &cutter->lines[at];

		follow_directive(cutter, at, &nesting);
		if (!is_code(cutter, at))
			continue;
		if (first > at)
			first = at;
		found |= landmarks_at(cutter, at);
		nesting.depth += line->parentheses + line->braces;
		if (ends_item(cutter, at, nesting.depth, found & LANDMARK_FUNCTION)) {
			if (found)
				keep_item(cutter, first, at + 1);
			first = cutter->count;
			nesting.depth = 0;
			found = 0;
		} else if (nesting.depth <= 0 && line->braces < 0) {
			/* The function goes on, so a macro has hidden an opening brace. */
			nesting.depth = 1;
		}
	}
	if (found)
		keep_item(cutter, first, cutter->count);
}

static void keep_conditionals(const struct cutter *cutter, const conditional_vec *conditionals)
{
	uint32_t *kept_before = arena_array(cutter->version->arena, uint32_t, cutter->count + 1);

	for (uint32_t at = 0; at < cutter->count; at++)
		kept_before[at + 1] = kept_before[at] + (cutter->kept[at] ? 1 : 0);
	vec_each (directives, conditionals) {
		if (kept_before[*vec_last(directives)] == kept_before[directives->at[0]])
			continue;
		vec_each (at, directives)
			if (*at < cutter->count)
				keep_directive(cutter, *at);
	}
}

static bool is_blank(const char *text)
{
	return !text[strspn(text, BLANKS)];
}

/* Appends the excerpt that starts at a kept line to `text`, and gives the position after it. */
static uint32_t put_excerpt(const struct cutter *cutter, uint32_t first, struct buffer *text)
{
	uint32_t last = first;

	for (uint32_t at = first; at < cutter->count; at++) {
		const char *code = cutter->lines[at].code;

		if (!cutter->kept[at] && !is_blank(cutter->version->lines->at[at]))
			break;
		if (!cutter->kept[at])
			continue;
		for (; last < at; last++)
			put_byte(text, '\n');
		put_raw(text, code, strlen(code));
	}
	put_byte(text, '\0');
	return last + 1;
}

static struct excerpts gather(const struct cutter *cutter)
{
	struct arena *arena = cutter->version->arena;
	struct excerpts excerpts = { .lines = cutter->count };
	struct buffer text = { .arena = arena };

	for (uint32_t at = 0, end = 0; at < cutter->count; at++) {
		if (at < end || !cutter->kept[at])
			continue;

		uint32_t gap = at - end;

		text.size = 0;
		end = put_excerpt(cutter, at, &text);
		vec_push(arena, &excerpts.list,
			 (struct excerpt){ gap, arena_copy(arena, text.at, text.size) });
	}
	return excerpts;
}

struct excerpts excerpts_choose(const struct version *version, const struct landmarks *landmarks)
{
	uint32_t count = version->lines->count;
	struct cutter cutter = { .version = version,
				 .landmarks = landmarks,
				 .lines = version->scanned,
				 .count = count,
				 .kept = arena_array(version->arena, bool, count) };

	for (uint32_t at = 0; at < count; at++)
		cutter.kept[at] = landmarks_at(&cutter, at) && *cutter.lines[at].code;
	if (path_is_c(version->file->path)) {
		conditional_vec conditionals = conditionals_find(version);

		cutter.not_compiled = branches_not_compiled(version, &conditionals, landmarks);
		keep_items(&cutter);
		keep_conditionals(&cutter, &conditionals);
	}
	return gather(&cutter);
}
