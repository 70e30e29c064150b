#include "indexer/code/flow.h"

#include "indexer/code/instructions.h"
#include "schema/base/text.h"
#include "schema/call.h"

struct edge {
	uint32_t from;
	uint64_t target;
	bool always;
};

struct builder {
	struct flow_graph *graph;
	const struct image *image;
	const struct instruction_set *set;
	struct arena *arena;
	VEC(struct edge) edges;
	bool indirect; /* the body has a computed jump */
};

static uint64_t target_of(const struct builder *builder, uint64_t address,
			  struct instruction instruction)
{
	const char *import;

	return instruction_target(builder->set, builder->image, address, instruction, &import);
}

/* The compiler puts unrelated code after a BUG(), and after its own calls of these functions. */
static bool may_end(const struct builder *builder, uint64_t address, struct instruction instruction)
{
	static const char *const fatal[] = { "__stack_chk_fail", "__fortify_panic", "fortify_panic",
					     "panic" };
	const char *name;

	if (instruction.calls != CALLS_TARGET)
		return instruction.traps;

	uint64_t target =
		instruction_target(builder->set, builder->image, address, instruction, &name);
	const struct aliases *aliases =
		target == NO_ADDRESS ? NULL : image_aliases(builder->image, target);

	if (aliases)
		name = aliases->symbols.at->name;
	for (size_t i = 0; name && i < COUNT_OF(fatal); i++)
		if (text_is(name, fatal[i]))
			return true;
	return false;
}

static bool decode_range(struct builder *builder, struct range range)
{
	const struct image *image = builder->image;
	struct flow_graph *graph = builder->graph;
	struct cursor code = cursor_over(image_bytes(image, range.start));
	uint32_t aliases = vec_rank(&image->jump_alias_groups, address, range.start);
	struct bytes before = { 0 };
	bool follows = false;

	for (uint64_t address = range.start; address < range.end;) {
		struct instruction instruction =
			builder->set->decode((struct bytes){ code.at, code.left }, image->arch);
		enum flow flow = instruction.flow;
		bool calls = instruction.calls == CALLS_TARGET,
		     is_usual = instruction.length == call_size(image->arch);

		if (!instruction.length)
			return false;
		if (flow == FLOW_BRANCH || flow == FLOW_JUMP)
			vec_push(builder->arena, &builder->edges,
				 (struct edge){ graph->steps.count,
						target_of(builder, address, instruction),
						flow == FLOW_JUMP });

		/* A jump label is a no-op or a jump as built, and either once the kernel runs. */
		for (; aliases < image->jump_alias_groups.count &&
		       image->jump_alias_groups.at[aliases].address <= address;
		     aliases++) {
			if (flow == FLOW_JUMP)
				vec_last(&builder->edges)->always = false;
			vec_push(builder->arena, &builder->edges,
				 (struct edge){ graph->steps.count,
						image->jump_alias_groups.at[aliases].target,
						false });
			flow = FLOW_BRANCH;
		}

		/* Until the jumps are known, `open` means that it is no padding. */
		vec_push(builder->arena, &graph->steps,
			 (struct step){ .address = address,
					.follows = follows,
					.may_end = may_end(builder, address, instruction),
					.calls = calls && is_usual,
					.calls_oddly = calls && !is_usual,
					.open = flow != FLOW_FILLER,
					.next = flow == FLOW_ON || flow == FLOW_FILLER
							? graph->steps.count + 2
							: 0 });
		builder->indirect |= flow == FLOW_INDIRECT;
		follows = flow == FLOW_ON || flow == FLOW_FILLER || flow == FLOW_BRANCH;

		struct bytes own = get_raw(&code, instruction.length);

		if (flow == FLOW_INDIRECT && builder->set->is_switch)
			graph->has_switch |= builder->set->is_switch(before, own);
		before = own;
		address += own.size;
	}
	vec_last(&graph->steps)->next = 0;
	return true;
}

static void link_jumps(struct builder *builder, uint64_t entry)
{
	struct flow_graph *graph = builder->graph;

	vec_each (edge, &builder->edges) {
		uint32_t rank = vec_rank(&graph->steps, address, edge->target);

		if (rank < graph->steps.count && graph->steps.at[rank].address == edge->target) {
			vec_push(builder->arena, &graph->jumps,
				 (struct jump){ edge->from, graph->steps.at[rank].jump });
			graph->steps.at[rank].jump = graph->jumps.count;
			graph->steps.at[edge->from].branch = rank + 1;
			if (edge->always)
				graph->steps.at[edge->from].next = rank + 1;
		} else if (!edge->always) {
			graph->steps.at[edge->from].may_leave = true;
		}
	}

	/*
	 * Code that nothing leads to is a switch's case or a fault's handler, unless it is padding.
	 */
	bool reached = false;

	vec_each (step, &graph->steps) {
		reached = step->jump || (step->follows && reached);
		step->open =
			step->address == entry || (!reached && (step->open || builder->indirect));
		reached |= step->open;
	}
}

/* False if a row is not at the start of an instruction, so the decoding cannot be trusted. */
static bool attach_rows(struct flow_graph *graph, const struct body *body)
{
	uint32_t next = 0;

	vec_each (step, &graph->steps) {
		step->first_row = next;
		while (next < body->rows.count && body->rows.at[next].address == step->address)
			next++;
		step->rows = next - step->first_row;
	}
	return next == body->rows.count;
}

static bool decode_body(struct builder *builder, const struct body *body)
{
	const struct scope *root = body->scopes.at;
	u64_vec starts = { 0 };

	vec_each (range, &root->ranges)
		vec_push(builder->arena, &starts, range->start);
	u64s_sort_unique(&starts);
	vec_each (start, &starts) {
		vec_each (range, &root->ranges) {
			if (range->start != *start || range->start == range->end)
				continue;
			if ((builder->graph->steps.count &&
			     *start <= vec_last(&builder->graph->steps)->address) ||
			    !decode_range(builder, *range))
				return false;
		}
	}
	link_jumps(builder, root->entries.at->address);
	return attach_rows(builder->graph, body);
}

void flow_graph_build(struct flow_graph *graph, const struct image *image, const struct body *body,
		      struct arena *arena)
{
	struct builder builder = { .graph = graph,
				   .image = image,
				   .set = instruction_set_of(image->arch),
				   .arena = arena };

	*graph = (struct flow_graph){ 0 };
	graph->decoded = builder.set && decode_body(&builder, body);
	if (graph->decoded)
		return;

	*graph = (struct flow_graph){ 0 };
	vec_each (row, &body->rows) {
		bool follows =
			row != body->rows.at && scope_holds(body->scopes.at, row->address - 1);

		if (row->view == 0)
			vec_push(arena, &graph->steps,
				 (struct step){ .address = row->address,
						.follows = follows,
						.open = !follows });
	}
	attach_rows(graph, body);
}

uint32_t flow_run_end(const struct flow_graph *graph, uint32_t step)
{
	enum { LONGEST_RUN = 256 };
	const struct step *steps = graph->steps.at;
	uint32_t last = MIN(graph->steps.count - 1, step + LONGEST_RUN);

	while (step < last && !steps[step].branch && steps[step + 1].follows &&
	       !steps[step + 1].jump)
		step++;
	return step;
}
