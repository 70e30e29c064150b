#include "query/explain/reruns.h"

/* How many failures of a running process are waited for. */
enum { MOST_FAILURES = 32 };

uint64_t search_runs_left(const struct search *search)
{
	uint64_t most = 1;

	if (search->interrupted)
		return 0;
	if (search->extent.command)
		most += search->reruns;
	else if (search->extent.count)
		most = MOST_FAILURES;
	return search->runs < most ? most - search->runs : 0;
}

void search_init_trace(const struct search *search, struct trace *trace, bool stack,
		       u64_vec many_returns)
{
	struct trace_options options = *search->options;

	options.stack = stack;
	options.many_returns = many_returns;
	options.memory_held = search->memory_held;
	trace_init(trace, search->kernel, search->question, &options);
}

bool search_run_once(struct search *search, struct trace *trace, event_vec *events,
		     struct sink sink)
{
	struct run_outcome outcome;

	if (!trace_plan(trace, events))
		return false;
	search->runs++;

	bool ok = trace_run(search->runner, trace, &search->extent, &sink, &outcome);

	search->interrupted = outcome.interrupt != 0;
	if (search->runs == 1 || !ok || search->interrupted)
		search->outcome = outcome;
	return ok;
}
