/*
 * A statement's row has an address, and a probe there fires on every path to that address. But
 * the optimiser makes the paths of different lines end in the same code:
 *
 *	a:  line 14   call f			case A: f(); return 0;
 *	b:  line 15   clear the result, ret
 *	c:  line 10   call g			case B: g(); return 0;
 *	d:  line 11   jump to b
 *
 * Line 15 was at the end of the block before b, and DWARF does not tell that from the start of
 * the block at b. So this file follows the code forward from each statement to the next ones, and
 * asks whether the source's nesting lets them come next. A path on which it does not is stray.
 *
 * If all the jumps to a row are stray and it has no instruction there, it belongs to the
 * instruction that falls through to it, its lead-in. Any other row that a stray path reaches is
 * only unsure: its code may have been merged with another line's, or the path may lack a row.
 */
#include "indexer/code/arrivals.h"

#include "indexer/code/nesting.h"

/* A search gives up after this many instructions. */
enum { MAX_SEARCH = 4096 };

/* The successions by which paths come to a row, as sets of bits. */
struct arrivals {
	uint8_t jumping; /* by a jump to its address */
	uint8_t falling; /* from the instruction or row before */
	uint8_t refused; /* these count as stray, since they exclude each other */
	bool untested;	 /* a path comes from the test above it without a branch */
};

/* The statement or branch that a search starts from. */
struct source {
	struct statement statement;
	uint32_t line; /* in the nesting */
};

/* Where a search has got to. */
struct path {
	uint32_t step;
	bool jumped;
	bool in_callee; /* it has entered a function that is inlined into that of its statement */
	bool strayed;
	bool tested; /* it has passed a conditional branch */
};

struct judge {
	struct body *body;
	const struct statement *statements;
	const struct flow_graph *graph;
	struct nesting nesting;
	struct arena *scratch;
	struct verdict *verdicts;  /* for each row */
	struct arrivals *arrivals; /* for each row */
	uint8_t *line_arrivals;	   /* for each line of the nesting: those of all its rows */
	VEC(struct path) paths;
	uint32_t searches;
	struct visit {
		uint32_t search;
		uint8_t ways;
	} *visits; /* for each step */
};

#define BIT(succession) (1U << (succession))

/* Only GCC gives each statement a row of its own, with the column at which it starts. */
static bool is_judged(const struct owner *owner)
{
	return owner && owner->column && owner->has_lines && !owner->shared;
}

/* Whether a statement is of a copy of this function, or of what is inlined into one. */
static bool is_under(const struct judge *judge, const struct statement *statement,
		     const struct owner *owner)
{
	const struct scope *scopes = judge->body->scopes.at;

	if (statement->instance == NO_SCOPE)
		return true;
	for (uint32_t scope = statement->instance; scope; scope = scopes[scope].parent)
		if (scopes[scope].function == owner->function)
			return true;
	return scopes->function == owner->function;
}

static const struct line *line_of(const struct judge *judge, uint32_t row)
{
	return &judge->nesting.lines.at[judge->nesting.line_of_row[row]];
}

static unsigned strays_of(const struct arrivals *arrivals)
{
	return BIT(SUCCEEDS_NEVER) | arrivals->refused;
}

static void arrive(struct judge *judge, uint32_t row, const struct path *path,
		   enum succession succession)
{
	struct arrivals *arrivals = &judge->arrivals[row];

	*(path->jumped ? &arrivals->jumping : &arrivals->falling) |= (uint8_t)BIT(succession);
}

/* Takes a path past a row. False if the path ends there. */
static bool pass_row(struct judge *judge, const struct source *source, uint32_t row,
		     struct path *path)
{
	const struct statement *met = &judge->statements[row];
	uint32_t line = judge->nesting.line_of_row[row];

