/* What the BPF engine must know of an architecture. Each is 64-bit and little-endian. */
#ifndef QUERY_BPF_MACHINE_H
#define QUERY_BPF_MACHINE_H

#include "schema/arch.h"

struct bpf_machine {
	const char *arch;
	const char *saved; /* the names of the words of struct pt_regs, each between blanks */
	const char *result, *instruction_pointer;
	const char *link; /* the register with the return address; NULL if a call pushes that */
	uint8_t trap;	  /* how far the instruction pointer is past a probe that is hit */
	uint8_t landing;  /* how far the kernel may move a probe from a symbol's start */

	/* Expressions for the kernel's preemption count, the newest first. NULL ends them. */
	const char *preempt_counts[3];

	/* A user's pointer may have a tag in its top bits. */
	struct {
		uint8_t lowest_bit;
		uint8_t kernel_bit; /* is set in the kernel's addresses, and never by a tag */
		const char *symbol; /* that a kernel has if it allows tags; NULL if all do */
	} tags;
};

/* NULL if the engine lacks that architecture, or `arch` is NULL. */
const struct bpf_machine *bpf_machine_of(const struct arch *arch);

/* Gives the offset of a register in struct pt_regs, or -1. The name may be NULL. */
long bpf_register_offset(const struct bpf_machine *machine, const char *name);

#endif
