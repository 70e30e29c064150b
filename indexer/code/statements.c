/*
 * A line has many statement rows: one for each statement on it or in its
 * macros, and all of those again for each copy that the optimiser made. A probe
 * on every row would fire several times for one execution. A probe on only the
 * first of neighbouring rows would miss a copy that lies next to another:
 *
 *	a:  line 7   test, jump to c		a starts line 7
 *	b:  line 7   ...  ret			b is only reached from a
 *	c:  line 8   ...  jump to e
 *	d:  line 7   ...  jump to c		d is the unlikely half of a's macro
 *	e:  line 7   ...			e is a copy, reached from line 8
 *
 * So a row continues its line if, walking back along every path to it, the first
 * statement met of the same call of the same function is on the same line. Where
 * paths disagree or cannot be seen, it starts the line: a hit too many is better
 * than one missed.
 *
 * The same duplication hides entries. DWARF gives an inline instance one entry,
 * but GCC puts a row with the function's own position at each copy of it. For
 * clang, and for GCC without variable tracking, a copy is where the instance's
 * first statement starts again, straight after a statement of the caller.
 */
#include "indexer/code/statements.h"

#include "indexer/code/arrivals.h"
#include "indexer/code/hazards.h"

/* Past this many steps back, a row is taken to start its line. */
enum { MAX_WALK = 4096 };

struct analysis {
	struct batch *batch;
	struct body *body;
	const struct statement *statements; /* for each row */
	struct verdict *verdicts;	    /* for each row */
	struct flow_graph graph;
	uint32_t walks;
	uint32_t *visited; /* for each step: the last walk that passed it */
	uint32_t *stack;
};

enum meeting { MET_NOTHING, MET_WANTED, MET_OTHER };

/* What a walk back from a row looks for: its own line, or else a statement of `caller`. */
struct walk {
	uint32_t row;
	uint64_t caller; /* or 0 */
};

/* Looks back through rows [first, end) for a statement that decides the walk. */
static enum meeting meet(const struct analysis *analysis, struct walk walk, uint32_t first,
			 uint32_t end)
{
	const struct row *rows = analysis->body->rows.at;

	while (end-- > first) {
		uint64_t call = analysis->statements[end].call;

		if (call == analysis->statements[walk.row].call)
			return !walk.caller && rows[end].line == rows[walk.row].line ? MET_WANTED
										     : MET_OTHER;
		if (call && call == walk.caller)
			return MET_WANTED;
	}
	return MET_NOTHING;
}

static void visit(struct analysis *analysis, uint32_t step, uint32_t *depth)
{
	if (analysis->visited[step] != analysis->walks) {
		analysis->visited[step] = analysis->walks;
		analysis->stack[(*depth)++] = step;
	}
}

/*
 * Whether every path to a row, which is at step `from`, meets what is wanted first.
 * A path that comes round to the row itself is a loop within its line, and decides nothing.
 */
static bool always_meets(struct analysis *analysis, struct walk walk, uint32_t from)
{
	const struct flow_graph *graph = &analysis->graph;
	enum meeting meeting = meet(analysis, walk, graph->steps.at[from].first_row, walk.row);
	uint32_t depth = 0, at = from;
	bool met = false;

	if (meeting != MET_NOTHING)
		return meeting == MET_WANTED;
	analysis->walks++;
	for (unsigned walked = 0; walked < MAX_WALK; walked++) {
		const struct step *step = &graph->steps.at[at];

		if (walked)
			meeting =
				meet(analysis, walk, step->first_row, step->first_row + step->rows);
		if (meeting == MET_OTHER || (meeting == MET_NOTHING && step->open))
			return false;
		met |= meeting == MET_WANTED && at != from;
		if (meeting == MET_NOTHING) {
			if (step->follows)
				visit(analysis, at - 1, &depth);
			for (uint32_t jump = step->jump; jump;
			     jump = graph->jumps.at[jump - 1].next)
				visit(analysis, graph->jumps.at[jump - 1].from, &depth);
		}
		if (!depth)
			return met;
		at = analysis->stack[--depth];
	}
	return false;
}

/*
 * clang marks a statement wherever the line changes, so a line whose instructions
 * are interleaved with another's has several in one straight run. An unrolled
 * loop has too, but it repeats a column.
 */
