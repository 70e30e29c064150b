#include "query/engine/tracefs/engine.h"

#include <unistd.h>

#include "query/decode/decode.h"
#include "query/engine/tracefs/event_format.h"
#include "query/engine/tracefs/instance.h"
#include "query/engine/tracefs/lines.h"
#include "query/tracefs/probe.h"

/*
 * A stack is a record of its own, and a virtual CPU can stall before it writes
 * that. It never comes if the trace is stopped in between.
 */
enum { STACK_WAIT_NANOSECONDS = 500000000 };

struct tracefs_engine {
	struct engine common;
	struct instance instance;
	const char *prefix; /* of each event's name, which ends in the number of its probe */
	struct demand demand;
	trace_probe_vec probes;

	uint16_t *by_id; /* 1 + the number of the probe whose event has each id, or 0 */
	uint32_t pid_offset, flags_offset;
	uint32_t stack_id, callers_offset; /* of the event that follows a hit with its stack */
};

static struct tracefs_engine *own(struct engine *engine)
{
	return (struct tracefs_engine *)engine;
}

static bool plan(struct engine *common)
{
	struct tracefs_engine *engine = own(common);
	struct question *question = common->question;
	struct demand *demand = &engine->demand;

	if (!probes_plan(question, common->sites, &engine->probes))
		return false;
	*demand = instance_demand(&common->budget, common->options->buffer_kb);
	demand->kprobes = demand->events = engine->probes.count;
	vec_each (probe, &engine->probes) {
		if (probe->site->event->on_return)
			demand->return_probes++;
		common->needs_addresses |= probe->slots.needs_addresses;
	}
	if (!budget_fit(&common->budget, common->options, demand, question))
		return false;

	/* kprobe_profile has no groups, so the events' names must tell whose they are. */
	engine->prefix = arena_printf(question->arena, "probedex_%d_", getpid());
	vec_each (probe, &engine->probes) {
		probe_make_line(question->arena, probe);
		probe->line.group = engine->instance.name;
		probe->line.event = arena_printf(question->arena, "%s%td", engine->prefix,
						 probe - engine->probes.at);
		probe->line.max_active = probe->line.on_return ? demand->max_active : 0;
	}
	return true;
}

static string_vec describe(struct engine *common)
{
	struct arena *arena = common->question->arena;
	string_vec lines = { 0 };

	vec_each (probe, &own(common)->probes) {
		vec_push(arena, &lines, kprobe_line_text(arena, &probe->line));
		if (probe->filter.text)
			vec_push(arena, &lines,
				 arena_join(arena, "# filter: ", probe->filter.text));
	}
	return lines;
}

static const char *read_format(const struct kprobe_events *file, const char *group,
			       const char *name)
{
	const char *text = kprobe_events_read(
		file, arena_printf(file->arena, "events/%s/%s/format", group, name));

	return text ? text : "";
}

static bool learn_formats(struct tracefs_engine *engine, const struct kprobe_events *file)
{
	struct question *question = engine->common.question;

	engine->by_id = arena_array(question->arena, uint16_t, UINT16_MAX + 1);
	vec_each (probe, &engine->probes) {
		const char *format = read_format(file, probe->line.group, probe->line.event);
		uint16_t id = event_format_id(format);

		if (!id || !event_format_offset(format, "common_pid", &engine->pid_offset) ||
		    !event_format_offset(format, "common_flags", &engine->flags_offset) ||
		    !probe_lay_out(question, probe, format))
			return fail(question->error, ERROR_KERNEL,
				    "the kernel's format of the event %s cannot be understood",
				    probe->line.event);
		engine->by_id[id] = (uint16_t)(1 + (probe - engine->probes.at));
	}
	if (!engine->common.options->stack)
		return true;

	const char *format = read_format(file, "ftrace", "kernel_stack");

	engine->stack_id = event_format_id(format);
	return (engine->stack_id &&
		event_format_offset(format, "caller", &engine->callers_offset)) ||
	       fail(question->error, ERROR_KERNEL,
		    "this kernel records no stacks; leave out --stack");
}

static bool start(struct engine *common, const u64_vec *pids)
{
	struct tracefs_engine *engine = own(common);
	struct question *question = common->question;
	struct kprobe_events file = KPROBE_EVENTS_CLOSED;
	DEFER(kprobe_events_close, &file);

	if (!kprobe_events_open(&file, common->kernel, true, question->arena, question->error) ||
	    !kprobes_are_supported(&file, question->error) ||
	    !instance_make(&engine->instance, &file, engine->demand.buffer_bytes >> 10,
			   common->options->stack))
		return false;
	vec_each (probe, &engine->probes)
		if (!probe_write(question, &file, &probe->site->probe->site, &probe->line))
			return false;
	if (!learn_formats(engine, &file))
		return false;

	vec_each (pid, pids)
		if (!instance_follow(&engine->instance, "set_event_pid", *pid))
			return false;
	vec_each (probe, &engine->probes)
		if (!instance_filter(&engine->instance, probe->line.event, probe->filter.text,
				     !pids->count))
			return false;
	return instance_start(&engine->instance, engine->instance.name);
}

static void poll_ring(struct engine *common)
{
	ring_refill(&own(common)->instance.ring);
}

/* The task, or the kind of interrupt, that a record was made in. */
static uint64_t context_of(const struct tracefs_engine *engine, struct bytes record)
{
	return ring_number(record, engine->pid_offset, sizeof(uint32_t)) << 8 |
	       (ring_number(record, engine->flags_offset, 1) & IN_INTERRUPT);
}