	if (!met->owner)
		return true;
	if (met->owner == source->statement.owner) {
		enum succession succession =
			nesting_succession(&judge->nesting, source->line, line);

		arrive(judge, row, path, succession);
		judge->arrivals[row].untested |= succession == SUCCEEDS_WITHIN && !path->tested;
		judge->line_arrivals[line] |= (uint8_t)BIT(succession);
		path->in_callee = false;
		path->strayed = true;
		return strays_of(&judge->arrivals[row]) & BIT(succession);
	}
	if (met->instance != NO_SCOPE && is_under(judge, &source->statement, met->owner))
		return false;
	if (!path->in_callee && is_judged(met->owner) && !nesting_is_start(&judge->nesting, line)) {
		arrive(judge, row, path, SUCCEEDS_NEVER);
		return true;
	}
	path->in_callee = true;
	return is_under(judge, met, source->statement.owner);
}

static void go_to(struct judge *judge, struct path path, uint32_t step, bool jumped)
{
	struct visit *visit = &judge->visits[step];
	unsigned way = jumped ? 1 : 2;

	if (path.in_callee)
		way <<= 2;
	if (visit->search != judge->searches)
		*visit = (struct visit){ judge->searches, 0 };
	if (visit->ways & way)
		return;
	visit->ways |= (uint8_t)way;
	path.step = step;
	path.jumped = jumped;
	vec_push(judge->scratch, &judge->paths, path);
}

static bool falls_through(const struct flow_graph *graph, uint32_t step)
{
	return step + 1 < graph->steps.count && graph->steps.at[step + 1].follows &&
	       !graph->steps.at[step].may_end;
}

static void go_on(struct judge *judge, struct path path)
{
	const struct step *step = &judge->graph->steps.at[path.step];

	if (step->branch)
		go_to(judge, path, step->branch - 1, true);
	if (falls_through(judge->graph, path.step))
		go_to(judge, path, path.step + 1, false);
}

static void follow(struct judge *judge, const struct source *source, struct path path,
		   uint32_t first_row)
{
	const struct step *step = &judge->graph->steps.at[path.step];
	uint32_t test = judge->nesting.line_of_test[path.step];

	for (uint32_t row = first_row; row < step->first_row + step->rows; row++)
		if (!pass_row(judge, source, row, &path))
			return;

	/* A branch of another line shows that this line has run, and has a search of its own. */
	if (test != NO_LINE && test != source->line &&
	    judge->nesting.lines.at[test].owner == source->statement.owner)
		return;

	/* Merged code seldom goes on past a test, and a missing row must not taint the rest. */
	if (path.strayed && !path.in_callee && step_is_test(step))
		return;
	path.tested |= step_is_test(step);
	go_on(judge, path);
}

/* Notes the arrivals of all the paths from a source, which is just before a row of a step. */
static void search_from(struct judge *judge, const struct source *source, uint32_t step,
			uint32_t first_row)
{
	judge->searches++;
	judge->paths.count = 0;
	follow(judge, source, (struct path){ .step = step }, first_row);
	for (unsigned done = 0; judge->paths.count && done < MAX_SEARCH; done++) {
		struct path path = judge->paths.at[--judge->paths.count];

		follow(judge, source, path, judge->graph->steps.at[path.step].first_row);
	}
}

static void search_from_test(struct judge *judge, uint32_t at)
{
	const struct step *step = &judge->graph->steps.at[at];
	uint32_t line = judge->nesting.line_of_test[at];
	const struct owner *owner = line == NO_LINE ? NULL : judge->nesting.lines.at[line].owner;

	if (!is_judged(owner))
		return;

	struct source source = { { .owner = owner, .instance = NO_SCOPE }, line };

	vec_each (instance, &owner->instances)
		if (scope_holds(&judge->body->scopes.at[*instance], step->address))
			source.statement.instance = (uint32_t)*instance;
	search_from(judge, &source, at, step->first_row + step->rows);
}