static bool is_interleaved(const struct analysis *analysis, uint32_t number, uint32_t at)
{
	const struct row *rows = analysis->body->rows.at;
	const struct step *step = &analysis->graph.steps.at[at];
	bool found = false;

	for (unsigned walked = 0; step->follows && !step->jump && !step->open && walked < MAX_WALK;
	     walked++) {
		step--;
		for (uint32_t i = step->first_row; i < step->first_row + step->rows; i++) {
			if (rows[i].file != rows[number].file || rows[i].line != rows[number].line)
				continue;
			if (rows[i].column == rows[number].column)
				return false;
			found |= analysis->statements[i].call == analysis->statements[number].call;
		}
	}
	return found;
}

static bool is_entry(const struct scope *scope, const struct row *row, bool any_view)
{
	vec_each (entry, &scope->entries)
		if (entry->address == row->address && (any_view || entry->view == row->view))
			return true;
	return false;
}

static bool is_any_entry(const struct analysis *analysis, uint32_t number)
{
	const struct statement *statement = &analysis->statements[number];

	return !statement->owner || statement->instance == NO_SCOPE ||
	       is_entry(&analysis->body->scopes.at[statement->instance],
			&analysis->body->rows.at[number], true);
}

/* The row that starts `scope`, the instance that row `number` is of. */
static const struct row *first_statement(const struct analysis *analysis, uint32_t number,
					 const struct scope *scope)
{
	const row_vec *rows = &analysis->body->rows;
	uint64_t entry = scope->entries.at->address;
	uint32_t after = vec_rank(rows, address, entry + 1);

	/* GCC's statements have rows of their own, apart from those of their instructions. */
	if (analysis->statements[number].owner->column)
		for (uint32_t i = vec_rank(rows, address, entry); i < rows->count; i++)
			if (analysis->statements[i].call == analysis->statements[number].call)
				return &rows->at[i];
	return &rows->at[after ? after - 1 : 0];
}

static bool is_copy_of_entry(struct analysis *analysis, uint32_t number, uint32_t step,
			     const struct scope *scope)
{
	const struct body *body = analysis->body;
	const struct row *row = &body->rows.at[number];
	const struct owner *owner = analysis->statements[number].owner;

	if (is_entry(scope, row, true))
		return false;
	if (owner->marked)
		return owner->has_lines && !owner->shared && is_at_owner(row, owner);

	const struct row *first = first_statement(analysis, number, scope);

	return first != row && first->file == row->file && first->line == row->line &&
	       first->column == row->column &&
	       always_meets(analysis, (struct walk){ number, call_of(body, scope->parent) }, step);
}

/* The line of a statement's call that an instruction is of, or has been inlined at; or 0. */
static uint32_t line_of_step(const struct analysis *analysis, uint32_t number,
			     const struct step *step)
{
	const struct body *body = analysis->body;
	const struct statement *statement = &analysis->statements[number];
	uint32_t row = step->first_row + step->rows - 1;

	if (statement->instance == NO_SCOPE ||
	    !scope_holds(&body->scopes.at[statement->instance], step->address))
		return 0;
	for (uint32_t i = statement->instance + 1;
	     i < body->scopes.count && scope_within(body, i, statement->instance); i++)
		if (body->scopes.at[i].kind == SCOPE_INLINE &&
		    scope_holds(&body->scopes.at[i], step->address))
			return body->scopes.at[i].call_line;
	return body->rows.at[row].file == body->rows.at[number].file ? body->rows.at[row].line : 0;
}

/*
 * Without rows of their own, statements start at their first instruction. One that comes before
 * the branch of an earlier line has been hoisted over that test, unless the test closes a loop.
 */
static bool is_hoisted(const struct analysis *analysis, uint32_t number, uint32_t at)
{
	const struct flow_graph *graph = &analysis->graph;
	const struct owner *owner = analysis->statements[number].owner;

	if (!owner || owner->column)
		return false;

	const struct step *end = &graph->steps.at[flow_run_end(graph, at)];

	if (!step_is_test(end) ||
	    (end->branch - 1 <= at && flow_run_end(graph, end->branch - 1) >= at))
		return false;

	uint32_t line = line_of_step(analysis, number, end);

	return line > (uint32_t)owner->position && line < analysis->body->rows.at[number].line;
}

