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

#include "indexer/code/flow.h"

/* Past this many steps back, a row is taken to start its line. */
enum { MAX_WALK = 4096 };

/* The code in this body of one function of the source. */
struct owner {
	uint64_t position; /* file << 32 | line */
	uint32_t column;
	u64_vec instances;
	uint32_t function;
	bool shared;	/* a macro defines several functions here */
	bool marked;	/* each of its entries has a row */
	bool has_lines; /* it is not all one macro, with every row at one position */
};

struct statement {
	struct owner *owner; /* NULL for a row that is no statement, or of no known function */
	uint32_t instance;
	uint64_t call; /* the same for rows of one call of one function; 0 for other rows */
};

struct analysis {
	struct batch *batch;
	struct body *body;
	struct arena *scratch;
	bool tracked;
	VEC(struct owner) owners;     /* by position */
	struct statement *statements; /* for each row */
	struct flow_graph graph;
	uint32_t walks;
	uint32_t *visited; /* for each step: the last walk that passed it */
	uint32_t *stack;
};

static uint64_t position_of(uint32_t file, uint32_t line)
{
	return (uint64_t)file << 32 | line;
}

static void find_owners(struct analysis *analysis)
{
	vec_each (scope, &analysis->body->scopes) {
		if (scope->kind == SCOPE_BLOCK || !scope->function)
			continue;

		const struct function_record *record =
			analysis->batch->functions.at[scope->function - 1];
		struct owner owner = { .position = position_of(record->function.file,
							       record->function.line),
				       .column = record->column,
				       .function = scope->function,
				       /* Only GCC gives a function's column. */
				       .marked = record->column && analysis->tracked };
		uint32_t rank = vec_rank(&analysis->owners, position, owner.position);

		if (rank == analysis->owners.count ||
		    analysis->owners.at[rank].position != owner.position) {
			vec_push(analysis->scratch, &analysis->owners, owner);
			memmove(&analysis->owners.at[rank + 1], &analysis->owners.at[rank],
				(analysis->owners.count - 1 - rank) * sizeof(owner));
			analysis->owners.at[rank] = owner;
		}
		analysis->owners.at[rank].shared |=
			analysis->owners.at[rank].function != scope->function;
		vec_push(analysis->scratch, &analysis->owners.at[rank].instances,
			 (uint64_t)(scope - analysis->body->scopes.at));
	}
}

static bool is_at_owner(const struct row *row, const struct owner *owner)
{
	return position_of(row->file, row->line) == owner->position && row->column == owner->column;
}

static uint64_t call_of(const struct body *body, uint32_t scope)
{
	return 1 + (uint64_t)scope_call(body, scope);
}

/* A line belongs to the last function that starts at or before it. */
static void attribute_rows(struct analysis *analysis)
{
	const struct body *body = analysis->body;

	analysis->statements = arena_array(analysis->scratch, struct statement, body->rows.count);
	vec_each (row, &body->rows) {
		struct statement *statement = &analysis->statements[row - body->rows.at];

		if (!(row->flags & ROW_STATEMENT) || !row->line)
			continue;

		uint32_t rank = vec_rank(&analysis->owners, position,
					 position_of(row->file, row->line) + 1);
		struct owner *owner = rank ? &analysis->owners.at[rank - 1] : NULL;

		if (!owner || owner->position >> 32 != row->file) {
			statement->call = position_of(row->file, UINT32_MAX);
			continue;
		}
		owner->has_lines |= !is_at_owner(row, owner);
		statement->owner = owner;
		statement->instance = instance_of_row(body, &owner->instances, row);
		statement->call = statement->instance == NO_SCOPE
					  ? owner->position
					  : call_of(body, statement->instance);
	}
}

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

void statements_analyse(const struct image *image, struct batch *batch, struct body *body,
			bool tracked, struct arena *scratch)
{
	struct analysis analysis = {
		.batch = batch, .body = body, .scratch = scratch, .tracked = tracked
	};
	void *mark = arena_mark(scratch);

	find_owners(&analysis);
	attribute_rows(&analysis);
	flow_graph_build(&analysis.graph, image, body, scratch);
	analysis.visited = arena_array(scratch, uint32_t, analysis.graph.steps.count);
	analysis.stack = arena_alloc(scratch, analysis.graph.steps.count * sizeof(uint32_t));
	vec_each (step, &analysis.graph.steps)
		for (uint32_t row = step->first_row; row < step->first_row + step->rows; row++)
			if (analysis.statements[row].call)
				analyse_row(&analysis, row,
					    (uint32_t)(step - analysis.graph.steps.at));
	vec_each (step, &analysis.graph.steps)
		for (uint32_t row = step->first_row; row < step->first_row + step->rows; row++)
			if (analysis.statements[row].call &&
			    !(body->rows.at[row].flags & ROW_CONTINUES) &&
			    runs_into_start(&analysis, row, step))
				body->rows.at[row].flags |= ROW_CONTINUES;
	arena_rewind(scratch, mark);
}