static void search_all(struct judge *judge)
{
	for (uint32_t at = 0; at < judge->graph->steps.count; at++) {
		const struct step *step = &judge->graph->steps.at[at];

		for (uint32_t row = step->first_row; row < step->first_row + step->rows; row++) {
			struct source source = { judge->statements[row],
						 judge->nesting.line_of_row[row] };

			if (is_judged(source.statement.owner))
				search_from(judge, &source, at, row + 1);
		}
		search_from_test(judge, at);
	}
}

static bool is_in_loop(struct judge *judge, uint32_t step)
{
	judge->searches++;
	judge->paths.count = 0;
	go_on(judge, (struct path){ .step = step });
	for (unsigned done = 0; judge->paths.count && done < MAX_SEARCH; done++) {
		struct path path = judge->paths.at[--judge->paths.count];

		if (path.step == step)
			return true;
		go_on(judge, path);
	}
	return false;
}

/* Whether an instruction is of what a row's line calls and was inlined. */
static bool is_called_by(const struct body *body, uint64_t address, const struct row *row)
{
	vec_each (scope, &body->scopes)
		if (scope->kind == SCOPE_INLINE && scope->call_line == row->line &&
		    scope->call_file == row->file && scope_holds(scope, address))
			return true;
	return false;
}

/* Whether a row's line has an instruction in the straight run of code that starts at its step. */
static bool has_code(const struct judge *judge, uint32_t number, uint32_t at)
{
	const struct row *rows = judge->body->rows.at, *own = &rows[number];
	const struct flow_graph *graph = judge->graph;

	for (uint32_t end = flow_run_end(graph, at); at <= end; at++) {
		const struct step *step = &graph->steps.at[at];

		if (!step->rows)
			continue;

		const struct row *row = &rows[step->first_row + step->rows - 1];

		if ((row->file == own->file && row->line == own->line) ||
		    is_called_by(judge->body, step->address, own))
			return true;
	}
	return false;
}

/* The length of the instruction that always goes on to a step which jumps also lead to, or 0. */
static uint32_t lead_in_of(const struct flow_graph *graph, uint32_t at)
{
	const struct step *step = &graph->steps.at[at];

	if (!step->jump || !step->follows || step[-1].may_end || step[-1].next != at + 1 ||
	    step[-1].branch)
		return 0;

	uint64_t length = step->address - step[-1].address;

	return length <= UINT8_MAX ? (uint32_t)length : 0;
}

/*
 * A line comes either after the statement above it, or as the first of an `else` or a `case`. If
 * paths reach it in both ways, then some of them are stray. Returns whether any are.
 */
static bool refuse_rivals(struct judge *judge, uint32_t row, uint32_t at)
{
	struct arrivals *arrivals = &judge->arrivals[row];
	unsigned all = arrivals->jumping | arrivals->falling;
	unsigned rivals = BIT(SUCCEEDS_IN_TURN) | BIT(SUCCEEDS_AS_ARM);

	if (all & BIT(SUCCEEDS_AS_LOOP) && !is_in_loop(judge, at))
		arrivals->refused |= BIT(SUCCEEDS_AS_LOOP);
	if (all & BIT(SUCCEEDS_SKIPPING) && !has_code(judge, row, at) &&
	    (lead_in_of(judge->graph, at) || line_of(judge, row)->has_code))
		arrivals->refused |= BIT(SUCCEEDS_SKIPPING);
	if ((all & rivals) == rivals) {
		unsigned kept = (arrivals->falling & rivals) == rivals ? 0 : arrivals->falling;

		arrivals->refused |= (uint8_t)(rivals & ~kept);
	} else if (all & BIT(SUCCEEDS_AS_ARM) &&
		   judge->line_arrivals[judge->nesting.line_of_row[row]] & BIT(SUCCEEDS_IN_TURN) &&
		   !has_code(judge, row, at)) {
		arrivals->refused |= BIT(SUCCEEDS_AS_ARM);
	}
	return arrivals->refused;
}

