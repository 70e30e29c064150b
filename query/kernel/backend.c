#include "query/kernel/backend.h"

#include "query/bpf/machine.h"
#include "schema/system.h"

bool kernel_has_bpf(const struct kernel *kernel, struct arena *arena)
{
	return kernel_read(kernel, "/proc/sys/kernel/unprivileged_bpf_disabled", arena);
}

/* NULL if nothing speaks against it. */
static const char *why_no_bpf(const struct kernel *kernel, struct question *question)
{
	const struct module *vmlinux = indexes_vmlinux(question->indexes);

	if (!vmlinux)
		return "that needs the kernel's index; make one with probedex-index";
	if (!bpf_machine_of(question->indexes->arch))
		return "that works only on x86-64 and arm64";
	if (!*system_running(kernel->root, question->arena).release)
		return NULL;
	if (!kernel_has_bpf(kernel, question->arena))
		return "this kernel has no BPF; it needs CONFIG_BPF_SYSCALL and CONFIG_BPF_EVENTS";

	/* Enterprise kernels have it with an older number. */
	return kernel_is_older(kernel, "5.8", question->arena) &&
			       !store_name(vmlinux->store, "bpf_ringbuf_output", question->arena)
					.refs[NAMED_CODE]
					.count
		       ? "this kernel lacks BPF's ring buffer, which came with 5.8"
		       : NULL;
}

bool backend_choose(const struct kernel *kernel, enum engine_choice choice,
		    struct question *question)
{
	const char *why = choice == ENGINE_TRACEFS ? "--engine tracefs was given"
						   : why_no_bpf(kernel, question);

	question->options.backend = why ? BACKEND_TRACEFS : BACKEND_BPF;
	question->options.why_no_bpf = why;
	return !why || choice != ENGINE_BPF ||
	       fail(question->error, ERROR_UNSUPPORTED, "the BPF engine was asked for, but %s",
		    why);
}
