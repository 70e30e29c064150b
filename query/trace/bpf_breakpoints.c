#include "query/trace/bpf_breakpoints.h"

#include <inttypes.h>

#include "query/bpf/watch.h"

bool bpf_breakpoints_add(struct bpf_breakpoints *breakpoints, const struct bpf_probe *probe)
{
	struct question *question = breakpoints->objects->question;
	const struct site *site = probe->site;
	int program =
		bpf_load_for_breakpoints(breakpoints->objects, &probe->program, probe->line.place);
	u64_vec addresses = { 0 };

	if (program < 0 || site->watch == WATCH_WRITE) {
		breakpoints->watch_program = program;
		return program >= 0;
	}
	if (!breakpoint_addresses(question, site, &addresses))
		return false;
	vec_each (address, &addresses) {
		struct trigger trigger = { .cpu = -1, .module = site->module };

		if (!layout_address(breakpoints->layout, site->module, *address, question->arena,
				    &trigger.address))
			return fail(question->error, ERROR_KERNEL,
				    "the kernel does not tell where %s is, which a debug register "
				    "needs; set kernel.kptr_restrict below 2",
				    probe->line.place);
		if (!trigger_arm(question, trigger, program, &breakpoints->armed))
			return false;
	}
	return true;
}

static bool arm_copy(struct bpf_breakpoints *breakpoints, struct bpf_data *data, uint32_t copy,
		     uint64_t address, const struct module *module)
{
	struct question *question = data->question;
	struct trigger pieces[DEBUG_REGISTERS];
	unsigned count = triggers_for_writes(address, data->watched.size, pieces),
		 left = registers_left(question);
	struct compiler start = compiler_new(data, &(struct site){ 0 });
	const struct bpf_watched *table =
		(const void *)((const char *)breakpoints->objects->shared + data->watched.table);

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
		if (!trigger_arm(question, pieces[i], breakpoints->watch_program,
				 &breakpoints->armed))
			return false;
	}

	/* After the breakpoints, so that no write comes between the copy and them. */
	watch_start_program(&start, copy, address);
	return bpf_run_once(breakpoints->objects, start.out) &&
	       (table[copy].address ||
		fail(question->error, ERROR_UNAVAILABLE,
		     "its address, %#" PRIx64 ", is not the kernel's memory", address));
}

bool bpf_breakpoints_watch(struct bpf_breakpoints *breakpoints, struct bpf_data *data,
			   const u64_vec *addresses, const struct module *module)
{
	breakpoints->objects->shared->watching = true;
	for (uint32_t i = 0; i < addresses->count; i++)
		if (!arm_copy(breakpoints, data, i, addresses->at[i], module))
			return false;
	return true;
}
