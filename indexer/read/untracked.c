/*
 * Code that GCC compiled without tracking its variables, as CONFIG_DEBUG_INFO_REDUCED has it.
 *
 * GCC then gives each variable one location for its whole scope: the register or slot
 * where it spends some of its life.
 *
 *	f:	push %rbx		DWARF: `count` is in %rbx
 *		mov  %rdx, %rbx		which is true only from here
 *		...			and only until %rbx is needed for something else
 *
 * No such location is kept. Statics and constants are, and at the entry the calling
 * convention tells where the parameters are. All else is marked, so that a refusal
 * can name the cause.
 */
#include "indexer/code/flow.h"
#include "indexer/read/reader.h"
#include "schema/base/text.h"
#include "schema/expression.h"

/* A clone, such as f.isra.0, has parameters of its own choosing. LTO only renames. */
static bool is_called_as_declared(const struct aliases *aliases, const char *function)
{
	vec_each (symbol, &aliases->symbols) {
		if (!starts_with(symbol->name, function))
			continue;

		const char *suffix = symbol->name + strlen(function);

		if (starts_with(suffix, ".lto_priv."))
			suffix += strlen(".lto_priv.") +
				  strspn(suffix + strlen(".lto_priv."), "0123456789");
		if (!*suffix)
			return true;
	}
	return false;
}

/* A loop that starts the function comes back to the entry with other things in the registers. */
static bool is_jumped_to(struct reader *reader, const struct body *body, struct range addresses)
{
	void *mark = arena_mark(&reader->scratch);
	struct flow_graph graph;
	bool found = false;

	flow_graph_build(&graph, reader->image, body, &reader->scratch);
	vec_each (step, &graph.steps)
		found |= step->jump && step->address >= addresses.start &&
			 step->address < addresses.end;
	arena_rewind(&reader->scratch, mark);
	return found;
}

/*
 * The points at which nothing has run yet: from the symbol to the first view of `stated`,
 * where the DWARF starts, or of ppc64le's local entry. False if a call is not the only way there.
 */
static bool find_threshold(struct reader *reader, const struct body *body, uint64_t stated,
			   struct location *threshold)
{
	const struct scope *root = body->scopes.at;
	const struct aliases *aliases = image_aliases(reader->image, stated);
	uint64_t last = MAX(stated, aliases->address + aliases->symbols.at->local_entry);

	*threshold = (struct location){ .start = root->entries.at[0], .end = { last, 1 } };
	return threshold->start.address == aliases->address && !threshold->start.view &&
	       is_called_as_declared(
		       aliases, reader->batch->functions.at[root->function - 1]->function.name) &&
	       !is_jumped_to(reader, body, (struct range){ aliases->address, last + 1 });
}

static void bind_at_threshold(struct reader *reader, const struct scope *root,
			      struct binding *binding, struct location threshold, struct bytes mark)
{
	struct arena *arena = &reader->batch->arena;

	*binding = (struct binding){ .variable = binding->variable };
	vec_push(arena, &binding->locations, threshold);
	vec_each (range, &root->ranges) {
		struct location rest = { { range->start, 0 }, { range->end, 0 }, mark };

		if (range->start == threshold.start.address)
			rest.start = threshold.end;
		if (view_order(rest.start, rest.end) < 0)
			vec_push(arena, &binding->locations, rest);
	}
}

static bool holds_everywhere(const struct binding *binding, const struct arch *arch)
{
	return binding->everywhere && !expression_needs(binding->locations.at->expression, arch);
}

void untracked_mend(struct reader *reader, struct body *body, Dwarf_Die *declaration,
		    uint64_t stated_entry)
{
	struct bytes mark = expression_of_op(
		reader, (struct op){ .code = OP_UNKNOWN, .number = UNKNOWN_UNTRACKED });
	const struct scope *root = body->scopes.at;
	struct location threshold;

	reader->unit.untracked |= body->bindings.count > 0;
	body->frame_base = (struct binding){ 0 };
	body->frame_rules.count = 0;
	vec_each (binding, &body->bindings) {
		if (holds_everywhere(binding, reader->image->arch))
			continue;
		binding->everywhere = true;
		vec_make(&reader->batch->arena, &binding->locations, 1);
		*binding->locations.at = (struct location){ .expression = mark };
	}
	if (!root->bindings || !find_threshold(reader, body, stated_entry, &threshold))
		return;

	arrival_vec arrivals = convention_arrivals(reader, declaration);

	vec_each (arrival, &arrivals) {
		threshold.expression = arrival->expression;
		for (uint32_t i = 0; i < root->bindings; i++)
			if (body->bindings.at[i].variable == arrival->variable)
				bind_at_threshold(reader, root, &body->bindings.at[i], threshold,
						  mark);
	}
}

/* GCC's first row is the opening brace, and its next address is where the prologue has ended. */
void unoptimised_mend(struct body *body)
{
	const struct scope *root = body->scopes.at;
	struct binding *base = &body->frame_base;

	if (!base->everywhere || !body->rows.count || root->ranges.count != 1)
		return;

	uint32_t second = vec_rank(&body->rows, address, body->rows.at->address + 1);

	if (second == body->rows.count)
		return;
	base->everywhere = false;
	base->locations.at->start = (struct view_address){ body->rows.at[second].address, 0 };
	base->locations.at->end = (struct view_address){ root->ranges.at->end, 0 };
}
