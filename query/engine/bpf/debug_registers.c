#include "query/engine/bpf/debug_registers.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "schema/base/text.h"

const char *why_no_debug_registers(const struct kernel *kernel, struct question *question)
{
	if (question->options.backend != BACKEND_BPF)
		return arena_join(question->arena, "they need the BPF engine, and ",
				  question->options.why_no_bpf);
	if (!text_is(question->indexes->arch->name, "x86_64"))
		return "probedex uses them only on x86-64";
	return kernel_read(kernel, "/sys/bus/event_source/devices/breakpoint/type", question->arena)
		       ? NULL
		       : "this kernel has no breakpoint events; it needs CONFIG_HAVE_HW_BREAKPOINT";
}

/* If the CPU is -1, the event is for this thread alone. */
static int open_event(struct trigger trigger, bool disabled)
{
	struct perf_event_attr event = { .type = PERF_TYPE_BREAKPOINT,
					 .size = sizeof(event),
					 .sample_period = 1,
					 .disabled = disabled,
					 .pinned = true,
					 .bp_type =
						 trigger.length ? HW_BREAKPOINT_W : HW_BREAKPOINT_X,
					 .bp_addr = trigger.address,
					 .bp_len = trigger.length ? trigger.length : sizeof(long) };

	return (int)syscall(SYS_perf_event_open, &event, trigger.cpu < 0 ? 0 : -1, trigger.cpu, -1,
			    PERF_FLAG_FD_CLOEXEC);
}

static uint64_t hits_of(int file)
{
	uint64_t hits;

	return read(file, &hits, sizeof(hits)) == sizeof(hits) ? hits : 0;
}

static bool refused(struct error *error)
{
	if (errno == ENOSPC)
		return fail(
			error, ERROR_KERNEL,
			"no debug register is free; end the debugger, perf or trace that has them");
	return fail(error, ERROR_KERNEL, "the kernel refused a debug register: %m");
}

/* Some hypervisors let the registers be set, and never trap. */
static bool check_they_work(struct error *error)
{
	volatile uint64_t variable = 0;
	int file = open_event((struct trigger){ (uintptr_t)&variable, sizeof(variable), -1, NULL },
			      false);

	if (file < 0)
		return refused(error);
	variable++;

	uint64_t hits = hits_of(file);

	close(file);
	return hits || fail(error, ERROR_KERNEL,
			    "this CPU or its hypervisor has no debug registers that work");
}

static int cpu_count(void)
{
	return (int)sysconf(_SC_NPROCESSORS_CONF);
}

unsigned debug_registers_count(struct question *question)
{
	uint64_t unused;
	unsigned free = DEBUG_REGISTERS;

	if (!check_they_work(question->error))
		return 0;
	for (int cpu = 0; cpu < cpu_count(); cpu++) {
		int files[DEBUG_REGISTERS];
		unsigned count = 0;

		while (count < free &&
		       (files[count] = open_event(
				(struct trigger){ (uintptr_t)&unused, sizeof(unused), cpu, NULL },
				true)) >= 0)
			count++;

		/* A CPU that is offline needs none. */
		if (count < free && errno != ENODEV) {
			refused(question->error);
			free = count;
		}
		while (count)
			close(files[--count]);
	}
	return free;
}

bool trigger_arm(struct question *question, struct trigger trigger, int program, armed_vec *armed)
{
	int first = trigger.cpu < 0 ? 0 : trigger.cpu,
	    end = trigger.cpu < 0 ? cpu_count() : first + 1;

	for (trigger.cpu = first; trigger.cpu < end; trigger.cpu++) {
		int file = open_event(trigger, true);

		if (file < 0 && errno == ENODEV)
			continue;
		if (file < 0 && errno == EINVAL)
			return fail(question->error, ERROR_KERNEL,
				    "the kernel allows no breakpoint at %#" PRIx64
				    ", since it needs that to handle one",
				    trigger.address);
		if (file < 0)
			return refused(question->error);
		vec_push(question->arena, armed, (struct armed){ file, trigger.module });
		if (ioctl(file, PERF_EVENT_IOC_SET_BPF, program) != 0 ||
		    ioctl(file, PERF_EVENT_IOC_ENABLE, 0) != 0)
			return refused(question->error);
	}
	return true;
}

/* A register watches 1, 2, 4 or 8 bytes, at a multiple of that. */
unsigned triggers_for_writes(uint64_t address, uint32_t size,
			     struct trigger triggers[DEBUG_REGISTERS])
{
	unsigned count = 0;

	for (uint32_t length; size; address += length, size -= length, count++) {
		for (length = 8; address % length || length > size;)
			length /= 2;
		if (count < DEBUG_REGISTERS)
			triggers[count] = (struct trigger){ address, length, -1, NULL };
	}
	return count;
}

uint64_t armed_hits(const armed_vec *armed)
{
	uint64_t hits = 0;

	vec_each (one, armed)
		hits += hits_of(one->file);
	return hits;
}

bool armed_stop_module(armed_vec *armed, const struct module *module)
{
	bool any = false;

	vec_each (one, armed) {
		if (one->module == module) {
			ioctl(one->file, PERF_EVENT_IOC_DISABLE, 0);
			one->module = NULL;
			any = true;
		}
	}
	return any;
}

void armed_close(armed_vec *armed)
{
	vec_each (one, armed)
		close(one->file);
	armed->count = 0;
}
