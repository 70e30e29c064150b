#include "query/engine/bpf/attachments.h"

#include <inttypes.h>

#include "query/bpf/watch.h"
#include "query/sites/tracepoints.h"
#include "query/tracefs/probe.h"

/* The kernel calls a tracepoint's iterator only while that has two handlers. */
enum { IDLE_HANDLERS = 2 };

static void count_program(const struct bpf_probe *probe, const struct budget *budget,
			  struct demand *demand)
{
	(void)budget;
	demand->programs++;
	demand->files++;
	demand->instructions += probe->program.code.count;
}

static void count_kprobe(const struct bpf_probe *probe, const struct budget *budget,
			 struct demand *demand)
{
	count_program(probe, budget, demand);
	demand->kprobes++;
	if (probe->site->on_return)
		demand->return_probes++;
	if (!probe->keys.count) {
		demand->events++;
		demand->files++;
	}
}

static const char *describe_kprobe(struct arena *arena, const struct bpf_probe *probe)
{
	return kprobe_line_text(arena, &probe->line);
}

static bool attach_kprobe(struct attacher *attacher, const struct bpf_probe *probe)
{
	struct bpf_objects *objects = attacher->objects;

	if (!probe_write(objects->question, attacher->file, probe->site, &probe->line))
		return false;
	if (probe->keys.count)
		return bpf_objects_file(objects, MAP_PROGRAMS, &probe->program, &probe->keys,
					probe->line.place);
	return bpf_attach_to_event(objects, &probe->program, attacher->file, &probe->line);
}

static void count_iterator(const struct bpf_probe *probe, const struct budget *budget,
			   struct demand *demand)
{
	count_kprobe(probe, budget, demand);
	demand->programs += IDLE_HANDLERS;
	demand->files += IDLE_HANDLERS;
}

static bool attach_iterator(struct attacher *attacher, const struct bpf_probe *probe)
{
	struct assembler idle = { .arena = attacher->objects->question->arena };

	asm_finish(&idle);
	for (int i = 0; i < IDLE_HANDLERS; i++)
		if (!bpf_attach_helper(attacher->objects, &idle, tracepoint_hook(probe->site)))
			return false;
	return attach_kprobe(attacher, probe);
}

static void count_link(const struct bpf_probe *probe, const struct budget *budget,
		       struct demand *demand)
{
	count_program(probe, budget, demand);
	demand->files++;
}

static const char *describe_link(struct arena *arena, const struct bpf_probe *probe)
{
	return arena_join(arena,
			  probe->site->tracepoint ? "# the tracepoint " : "# the returns of ",
			  probe->line.place);
}

static bool attach_tracepoint(struct attacher *attacher, const struct bpf_probe *probe)
{
	return bpf_attach_to_tracepoint(attacher->objects, &probe->program,
					tracepoint_hook(probe->site));
}

static void count_event(const struct bpf_probe *probe, const struct budget *budget,
			struct demand *demand)
{
	count_link(probe, budget, demand);
	demand->events++;
	demand->programs++;
	demand->files++;
}

static const char *describe_event(struct arena *arena, const struct bpf_probe *probe)
{
	return arena_join(arena, "# the event ", probe->site->tracepoint);
}

/* Handlers run in the order in which they came, so no hit is counted before its program has run. */
static bool attach_event(struct attacher *attacher, const struct bpf_probe *probe)
{
	struct assembler counter = { .arena = attacher->objects->question->arena };

	counting_program(&counter);
	return bpf_attach_to_record(attacher->objects, &probe->program, attacher->file,
				    probe->site->tracepoint) &&
	       bpf_attach_helper(attacher->objects, &counter, tracepoint_hook(probe->site));
}

static bool attach_many_returns(struct attacher *attacher, const struct bpf_probe *probe)
{
	return bpf_attach_to_functions(attacher->objects, &probe->program, true,
				       attacher->many_returns, NULL);
}

static const char *describe_unpaired(struct arena *arena, const struct bpf_probe *probe)
{
	return arena_join(arena, "# at the end, each unpaired start of ", probe->line.place);
}

static bool load_unpaired(struct attacher *attacher, const struct bpf_probe *probe)
{
	attacher->unpaired_program = bpf_load_to_run(attacher->objects, &probe->program);
	return attacher->unpaired_program >= 0;
}

