#include "query/sites/edges.h"

#include "query/sites/symbols.h"
#include "schema/base/text.h"

/* Without DWARF, the symbol is all that is known of a caller. */
static struct position caller_at(struct question *question, struct position position)
{
	if (!position.frames.count)
		vec_push(question->arena, &position.frames, (struct frame){ "", "", 0, false });

	struct frame *outermost = vec_last(&position.frames);

	if (!*outermost->function && position.symbol)
		outermost->function = function_of_symbol(question->arena, position.symbol);
	return position;
}

static struct edge called(struct question *question, const struct site *site, struct call call)
{
	return (struct edge){ .at = caller_at(question, position_of_instruction(question, site)),
			      .call = call,
			      .callee = function_of_symbol(question->arena, call.callee) };
}

static struct edge inlined(struct question *question, const struct site *entry)
{
	struct edge edge = { .at = position_of_site(question, entry),
			     .call = { .address = entry->at.address, .module = entry->module },
			     .callee = site_function(entry)->name,
			     .inlined = true };

	edge.at.frames = (frame_vec){ edge.at.frames.at + 1, edge.at.frames.count - 1, 0 };
	return edge;
}

static void add_copies(struct question *question, const site_vec *entries, edge_vec *edges)
{
	vec_each (entry, entries)
		if (entry == entries->at || entry[-1].body != entry->body ||
		    entry[-1].scope != entry->scope)
			vec_push(question->arena, edges, inlined(question, entry));
}

static bool add_calls_to(struct question *question, const struct module *module,
			 const struct named_function *function, const u64_vec *targets,
			 edge_vec *edges)
{
	call_vec calls = { 0 };

	if (!calls_to(question, module, function->module, targets, &calls))
		return false;
	vec_each (call, &calls) {
		struct site site = site_at_address(question, module, call->address);

		vec_push(question->arena, edges, called(question, &site, *call));
		vec_last(edges)->callee = function->name;
	}
	return true;
}

static bool add_own_callers(struct question *question, const struct named_function *function,
			    u64_vec *targets, edge_vec *edges)
{
	struct entries entries;

	function_entries(question, function, &entries);

	/* A part is called by its own function, unless that is all there is of it. */
	vec_each (entry, entries.own.count || entries.inlined.count ? &entries.own : &entries.parts)
		vec_push(question->arena, targets,
			 entry->at.address -
				 address_symbol(entry->module, entry->at.address, NULL).offset);
	u64s_sort_unique(targets);
	if (!add_calls_to(question, function->module, function, targets, edges))
		return false;
	add_copies(question, &entries.inlined, edges);
	return true;
}

bool edges_to(struct question *question, const struct named_function *function, edge_vec *edges)
{
	string_vec lacking = { 0 };
	u64_vec targets = { 0 };

	if (!add_own_callers(question, function, &targets, edges))
		return false;
	if (!can_be_imported(function->module, &targets))
		return true;
	vec_each (store, &question->indexes->stores) {
		for (uint32_t i = 0; i < store_build(*store)->objects && question_intact(question);
		     i++) {
			const struct module *module = store_module(*store, i);

			if (module != function->module && !is_vmlinux(module) &&
			    !store_is_replaced(*store, i) &&
			    !add_calls_to(question, module, function, &targets, edges))
				vec_push(question->arena, &lacking, module->object.name);
		}
	}
	if (lacking.count)
		question_warn(question, "calls from these modules are not indexed: %s",
			      strings_join(question->arena, &lacking, ", ", 4));
	return true;
}

/* A function jumps or calls to its own split-off part, but the source has no such call. */
static void add_if_within(struct question *question, struct edge edge, const char *function,
			  edge_vec *edges)
{
	const frame_vec *frames = &edge.at.frames;

	while (edge.depth < frames->count && !text_is(frames->at[edge.depth].function, function))
		edge.depth++;
	if (edge.depth < frames->count && !(edge.inlined && edge.depth) &&
	    !(edge.call.callee && symbol_is_part(edge.call.callee) &&
	      text_is(edge.callee, frames->at->function)))
		vec_push(question->arena, edges, edge);
}

static bool add_calls_in(struct question *question, const struct site *start, const char *function,
			 edge_vec *edges)
{
	const struct body *body = start->body;
	call_vec calls = { 0 };

	if (!calls_in(question, start, &calls))
		return false;
	vec_each (call, &calls) {
		struct site site = site_in_body(start->module, body, call->address);
		struct edge edge = called(question, &site, *call);

		add_if_within(question, edge,
			      function ? function : vec_last(&edge.at.frames)->function, edges);
	}
	for (uint32_t i = 0; body && function && i < body->scopes.count; i++) {
		const struct scope *scope = &body->scopes.at[i];

		if (scope->kind != SCOPE_INLINE || !scope->entries.count)
			continue;

		struct site entry = site_at_entry(start->module, body, i, *scope->entries.at);

		add_if_within(question, inlined(question, &entry), function, edges);
	}
	return true;
}

bool edges_from(struct question *question, const struct named_function *function, edge_vec *edges)
{
	site_vec starts = function_starts(question, function);

	vec_each (start, &starts)
		if (!add_calls_in(question, start, function->bodies.count ? function->name : NULL,
				  edges))
			return false;
	return true;
}

static bool entry_takes_probe(const struct module *module, uint64_t address)
{
	const struct aliases *aliases = module ? store_aliases(module, address) : NULL;

	return aliases && !symbol_is_cold(aliases->symbols.at->name) &&
	       !address_refusal(module, aliases->address);
}

static const char *some_of(struct question *question, const char *what, string_vec *names)
{
	enum { MOST_LISTED = 3 };

	strings_sort_unique(names);
	return arena_printf(question->arena, "%s (%s)", what,
			    strings_join(question->arena, names, ", ", MOST_LISTED));
}

const char *probeable_neighbours(struct question *question, const struct named_function *function)
{
	edge_vec in = { 0 }, out = { 0 };
	string_vec callers = { 0 }, callees = { 0 };

	if (!add_own_callers(question, function, &(u64_vec){ 0 }, &in) ||
	    !edges_from(question, function, &out))
		return NULL;
	vec_each (edge, &in)
		if (entry_takes_probe(edge->at.owner, edge->at.address))
			vec_push(question->arena, &callers, vec_last(&edge->at.frames)->function);
	vec_each (edge, &out)
		if (!edge->inlined && entry_takes_probe(edge->call.module, edge->call.target))
			vec_push(question->arena, &callees, edge->callee);
	if (!callees.count)
		return callers.count ? some_of(question, "a function that calls it", &callers)
				     : NULL;
	if (!callers.count)
		return some_of(question, "a function that it calls", &callees);
	return arena_printf(question->arena, "%s or %s",
			    some_of(question, "a function that calls it", &callers),
			    some_of(question, "that it calls", &callees));
}
