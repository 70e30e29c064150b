#include "query/target/backend.h"

#include "query/bpf/machine.h"
#include "schema/base/text.h"
#include "schema/system.h"

static bool always_finds_area(const struct body *body, struct store *store)
{
	bool has_area = false;

	vec_each (scope, &body->scopes) {
		if (!scope->function)
			continue;

		const struct function *function = store_function(store, scope->function);

		if (text_is(function->name, "pagefault_disabled"))
			return false;
		vec_each (variable, &function->variables)
			if (text_is(variable->name, "area"))
				has_area = true;
	}
	return has_area;
}

/*
 * From Linux 5.19, CONFIG_HARDENED_USERCOPY takes a spinlock to find the `area` that a read of user
 * memory goes to. A program that interrupts the lock's holder then hangs the machine. Linux 6.4 and
 * the stable kernels skip that while page faults are disabled, and only the code tells which have
 * that fix. The tracefs engine reads into memory that has no area.
 */
static bool locks_in_user_reads(const struct module *vmlinux, struct arena *arena)
{
	u64_vec all = store_name(vmlinux->store, "check_heap_object", arena).refs[NAMED_BODY];
	u64_vec bodies = refs_within(&all, vmlinux);

	vec_each (ref, &bodies)
		if (always_finds_area(store_body(vmlinux, ref_number(*ref), arena), vmlinux->store))
			return true;
	return false;
}

/* Gives NULL if nothing speaks against BPF. */
static const char *why_no_bpf(const struct kernel *kernel, struct question *question)
{
	const struct module *vmlinux = indexes_vmlinux(question->indexes);

	if (!vmlinux)
		return "that needs the kernel's index; make one with probedex-index";
	if (!bpf_machine_of(question->indexes->arch))
		return "that works only on x86-64 and arm64";
	if (locks_in_user_reads(vmlinux, question->arena))
		return "this kernel can deadlock when BPF reads user memory; update it to one with the fix \"mm: Fix copy_from_user_nofault()\"";
	if (!*system_running(kernel->root, question->arena).release)
		return NULL;
	if (!kernel_read(kernel, "/proc/sys/kernel/unprivileged_bpf_disabled", question->arena))
		return "this kernel has no BPF; it needs CONFIG_BPF_SYSCALL and CONFIG_BPF_EVENTS";
	return NULL;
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
