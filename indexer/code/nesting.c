#include "indexer/code/nesting.h"

/* How far into its line the statement of an `else if` starts. A `while (` is like the first. */
static const uint32_t shifts[] = { sizeof("} else ") - 1, sizeof("else ") - 1 };

static uint64_t position_of(const struct row *row)
{
	return (uint64_t)row->file << 32 | row->line;
}

/* Lists each owner's own line and those of its statements, with the leftmost column of each. */
static void gather_lines(struct nesting *nesting, const struct body *body,
			 const struct attribution *attribution, struct arena *arena)
{
	u64_vec positions = { 0 };

	vec_each (owner, &attribution->owners)
		vec_push(arena, &positions, owner->position);
	for (uint32_t i = 0; i < body->rows.count; i++)
		if (attribution->statements[i].owner)
			vec_push(arena, &positions, position_of(&body->rows.at[i]));
	u64s_sort_unique(&positions);
	vec_make(arena, &nesting->lines, positions.count);
	for (uint32_t i = 0; i < positions.count; i++)
		nesting->lines.at[i] =
			(struct line){ .position = positions.at[i], .indent = UINT16_MAX };
	vec_each (owner, &attribution->owners)
		nesting->lines.at[u64s_rank(&positions, owner->position)].owner = owner;
	for (uint32_t i = 0; i < body->rows.count; i++) {
		const struct row *row = &body->rows.at[i];

		if (!attribution->statements[i].owner)
			continue;
		nesting->line_of_row[i] = u64s_rank(&positions, position_of(row));

		struct line *line = &nesting->lines.at[nesting->line_of_row[i]];

		line->owner = attribution->statements[i].owner;
		if (row->column)
			line->indent = MIN(line->indent, row->column - 1U);
	}
}

/* The indent of one level: 1 for a tab, or that many spaces. */
static uint32_t indent_unit(const struct line *lines, uint32_t head, uint32_t end)
{
	uint32_t unit = UINT16_MAX;

	for (uint32_t i = head + 1; i < end; i++)
		if (lines[i].indent)
			unit = MIN(unit, lines[i].indent);

	/* A part that was split off a function has only its nested statements. */
	return unit == 4 || unit == 8 ? unit : 1;
}

/* The innermost statement, from `last` outward, that is not indented further than this. */
static uint32_t enclosing(const struct line *lines, uint32_t last, uint32_t indent)
{
	while (last != lines[last].head && lines[last].indent > indent)
		last = lines[last].parent;
	return last;
}

/* Gives a line that starts with "else" or "while" its true indent, which that of its body shows. */
static bool unshift(struct line *line, const struct line *next, uint32_t unit)
{
	for (size_t i = 0; i < COUNT_OF(shifts); i++) {
		if (line->indent > shifts[i] && next->indent == line->indent - shifts[i] + unit) {
			line->indent -= shifts[i];
			return true;
		}
	}
	return false;
}

static bool has_label(const struct line *after, const struct line *line)
{
	const u64_vec *labels = line->owner->labels;
	uint32_t rank = u64s_rank(labels, (uint64_t)(uint32_t)after->position + 1);

	return rank < labels->count && labels->at[rank] <= (uint32_t)line->position;
}

/* Lines `head` to `end` are one function's. */
static void nest_function(struct line *lines, uint32_t head, uint32_t end)
{
	uint32_t unit = indent_unit(lines, head, end), last = head;

	for (uint32_t i = head; i < end; i++) {
		struct line *line = &lines[i];

		line->head = line->parent = line->previous = head;
		line->statement = line->chain = line->end = i;

		/* The function's own braces count as its head. */
		if (i == head || !line->indent) {
			line->statement = head;
			continue;
		}

		/* A block's first statement may be missing, so a line can be two levels in. */
		uint32_t deepest = (last == head ? 0 : lines[last].indent) + 2 * unit;
		bool aligned = line->indent <= deepest && line->indent % unit == 0;
		bool shifted = !aligned && i + 1 < end && unshift(line, line + 1, unit);

		line->labelled = has_label(&lines[last], line);
		if (aligned || shifted || last == head) {
			uint32_t before = enclosing(lines, last, line->indent);
			bool beside = before != head && lines[before].indent == line->indent;

			line->parent = beside ? lines[before].parent : before;
			line->previous = beside ? lines[before].chain : before;
			if (shifted && beside)
				line->chain = lines[before].chain;
		} else {
			line->statement = line->parent = last;
		}
		last = line->statement;
		for (uint32_t outer = line->parent; outer != head; outer = lines[outer].parent)
			lines[outer].end = i;
	}
}

