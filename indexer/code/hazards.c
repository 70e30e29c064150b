/*
 * A label is probed at the first line after it that has a statement, since the compiler copies
 * statements along with their code, and labels not. That line is not always the label:
 *
 *	again:	while (more())		The line runs for each round, and the label is passed once.
 *			...
 *
 *		next: ;			The label's own statement has no row, and the next one
 *		}			is outside its block.
 *		done();
 */
#include "indexer/code/hazards.h"

#include "indexer/code/unentered.h"
#include "schema/hazard.h"

/* Past this many steps back, a row is in doubt. */
enum { MAX_WALK = 4096 };

struct finder {
	struct batch *batch;
	const struct checked_code *code;
	struct arena *scratch;
};

static void add(const struct finder *finder, uint64_t address, enum hazard_kind kind)
{
	vec_push(&finder->batch->arena, &finder->batch->hazards, hazard_make(address, kind));
}

/* A fault's handler is a label that no instruction jumps to. */
static void check_calls(const struct finder *finder)
{
	const struct flow_graph *graph = finder->code->graph;

	vec_each (step, &graph->steps) {
		if (step->may_leave)
			add(finder, step->address, HAZARD_CONDITIONAL);
		if (step->calls_oddly || (step->calls && !step->next))
			add(finder, step->address, HAZARD_NO_RETURN);
		else if (step->calls && (step[1].jump || graph->has_switch ||
					 u64s_have(finder->code->label_addresses, step[1].address)))
			add(finder, step->address, HAZARD_SHARED_RETURN);
	}
}

/* The first line with a statement after some line, and the least column of those. */
struct first_line {
	uint32_t line, column;
};

static struct first_line first_line_from(const struct finder *finder, const struct owner *owner,
					 uint32_t line, uint32_t most_column)
{
	const row_vec *rows = &finder->code->body->rows;
	struct first_line first = { UINT32_MAX, 0 };

	for (uint32_t i = 0; i < rows->count; i++) {
		const struct row *row = &rows->at[i];

		if (finder->code->attribution->statements[i].owner != owner || row->line < line ||
		    row->column > most_column)
			continue;
		if (row->line < first.line ||
		    (row->line == first.line && row->column < first.column))
			first = (struct first_line){ row->line, row->column };
	}
	return first;
}

enum meeting { MEETS_NOTHING, MEETS_OTHER, MEETS_NESTED };

/* GCC may put the rows of several statements at one address, in any order. */
static enum meeting meet(const struct finder *finder, const struct step *step, uint64_t call,
			 struct range nested)
{
	enum meeting meeting = MEETS_NOTHING;

	for (uint32_t i = step->first_row; i < step->first_row + step->rows; i++) {
		uint32_t line = finder->code->body->rows.at[i].line;

		if (finder->code->attribution->statements[i].call != call)
			continue;
		if (line >= nested.start && line < nested.end)
			return MEETS_NESTED;
		meeting = MEETS_OTHER;
	}
	return meeting;
}

/* Whether a step can come straight after a statement of the call whose line is within `lines`. */
static bool is_reached_from(const struct finder *finder, uint32_t start, uint64_t call,
			    struct range lines)
{
	const struct flow_graph *graph = finder->code->graph;
	bool *visited = arena_array(finder->scratch, bool, graph->steps.count);
	u64_vec waiting = { 0 };

	vec_push(finder->scratch, &waiting, start);
	for (unsigned walked = 0; waiting.count; walked++) {
		uint64_t at = waiting.at[--waiting.count];
		const struct step *step = &graph->steps.at[at];
		enum meeting meeting = walked ? meet(finder, step, call, lines) : MEETS_NOTHING;

		if (walked == MAX_WALK || meeting == MEETS_NESTED)
			return true;
		if (meeting == MEETS_OTHER || visited[at])
			continue;
		visited[at] = true;
		if (step->follows)
			vec_push(finder->scratch, &waiting, at - 1);
		for (uint32_t jump = step->jump; jump; jump = graph->jumps.at[jump - 1].next)
			vec_push(finder->scratch, &waiting, graph->jumps.at[jump - 1].from);
	}
	return false;
}

static bool starts_line(const struct finder *finder, uint32_t row, const struct owner *owner,
			uint32_t line)
{
	const struct row *own = &finder->code->body->rows.at[row];

	return finder->code->attribution->statements[row].owner == owner && own->line == line &&
	       !(own->flags & ROW_CONTINUES);
}

/* Between a label and a later line may be a comment, or a statement that has left no row. */
static bool is_surely_first(const struct finder *finder, const struct owner *owner, uint32_t label,
			    uint32_t line)
{
	const row_vec *rows = &finder->code->body->rows;

	if (line == label + 1)
		return true;
	for (uint32_t i = 0; i < rows->count; i++)
		if (starts_line(finder, i, owner, line) &&
		    u64s_have(finder->code->label_addresses, rows->at[i].address))
			return true;
	return false;
}

/* A loop's head may have rows only for its condition, which is further right than its body. */
static uint32_t end_of_nested(const struct finder *finder, const struct owner *owner,
			      struct first_line head)
{
	struct first_line next = first_line_from(finder, owner, head.line + 1, UINT32_MAX);
	uint32_t outside = next.column < head.column ? next.column - 1 : head.column;

	return first_line_from(finder, owner, head.line + 1, outside).line;
}

/* Only GCC's columns tell which lines are nested in the first. Otherwise all later ones may be. */
static void check_label(const struct finder *finder, const struct owner *owner, uint32_t label)
{
	const struct flow_graph *graph = finder->code->graph;
	struct first_line first = first_line_from(finder, owner, label + 1, UINT32_MAX);

	if (first.line == UINT32_MAX)
		return;

	bool is_first = is_surely_first(finder, owner, label, first.line);
	struct range nested = { first.line, UINT32_MAX };

	if (owner->column)
		nested.end = end_of_nested(finder, owner, first);
	vec_each (step, &graph->steps)
		for (uint32_t row = step->first_row; row < step->first_row + step->rows; row++)
			if (starts_line(finder, row, owner, first.line) &&
			    (!is_first ||
			     is_reached_from(finder, (uint32_t)(step - graph->steps.at),
					     finder->code->attribution->statements[row].call,
					     nested)))
				add(finder, step->address, HAZARD_LABEL);
}

void hazards_find(struct batch *batch, const struct checked_code *code, struct arena *scratch)
{
	struct finder finder = { batch, code, scratch };

	if (!code->graph->decoded) {
		add(&finder, body_entry(code->body).address, HAZARD_UNDECODED);
		return;
	}
	check_calls(&finder);
	unentered_find(batch, code, scratch);
	vec_each (owner, &code->attribution->owners)
		vec_each (label, &batch->functions.at[owner->function - 1]->named_labels)
			check_label(&finder, owner, label->line);
}