/* Whether only the path that falls through to a row runs it. */
static bool is_before_label(const struct judge *judge, uint32_t row, uint32_t at)
{
	const struct arrivals *arrivals = &judge->arrivals[row];
	unsigned strays = strays_of(arrivals);

	return arrivals->jumping & strays &&
	       !(arrivals->jumping & ~(strays | BIT(SUCCEEDS_ITSELF))) &&
	       !(arrivals->falling & strays) && !has_code(judge, row, at);
}

/* Whether a row is of an inlined copy that has no instruction at or after the row's address. */
static bool is_of_ended_copy(const struct judge *judge, uint32_t row, uint32_t caller)
{
	const struct body *body = judge->body;
	uint32_t scope = judge->statements[row].instance,
		 outer = judge->statements[caller].instance;

	if (!judge->statements[row].owner || scope == NO_SCOPE || outer == NO_SCOPE ||
	    scope == outer || !scope_within(body, scope, outer))
		return false;
	while (body->scopes.at[body->scopes.at[scope].parent].instance != outer)
		scope = body->scopes.at[scope].parent;
	return body->scopes.at[scope].call_line == body->rows.at[caller].line;
}

/* The first of a step's rows that the jumps to it run. */
static uint32_t find_label(const struct judge *judge, uint32_t at)
{
	const struct step *step = &judge->graph->steps.at[at];
	uint32_t label = step->first_row, last = 0;

	for (uint32_t row = step->first_row; row < step->first_row + step->rows; row++) {
		if (label > step->first_row && is_of_ended_copy(judge, row, last)) {
			label = row + 1;
		} else if (is_before_label(judge, row, at)) {
			last = row;
			label = row + 1;
		}
	}
	return label;
}

/* The compiler may fold `if (a) if (b)` into one test, with both lines before the branch. */
static bool is_folded_test(struct judge *judge, uint32_t row, uint32_t at)
{
	const struct step *end = &judge->graph->steps.at[flow_run_end(judge->graph, at)];

	return judge->arrivals[row].untested && step_is_test(end) && line_of(judge, row)->tests &&
	       has_code(judge, row, at) && !is_in_loop(judge, at);
}

/*
 * Whether a row comes before the branch of a test that it is nested in, so that it is on both of
 * that test's paths. The body of a loop does so too, but then the test has a row between them.
 */
static bool precedes_its_test(const struct judge *judge, uint32_t row, uint32_t at)
{
	const struct nesting *nesting = &judge->nesting;
	uint32_t end = flow_run_end(judge->graph, at);
	uint32_t test = nesting->line_of_test[end], line = nesting->line_of_row[row];

	if (!is_judged(judge->statements[row].owner) || test >= line ||
	    line > nesting->lines.at[test].end)
		return false;
	for (uint32_t later = at; later <= end; later++) {
		const struct step *step = &judge->graph->steps.at[later];

		for (uint32_t i = step->first_row; i < step->first_row + step->rows; i++)
			if (i > row && judge->statements[i].owner &&
			    nesting->line_of_row[i] == test)
				return false;
	}
	return true;
}

/*
 * A row that has no code, and that some path reaches from its own line, is the end of a macro.
 * That often lands on the code after an `if`, where the path that skips the macro arrives too.
 */
static void judge_macro_end(struct judge *judge, uint32_t row, unsigned others)
{
	const struct arrivals *arrivals = &judge->arrivals[row];
	unsigned skipping = strays_of(arrivals);

	if (line_of(judge, row)->has_code && !arrivals->untested)
		skipping |= BIT(SUCCEEDS_WITHIN);
	if (others & ~skipping)
		judge->verdicts[row].unsure = true;
	else
		judge->body->rows.at[row].flags |= ROW_CONTINUES;
}

