#include "query/bpf/machine.h"

#include "schema/base/text.h"

static const struct bpf_machine machines[] = {
	{ "x86_64",
	  " r15 r14 r13 r12 bp bx r11 r10 r9 r8 ax cx dx si di orig_ax ip cs flags sp ss ",
	  "ax",
	  "ip",
	  NULL,
	  1,
	  4,
	  { "__preempt_count", "pcpu_hot.preempt_count" },
	  { 57, 63, "tlbstate_untag_mask" } },
	{ "arm64",
	  " x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 x18 x19 x20 x21 x22 x23 x24 x25 x26 x27 x28 x29 x30 sp pc pstate ",
	  "x0",
	  "pc",
	  "x30",
	  0,
	  0,
	  { "current->thread_info.preempt.count" },
	  { 56, 55, NULL } },
};

const struct bpf_machine *bpf_machine_of(const struct arch *arch)
{
	for (size_t i = 0; arch && i < COUNT_OF(machines); i++)
		if (text_is(machines[i].arch, arch->name))
			return &machines[i];
	return NULL;
}

long bpf_register_offset(const struct bpf_machine *machine, const char *name)
{
	long offset = 0;

	if (name && machine->link && text_is(name, "lr"))
		name = machine->link;
	for (const char *blank = machine->saved; name && blank[1];
	     blank = strchr(blank + 1, ' '), offset += 8)
		if (starts_with(blank + 1, name) && blank[1 + strlen(name)] == ' ')
			return offset;
	return -1;
}