static uint32_t line_at(const struct nesting *nesting, uint32_t file, uint32_t line)
{
	uint64_t position = (uint64_t)file << 32 | line;
	uint32_t rank = vec_rank(&nesting->lines, position, position);

	return rank < nesting->lines.count && nesting->lines.at[rank].position == position
		       ? rank
		       : NO_LINE;
}

static void note_code(struct nesting *nesting, const struct body *body,
		      const struct flow_graph *graph)
{
	uint32_t line = NO_LINE;

	vec_each (scope, &body->scopes) {
		uint32_t caller = scope->kind == SCOPE_INLINE
					  ? line_at(nesting, scope->call_file, scope->call_line)
					  : NO_LINE;

		vec_each (range, &scope->ranges)
			if (caller != NO_LINE && range->start < range->end)
				nesting->lines.at[caller].has_code = true;
	}
	vec_each (step, &graph->steps) {
		if (step->rows) {
			const struct row *row = &body->rows.at[step->first_row + step->rows - 1];

			line = line_at(nesting, row->file, row->line);
		}
		nesting->line_of_test[step - graph->steps.at] = step_is_test(step) ? line : NO_LINE;
		if (line == NO_LINE)
			continue;
		nesting->lines.at[line].has_code = true;
		nesting->lines.at[line].tests |= step_is_test(step);
	}
}

struct nesting nesting_of(const struct body *body, const struct attribution *attribution,
			  const struct flow_graph *graph, struct arena *arena)
{
	struct nesting nesting = { .line_of_row = arena_array(arena, uint32_t, body->rows.count),
				   .line_of_test =
					   arena_array(arena, uint32_t, graph->steps.count) };

	gather_lines(&nesting, body, attribution, arena);
	note_code(&nesting, body, graph);

	struct line *lines = nesting.lines.at;

	for (uint32_t head = 0, end = 0; head < nesting.lines.count; head = end) {
		while (end < nesting.lines.count && lines[end].owner == lines[head].owner)
			end++;
		nest_function(lines, head, end);
	}
	return nesting;
}

/*
 * The compiler drops a test's row from a path on which it knows the outcome. But if `from` is a
 * test whose body has no row, that body may be the very code that `to` has, so it proves nothing.
 */
static bool skips_only_tests(const struct line *lines, uint32_t from, uint32_t to)
{
	enum { MOST_SKIPPED = 16 };
	uint32_t line = lines[to].previous;

	if (lines[from].tests && lines[from].end == from && lines[to].parent > from)
		return false;
	for (unsigned skipped = 0; line > from && skipped < MOST_SKIPPED; skipped++) {
		if (lines[line].has_code && !lines[line].tests && lines[line].end == line)
			return false;
		if (lines[line].labelled)
			return true;
		to = line;
		line = lines[line].previous;
	}
	return line <= from && (line == from || line != lines[to].parent);
}

enum succession nesting_succession(const struct nesting *nesting, uint32_t from, uint32_t to)
{
	const struct line *lines = nesting->lines.at, *line = &lines[to];

	if (from == to)
		return SUCCEEDS_ITSELF;
	from = lines[from].statement;
	if (from == line->head || line->labelled)
		return SUCCEEDS_ANYHOW;

	/* This is a brace, the rest of a statement, the `while` of a `do`, or follows a `case`. */
	if (line->statement != to)
		return SUCCEEDS_ANYHOW;
	if (from == line->parent)
		return from == line->previous ? SUCCEEDS_WITHIN : SUCCEEDS_AS_ARM;
	if (from >= line->previous && from <= line->end)
		return SUCCEEDS_IN_TURN;
	if (from < to)
		return skips_only_tests(lines, from, to) ? SUCCEEDS_SKIPPING : SUCCEEDS_NEVER;
	if (from <= lines[line->parent].end && line->previous == line->parent)
		return SUCCEEDS_AS_LOOP;
	return SUCCEEDS_NEVER;
}

bool nesting_is_start(const struct nesting *nesting, uint32_t line)
{
	const struct line *lines = nesting->lines.at;

	return line == lines[line].head || lines[line - 1].statement == lines[line].head;
}