/* `lead_in` is 0 unless the jumps to the row's step pass over it. */
static void judge_row(struct judge *judge, uint32_t row, uint32_t at, uint32_t lead_in)
{
	const struct arrivals *arrivals = &judge->arrivals[row];
	struct verdict *verdict = &judge->verdicts[row];
	unsigned all = lead_in ? arrivals->falling : arrivals->falling | arrivals->jumping;
	unsigned others = all & ~BIT(SUCCEEDS_ITSELF);
	bool is_entry = is_at_owner(&judge->body->rows.at[row], judge->statements[row].owner);

	if (all != others && (others || lead_in) && !is_entry && !has_code(judge, row, at))
		judge_macro_end(judge, row, others);
	else if (all & strays_of(arrivals) || is_folded_test(judge, row, at) ||
		 precedes_its_test(judge, row, at))
		verdict->unsure = true;
	else if (lead_in && !verdict->unsure)
		*verdict = (struct verdict){ true, (uint8_t)lead_in };
}

static void judge_step(struct judge *judge, uint32_t at)
{
	const struct step *step = &judge->graph->steps.at[at];
	uint32_t lead_in = lead_in_of(judge->graph, at);
	uint32_t label = lead_in ? find_label(judge, at) : step->first_row;

	for (uint32_t row = step->first_row; row < step->first_row + step->rows; row++)
		if (judge->statements[row].owner &&
		    !(judge->body->rows.at[row].flags & ROW_CONTINUES))
			judge_row(judge, row, at, row < label ? lead_in : 0);
}

/* Whether a jump may well lead between a row and the next statement at its address, or NULL. */
static bool may_precede_label(const struct judge *judge, uint32_t row, const struct line *next)
{
	const struct line *line = line_of(judge, row);
	uint32_t number = judge->nesting.line_of_row[row];

	if (line->statement == line->head)
		return false;
	if (next && next->owner == line->owner)
		return next < line || next->labelled || next->indent < line->indent;
	if (next || line->end != number)
		return false;

	const struct row *own = &judge->body->rows.at[row];
	const struct row *last =
		&judge->body->rows.at[vec_rank(&judge->body->rows, address, own->address + 1) - 1];

	return last->file != own->file || last->line != own->line;
}

/* Without the code the jumps are unknown, so a row that ends a block and has no code is unsure. */
static void judge_without_code(struct judge *judge, const struct step *step)
{
	struct row *rows = judge->body->rows.at;
	const struct line *next = NULL;
	bool unsure = false;

	for (uint32_t row = step->first_row + step->rows;
	     step->follows && row-- > step->first_row;) {
		if (!is_judged(judge->statements[row].owner))
			continue;
		unsure |= may_precede_label(judge, row, next);
		if (unsure && !(rows[row].flags & ROW_CONTINUES))
			judge->verdicts[row].unsure = true;
		next = line_of(judge, row);
	}
}

void arrivals_judge(struct body *body, const struct attribution *attribution,
		    const struct flow_graph *graph, struct verdict *verdicts, struct arena *scratch)
{
	/* Without a jump, no two paths meet. */
	if (graph->decoded && !graph->jumps.count)
		return;

	struct judge judge = { .body = body,
			       .statements = attribution->statements,
			       .graph = graph,
			       .nesting = nesting_of(body, attribution, graph, scratch),
			       .scratch = scratch,
			       .verdicts = verdicts,
			       .arrivals = arena_array(scratch, struct arrivals, body->rows.count),
			       .line_arrivals = arena_array(scratch, uint8_t,
							    body->rows.count + body->scopes.count),
			       .visits = arena_array(scratch, struct visit, graph->steps.count) };
	bool refused = false;

	if (!graph->decoded) {
		vec_each (step, &graph->steps)
			judge_without_code(&judge, step);
		return;
	}
	search_all(&judge);
	for (uint32_t at = 0; at < graph->steps.count; at++) {
		const struct step *step = &graph->steps.at[at];

		for (uint32_t row = step->first_row; row < step->first_row + step->rows; row++)
			refused |= refuse_rivals(&judge, row, at);
	}

	/* The paths that have turned out to be stray go on to further rows. */
	if (refused)
		search_all(&judge);
	for (uint32_t at = 0; at < graph->steps.count; at++)
		judge_step(&judge, at);
}
