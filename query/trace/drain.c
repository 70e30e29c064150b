#include "query/trace/drain.h"

#include "query/resolve/frames.h"
#include "query/trace/hit.h"

enum { FLUSH_EVERY = 256 };

/*
 * A stack is a record of its own, and a virtual CPU can stall before it writes
 * that. It never comes if the trace is stopped in between.
 */
enum { STACK_WAIT_NANOSECONDS = 500000000 };

static uint64_t id_of(struct bytes record)
{
	return record_number_at(record, 0, sizeof(uint16_t));
}

static uint64_t context_of(const struct recorder *recorder, struct bytes record)
{
	return record_number_at(record, recorder->pid_offset, sizeof(uint32_t)) << 8 |
	       (record_number_at(record, recorder->flags_offset, 1) & IN_INTERRUPT);
}

/* A module may be loaded, or loaded again, while it is traced. */
static void check_module(struct drain *drain, struct watch *watch, uint64_t address)
{
	struct query *query = drain->recorder->query;
	const struct module *module = watch->probe->site.module;

	if (address == watch->address || !module || is_vmlinux(module))
		return;
	watch->address = address;
	if (kernel_compare(drain->recorder->kernel, module, drain->scratch, query->error) ==
	    MODULE_DIFFERS)
		query_warn(query, "the values of %s mean nothing: %s", watch->event->name,
			   query->error->message);
}

/* False if the stack says nothing true from this address on. */
static bool add_caller(struct drain *drain, struct hit *hit, uint64_t address)
{
	const struct spot *exact = symbols_spot(drain->symbols, address, hit->time);
	const char *inner = hit->callers.count ? vec_last(&hit->callers)->spot.symbol : NULL;
	bool interrupted = inner && frame_is_interrupt_entry(inner);
	const struct spot *spot =
		interrupted ? exact : symbols_spot(drain->symbols, address - 1, hit->time);
	struct caller caller = { address, spot ? *spot : (struct spot){ 0 } };

	if (exact && frame_is_trampoline(exact->symbol))
		return false;
	caller.spot.offset += spot && !interrupted;
	vec_push(drain->scratch, &hit->callers, caller);
	return true;
}

/*
 * The stack starts with the probe itself, or on return with the caller. Some
 * unwinders put the kernel's probing code before that, and some cannot get past
 * the trampoline of a return probe.
 */
static void take_callers(struct drain *drain, struct hit *hit, struct bytes record,
			 struct bytes stack)
{
	const struct recorder *recorder = drain->recorder;
	uint32_t word = recorder->reader.word;
	bool on_return = hit->watch->event->on_return;
	uint64_t start =
		record_number_at(record, recorder->ip_offset + (on_return ? word : 0), word);
	u64_vec addresses = { 0 };
	bool started = false;

	for (size_t at = recorder->callers_offset; at + word <= stack.size; at += word) {
		uint64_t address = record_number_at(stack, at, word);

		if (!address || address == low_bits(UINT64_MAX, 8 * word))
			break;
		if (!started && address - start <= (on_return ? 0 : 8)) {
			started = true;
			addresses.count = 0;
			if (!on_return)
				continue;
		}
		vec_push(drain->scratch, &addresses, address);
	}
	hit->has_stack = true;
	if (on_return && !started) {
		add_caller(drain, hit, start);
		hit->stack_is_cut = true;
	}
	for (uint32_t i = 0; i < addresses.count && !hit->stack_is_cut; i++)
		hit->stack_is_cut = !add_caller(drain, hit, addresses.at[i]);
}

static void show(struct drain *drain, struct cpu_buffer *cpu, struct watch *watch)
{
	struct recorder *recorder = drain->recorder;
	struct bytes record = { arena_copy(drain->scratch, cpu->next.data.at, cpu->next.data.size),
				cpu->next.data.size };
	struct decoder decoder = { watch, record, cpu->next.time, drain->symbols, drain->scratch };

	check_module(drain, watch,
		     record_number_at(record, recorder->ip_offset, recorder->reader.word));
	watch->faulted = watch->faulted || decode_has_fault(&decoder);

	struct hit hit = { .watch = watch,
			   .time = cpu->next.time,
			   .cpu = cpu->number,
			   .pid = (uint32_t)record_number_at(record, recorder->pid_offset,
							     sizeof(uint32_t)),
			   .task = decode_task(&decoder),
			   .values = decode_values(&decoder),
			   .wants_stack = recorder->stack_id };

	reader_advance(&recorder->reader, cpu);
	if (hit.wants_stack)
		reader_await(&recorder->reader, cpu, hit.time + STACK_WAIT_NANOSECONDS);
	if (hit.wants_stack && id_of(cpu->next.data) == recorder->stack_id &&
	    context_of(recorder, cpu->next.data) == context_of(recorder, record))
		take_callers(drain, &hit, record, cpu->next.data);
	if (!query_intact(recorder->query))
		return;
	if (drain->json)
		hit_print_object(drain->console->out, &hit, drain->scratch);
	else
		hit_print(drain->console->out, &hit);
	if (++drain->hits % FLUSH_EVERY == 0)
		console_flush(drain->console);
}

uint64_t drain_until(struct drain *drain, uint64_t time)
{
	struct reader *reader = &drain->recorder->reader;
	uint64_t records = 0;

	symbols_refresh(drain->symbols, reader_clock);
	reader_refill(reader);
	for (struct cpu_buffer *cpu; drain->hits < drain->limit && !drain->console->failure &&
				     (cpu = reader_earliest(reader, time));
	     records++) {
		struct watch *watch = drain->recorder->by_id[id_of(cpu->next.data)];
		void *mark = arena_mark(drain->scratch);

		if (watch)
			watch->hits++;
		if (watch && !watch->counts_only && cpu->next.data.size >= watch->size)
			show(drain, cpu, watch);
		else
			reader_advance(reader, cpu);
		arena_rewind(drain->scratch, mark);
	}
	console_flush(drain->console);
	return records;
}