static void analyse_row(struct analysis *analysis, uint32_t number, uint32_t step)
{
	const struct statement *statement = &analysis->statements[number];
	struct row *row = &analysis->body->rows.at[number];
	struct scope *scope = statement->owner && statement->instance != NO_SCOPE
				      ? &analysis->body->scopes.at[statement->instance]
				      : NULL;
	bool inlined = scope && scope->kind == SCOPE_INLINE;

	/* Of a row whose copy is not known, nothing can be said. */
	if (inlined ? is_entry(scope, row, false) : statement->owner && !scope)
		return;
	bool continues = always_meets(analysis, (struct walk){ .row = number }, step) ||
			 (statement->owner && !statement->owner->column && row->column &&
			  is_interleaved(analysis, number, step));

	if (inlined && (statement->owner->marked || !continues) &&
	    is_copy_of_entry(analysis, number, step, scope))
		vec_push(&analysis->batch->arena, &scope->entries,
			 (struct view_address){ row->address, row->view });
	else if (continues)
		row->flags |= ROW_CONTINUES;
	else if (is_hoisted(analysis, number, step))
		analysis->verdicts[number].unsure = true;
}

/*
 * A start that always runs on into another start of its line, which other paths
 * need, would only repeat that one's hit.
 */
static bool runs_into_start(const struct analysis *analysis, uint32_t number,
			    const struct step *step)
{
	const struct row *rows = analysis->body->rows.at;
	uint32_t row = number + 1;

	for (unsigned walked = 0; walked < MAX_WALK; walked++) {
		for (; row < step->first_row + step->rows; row++) {
			if (analysis->statements[row].call != analysis->statements[number].call)
				continue;
			if (rows[row].line != rows[number].line || row == number)
				return false;
			if (analysis->verdicts[row].unsure)
				return false;
			if (!(rows[row].flags & ROW_CONTINUES))
				return walked && !is_any_entry(analysis, row);
		}
		if (!step->next)
			return false;
		step = &analysis->graph.steps.at[step->next - 1];
		row = step->first_row;
	}
	return false;
}

static void keep_doubts(const struct analysis *analysis)
{
	struct batch *batch = analysis->batch;
	const row_vec *rows = &analysis->body->rows;

	for (uint32_t i = 0; i < rows->count; i++)
		if (analysis->verdicts[i].unsure)
			vec_push(&batch->arena, &batch->doubts,
				 (struct doubt){ rows->at[i].address, rows->at[i].view,
						 analysis->verdicts[i].lead_in });
}

void statements_analyse(const struct image *image, struct batch *batch, struct body *body,
			struct build_style style, const u64_vec *label_addresses,
			struct arena *scratch)
{
	void *mark = arena_mark(scratch);
	struct attribution attribution = attribute_rows(batch, body, style.tracked, scratch);
	struct analysis analysis = { .batch = batch,
				     .body = body,
				     .statements = attribution.statements,
				     .verdicts = arena_array(scratch, struct verdict,
							     body->rows.count) };

	flow_graph_build(&analysis.graph, image, body, scratch);
	analysis.visited = arena_array(scratch, uint32_t, analysis.graph.steps.count);
	analysis.stack = arena_alloc(scratch, analysis.graph.steps.count * sizeof(uint32_t));
	vec_each (step, &analysis.graph.steps)
		for (uint32_t row = step->first_row; row < step->first_row + step->rows; row++)
			if (analysis.statements[row].call)
				analyse_row(&analysis, row,
					    (uint32_t)(step - analysis.graph.steps.at));
	if (style.optimised)
		arrivals_judge(body, &attribution, &analysis.graph, analysis.verdicts, scratch);
	vec_each (step, &analysis.graph.steps)
		for (uint32_t row = step->first_row; row < step->first_row + step->rows; row++)
			if (analysis.statements[row].call &&
			    !(body->rows.at[row].flags & ROW_CONTINUES) &&
			    runs_into_start(&analysis, row, step))
				body->rows.at[row].flags |= ROW_CONTINUES;
	keep_doubts(&analysis);
	hazards_find(batch,
		     &(struct checked_code){ body, &attribution, &analysis.graph, label_addresses },
		     scratch);
	arena_rewind(scratch, mark);
}
