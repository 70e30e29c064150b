#include "query/trace/stack.h"

#include "query/sites/frames.h"
#include "schema/base/text.h"

/* How far past a probe the address of its own frame may be. */
enum { PROBE_SLACK = 8 };

/* False if the stack says nothing true from this address on. */
static bool add_caller(struct hit *hit, uint64_t address, struct addresses *addresses,
		       struct arena *arena)
{
	const struct position *exact = addresses_position(addresses, address, hit->time);
	const char *inner = hit->callers.count ? vec_last(&hit->callers)->position.symbol : NULL;
	bool interrupted = inner && frame_is_interrupt_entry(inner);

	/* A return address follows its call, and may be in the next line or even function. */
	const struct position *call =
		interrupted ? exact : addresses_position(addresses, address - 1, hit->time);
	struct caller caller = { address, call ? *call : (struct position){ 0 } };

	if (exact && frame_is_trampoline(exact->symbol))
		return false;
	if (call && !interrupted)
		caller.position.offset++;
	vec_push(arena, &hit->callers, caller);
	return true;
}

/* The handlers of a tracepoint come before the function that has it. */
static uint32_t count_handlers(const struct hit *hit, const u64_vec *stack,
			       struct addresses *addresses)
{
	enum { MOST_HANDLERS = 6 };
	uint32_t count = 0;

	for (uint32_t i = 0; i < stack->count && i < MOST_HANDLERS; i++) {
		const struct position *position =
			addresses_position(addresses, stack->at[i] - 1, hit->time);

		if (position && (starts_with(position->symbol, "bpf_trace_run") ||
				 starts_with(position->symbol, "__bpf_trace_") ||
				 starts_with(position->symbol, "perf_trace_") ||
				 starts_with(position->symbol, "__traceiter_")))
			count = i + 1;
		else if (count)
			break;
	}
	return count;
}

static bool is_of_hit(uint64_t address, const struct raw_hit *raw)
{
	if (raw->site->event->on_return)
		return address == raw->caller;
	return address - raw->address <= PROBE_SLACK;
}

/*
 * The stack starts with the probe itself, or on return with the caller. Some
 * unwinders put the kernel's probing code before that, and some cannot get past
 * the trampoline of a return probe.
 */
void hit_take_callers(struct hit *hit, const struct raw_hit *raw, struct addresses *addresses,
		      struct arena *arena)
{
	const u64_vec *stack = &raw->stack;
	bool on_return = hit->site->event->on_return;
	uint32_t first = 0;

	while (first < stack->count && !is_of_hit(stack->at[first], raw))
		first++;
	if (on_return && first == stack->count) {
		add_caller(hit, raw->caller, addresses, arena);
		hit->stack_is_cut = true;
		return;
	}
	if (!site_has_registers(&hit->site->probe->site))
		first = count_handlers(hit, stack, addresses);
	else if (first == stack->count)
		first = 0;
	else if (!on_return)
		first++;
	for (uint32_t i = first; i < stack->count && !hit->stack_is_cut; i++)
		hit->stack_is_cut = !add_caller(hit, stack->at[i], addresses, arena);
}