static void count_registers(const struct bpf_probe *probe, const struct budget *budget,
			    struct demand *demand)
{
	count_program(probe, budget, demand);
	demand->files += DEBUG_REGISTERS * budget->online_cpus;
}

static const char *describe_breakpoint(struct arena *arena, const struct bpf_probe *probe)
{
	return arena_printf(arena, "# debug registers for %s%s",
			    probe->site->on_return ? "the returns of " : "", probe->line.place);
}

static const char *describe_watchpoint(struct arena *arena, const struct bpf_probe *probe)
{
	return arena_join(arena, "# debug registers for writes to ", probe->line.place);
}

static bool load_watchpoint(struct attacher *attacher, const struct bpf_probe *probe)
{
	attacher->watch_program =
		bpf_load_for_breakpoints(attacher->objects, &probe->program, probe->line.place);
	return attacher->watch_program >= 0;
}

static bool attach_breakpoint(struct attacher *attacher, const struct bpf_probe *probe)
{
	struct question *question = attacher->objects->question;
	const struct site *site = probe->site;
	int program =
		bpf_load_for_breakpoints(attacher->objects, &probe->program, probe->line.place);
	u64_vec addresses = { 0 };

	if (program < 0 || !breakpoint_addresses(question, site, &addresses))
		return false;
	vec_each (address, &addresses) {
		struct trigger trigger = { .cpu = -1, .module = site->module };

		if (!load_map_address(attacher->load_map, site->module, *address, question->arena,
				      &trigger.address))
			return fail(
				question->error, ERROR_KERNEL,
				"the kernel does not tell where %s is, which a debug register needs; set kernel.kptr_restrict below 2",
				probe->line.place);
		if (!trigger_arm(question, trigger, program, &attacher->armed))
			return false;
	}
	return true;
}

const struct attachment_operations *attachment_of(const struct bpf_probe *probe)
{
	static const struct attachment_operations table[] = {
		[ATTACH_KPROBE] = { count_kprobe, describe_kprobe, attach_kprobe },
		[ATTACH_TRACEPOINT] = { count_link, describe_link, attach_tracepoint },
		[ATTACH_EVENT] = { count_event, describe_event, attach_event },
		[ATTACH_ITERATOR] = { count_iterator, describe_kprobe, attach_iterator },
		[ATTACH_BREAKPOINT] = { count_registers, describe_breakpoint, attach_breakpoint },
		[ATTACH_WATCHPOINT] = { count_registers, describe_watchpoint, load_watchpoint },
		[ATTACH_MANY_RETURNS] = { count_link, describe_link, attach_many_returns },
		[ATTACH_NOTHING] = { count_program, describe_unpaired, load_unpaired },
	};

	return &table[probe->site->attachment];
}

static bool arm_copy(struct attacher *attacher, struct bpf_data *data, uint32_t copy,
		     uint64_t address, const struct module *module)
{
	struct question *question = data->question;
	struct trigger pieces[DEBUG_REGISTERS];
	unsigned count = triggers_for_writes(address, data->watched.size, pieces),
		 left = registers_left(question);
	struct compiler start = compiler_new(data, &(struct site){ 0 });
	const struct bpf_watched *table =
		(const void *)((const char *)attacher->objects->shared + data->watched.table);

	if (!left)
		return false;
	if (count > left)
		return fail(question->error, ERROR_LIMIT,
			    "its %u bytes at %#" PRIx64
			    " need %u debug registers, and %u %s free; watch a member of it",
			    data->watched.size, address, count, left, left == 1 ? "is" : "are");
	for (unsigned i = 0; i < count; i++) {
		pieces[i].cpu = data->watched.copies > 1 ? (int)copy : -1;
		pieces[i].module = module;
		if (!trigger_arm(question, pieces[i], attacher->watch_program, &attacher->armed))
			return false;
	}

	/* The copy is taken after the registers are armed, so that no write comes in between. */
	watch_start_program(&start, copy, address);
	return bpf_run_once(attacher->objects, start.out) &&
	       (table[copy].address ||
		fail(question->error, ERROR_UNAVAILABLE,
		     "its address, %#" PRIx64 ", is not the kernel's memory", address));
}

bool attacher_watch(struct attacher *attacher, struct bpf_data *data, const u64_vec *addresses,
		    const struct module *module)
{
	attacher->objects->shared->watching = true;
	for (uint32_t i = 0; i < addresses->count; i++)
		if (!arm_copy(attacher, data, i, addresses->at[i], module))
			return false;
	return true;
}