static void take_stack(struct tracefs_engine *engine, struct cpu_buffer *cpu, struct arena *scratch,
		       struct raw_hit *hit)
{
	struct ring *ring = &engine->instance.ring;

	ring_await(ring, cpu, engine->common.kernel, hit->time + STACK_WAIT_NANOSECONDS);

	struct bytes stack = cpu->next;

	hit->has_stack = ring_number(stack, 0, sizeof(uint16_t)) == engine->stack_id &&
			 context_of(engine, stack) == context_of(engine, hit->record);
	for (size_t at = engine->callers_offset; hit->has_stack && at + ring->word <= stack.size;
	     at += ring->word) {
		uint64_t address = ring_number(stack, at, ring->word);

		if (!address || address == low_bits(UINT64_MAX, 8 * ring->word))
			break;
		vec_push(scratch, &hit->stack, address);
	}
}

/* NULL for a stack, or a record that is none of ours. */
static struct trace_probe *probe_of(const struct tracefs_engine *engine, struct bytes record)
{
	uint16_t number = engine->by_id[ring_number(record, 0, sizeof(uint16_t))];

	return number ? &engine->probes.at[number - 1] : NULL;
}

static void take_hit(struct tracefs_engine *engine, struct cpu_buffer *cpu,
		     const struct trace_probe *probe, struct arena *scratch, struct raw_hit *hit)
{
	struct ring *ring = &engine->instance.ring;
	struct bytes record = { arena_copy(scratch, cpu->next.at, cpu->next.size), cpu->next.size };

	*hit = (struct raw_hit){
		.site = probe->site,
		.record = record,
		.time = cpu->time,
		.address = ring_number(record, probe->ip_offset, ring->word),
		.cpu = cpu->number,
		.pid = (uint32_t)ring_number(record, engine->pid_offset, sizeof(uint32_t)),
		.task = record_text(record, &probe->task, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__),
	};
	if (probe->line.on_return)
		hit->caller = ring_number(record, probe->ip_offset + ring->word, ring->word);
	ring_advance(ring, cpu);
	if (engine->stack_id)
		take_stack(engine, cpu, scratch, hit);
}

static bool next(struct engine *common, uint64_t until, struct arena *scratch, struct raw_hit *hit)
{
	struct tracefs_engine *engine = own(common);
	struct ring *ring = &engine->instance.ring;
	bool found = false;

	for (struct cpu_buffer *cpu; !found && (cpu = ring_earliest(ring, until));) {
		struct trace_probe *probe = probe_of(engine, cpu->next);

		if (probe)
			probe->hits++;
		found = probe && probe->purpose == RECORDS_HITS && cpu->next.size >= probe->size;
		if (found)
			take_hit(engine, cpu, probe, scratch, hit);
		else
			ring_advance(ring, cpu);
	}
	common->losing = ring->overrun;
	common->failure = ring->failure;
	return found;
}

static void stop(struct engine *common)
{
	instance_stop(&own(common)->instance);
}

/* A fault need not show in a hit, and it is counted for every kprobe at that address. */
static bool may_have_faulted(const struct tracefs_engine *engine)
{
	vec_each (probe, &engine->probes)
		vec_each (field, &probe->line.fields)
			if (source_may_fault(engine->common.question->indexes->arch,
					     field->fetch.source))
				return true;
	return false;
}

static bool count_missed(const struct tracefs_engine *engine, const struct kprobe_events *file,
			 struct losses *losses)
{
	struct question *question = engine->common.question;
	probe_count_vec counts;
	uint64_t missed = 0;

	if (!kprobe_events_counts(file, engine->prefix, &counts, question->error))
		return false;
	vec_each (count, &counts)
		if (count->event < engine->probes.count &&
		    engine->probes.at[count->event].purpose == RECORDS_HITS)
			missed += count->missed;
	if (kernel_is_older(engine->common.kernel, "5.14", question->arena) &&
	    may_have_faulted(engine))
		losses->doubtful = missed;
	else
		losses->missed = missed;
	return true;
}

static bool count_losses(struct engine *common, bool all_read, struct losses *losses)
{
	struct tracefs_engine *engine = own(common);
	struct kprobe_events file;

	if (!kprobe_events_open(&file, common->kernel, false, common->question->arena,
				common->question->error))
		return false;
	losses->has_returns = engine->demand.return_probes;
	losses->lost = instance_lost(&engine->instance, &file);

	/* The kernel drops a record that a string makes too large, and does not count it. */
	vec_each (probe, &engine->probes) {
		if (probe->purpose == COUNTS_UNDECIDED)
			losses->undecided += probe->hits;
		else if (all_read && !losses->lost && probe->purpose == COUNTS_HITS &&
			 probe->hits > probe[-1].hits)
			losses->dropped += probe->hits - probe[-1].hits;
	}
	return count_missed(engine, &file, losses);
}

static bool close_engine(struct engine *common, struct error *error)
{
	return instance_remove(&own(common)->instance, error);
}

struct engine *tracefs_engine_new(struct engine common)
{
	static const struct engine_operations operations = { .plan = plan,
							     .describe = describe,
							     .start = start,
							     .poll = poll_ring,
							     .next = next,
							     .stop = stop,
							     .losses = count_losses,
							     .close = close_engine };
	struct tracefs_engine *engine = arena_new(common.question->arena, struct tracefs_engine);

	engine->common = common;
	engine->common.operations = &operations;
	engine->instance =
		(struct instance){ .question = common.question,
				   .kernel = common.kernel,
				   .name = arena_printf(common.question->arena,
							INSTANCE_PREFIX "%d", getpid()) };
	return &engine->common;
}
