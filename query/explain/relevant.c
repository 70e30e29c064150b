/*
 * A function that returns nothing passes no error on, so all that it called is left out. That is
 * most of a survey: the scheduler, locks, clean-up, and the kernel's own tracing. What is left out
 * costs other tasks nothing in the next run.
 */
#include "query/explain/relevant.h"

#include "query/explain/system_calls.h"
#include "query/syntax/name_filter.h"
#include "schema/base/text.h"

struct node {
	struct called_function function;
	u64_vec callees;
	bool was_called; /* or else it only called others, as a notrace function does */
	bool is_reached;
};

struct graph {
	struct question *question;
	VEC(struct node) nodes;
	u64_vec queue;
	position_vec call_sites;
};

/* A function's cold part counts as the function. */
static bool is_same_function(const struct position *a, const struct position *b)
{
	const char *cold = strstr(b->symbol, ".cold");
	size_t length = cold ? (size_t)(cold - b->symbol) : strlen(b->symbol);

	return strlen(a->symbol) == length && strncmp(a->symbol, b->symbol, length) == 0 &&
	       text_is(a->module, b->module);
}

static uint32_t node_of(struct graph *graph, const struct position *position, uint64_t live)
{
	for (uint32_t i = 0; i < graph->nodes.count; i++) {
		const struct called_function *known = &graph->nodes.at[i].function;

		if (is_same_function(&known->position, position) &&
		    (!live || known->address == live))
			return i;
	}

	struct node node = { .function = { position_kept(graph->question->arena, *position), live },
			     .was_called = live };

	vec_push(graph->question->arena, &graph->nodes, node);
	return graph->nodes.count - 1;
}

static const struct position *named(struct addresses *addresses, uint64_t live, uint64_t time)
{
	const struct position *position = addresses_position(addresses, live, time);

	return position && position->symbol ? position : NULL;
}

static void add_calls(struct graph *graph, struct addresses *addresses,
		      const struct failure *failure)
{
	/* All callees come first, so that a caller is found among them. */
	vec_each (call, &failure->calls.calls)
		if (named(addresses, call->function, failure->time))
			node_of(graph, named(addresses, call->function, failure->time),
				call->function);
	vec_each (call, &failure->calls.calls) {
		const struct position *callee = named(addresses, call->function, failure->time);
		const struct position *caller = named(addresses, call->caller - 1, failure->time);

		if (!callee || !caller)
			continue;

		vec_push(graph->question->arena, &graph->call_sites,
			 (struct position){ .owner = caller->owner, .address = caller->address });

		uint32_t from = node_of(graph, caller, 0),
			 to = node_of(graph, callee, call->function);

		vec_push(graph->question->arena, &graph->nodes.at[from].callees, to);
	}
}

static void reach(struct graph *graph, uint64_t number)
{
	if (graph->nodes.at[number].is_reached)
		return;
	graph->nodes.at[number].is_reached = true;
	vec_push(graph->question->arena, &graph->queue, number);
}

/* Netlink and io_uring take a request's result and report it, in functions that return nothing. */
static bool serves_requests(const struct position *function)
{
	static const char *const paths[] = { "io_uring/*", "fs/io_uring.c", "fs/io-wq.c",
					     "net/netlink/*" };
	static const char *const names[] = { "*netlink_rcv*", "*nl_rcv*", "*_diag_rcv" };

	return ANY_GLOB_MATCHES(names, function->symbol) ||
	       (function->frames.count &&
		ANY_GLOB_MATCHES(paths, vec_last(&function->frames)->path));
}

static bool is_outermost(const struct position *function, const struct position *top)
{
	return top ? is_same_function(top, function) : system_call_of(function) != NULL;
}

static bool is_root(struct graph *graph, const struct node *node, const struct failure *failure,
		    const struct position *top)
{
	const struct position *function = &node->function.position;

	if (is_outermost(function, top))
		return true;
	if ((failure->kind == REPORT_NETLINK || failure->kind == REPORT_COMPLETION) &&
	    serves_requests(function))
		return true;

	/* Who called a notrace function is not known. The kernel's tracing has many such. */
	return !node->was_called && can_be_error(result_at(graph->question, function)) &&
	       !(function->frames.count && strstr(vec_last(&function->frames)->path, "trace"));
}

struct relevant relevant_functions(struct question *question, struct addresses *addresses,
				   const struct failure *failure, const struct position *top)
{
	struct graph graph = { .question = question };
	struct relevant relevant = { 0 };

	add_calls(&graph, addresses, failure);
	relevant.call_sites = graph.call_sites;
	for (uint32_t i = 0; i < graph.nodes.count; i++) {
		const struct node *node = &graph.nodes.at[i];

		if (is_root(&graph, node, failure, top))
			reach(&graph, i);

		/* What the outermost function jumps to seems to be called by that one's caller. */
		vec_each (callee, &node->callees)
			if (is_outermost(&graph.nodes.at[*callee].function.position, top))
				reach(&graph, i);
		if (node->was_called && system_call_of(&node->function.position))
			relevant.entry = node->function.position;
		relevant.is_stub |= ends_with(node->function.position.symbol, "ni_syscall");
	}
	for (uint32_t i = 0; i < graph.queue.count; i++) {
		const struct node *node = &graph.nodes.at[graph.queue.at[i]];

		if (node->was_called &&
		    result_at(question, &node->function.position) != RESULT_NO_ERROR)
			vec_push(question->arena, &relevant.functions, node->function);
		vec_each (callee, &node->callees)
			if (result_at(question, &graph.nodes.at[*callee].function.position) !=
			    RESULT_NO_ERROR)
				reach(&graph, *callee);
	}
	return relevant;
}
