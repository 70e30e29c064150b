#include "schema/arch.h"

#include <elf.h>

#include "schema/base/text.h"

#define R0_TO_R10 "r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10"
#define R0_TO_R15 R0_TO_R10, "r11", "r12", "r13", "r14", "r15"

static const struct arch arches[] = {
	{
		.name = "x86_64",
		.machine = EM_X86_64,
		.returns_small_structs = true,
		.word = 8,
		.stack_pointer = 7,
		.argument_count = 6,
		.arguments = { 5, 4, 1, 2, 8, 9 },
		.registers = { "ax", "dx", "cx", "bx", "si", "di", "bp", "sp", "r8", "r9", "r10",
			       "r11", "r12", "r13", "r14", "r15" },
		.other_registers = " ip flags cs ss orig_ax ",
	},
	{
		.name = "i386",
		.machine = EM_386,
		.returns_small_structs = true,
		.word = 4,
		.stack_pointer = 4,
		.argument_count = 3,
		.arguments = { 0, 2, 1 },
		.registers = { "ax", "cx", "dx", "bx", "sp", "bp", "si", "di" },
		.other_registers = " ip flags cs ss ds es fs gs orig_ax ",
	},
	{
		.name = "arm64",
		.machine = EM_AARCH64,
		.returns_small_structs = true,
		.word = 8,
		.stack_pointer = 31,
		.argument_count = 8,
		.arguments = { 0, 1, 2, 3, 4, 5, 6, 7 },
		.registers = { "x0",  "x1",  "x2",  "x3",  "x4",  "x5",	 "x6",	"x7",
			       "x8",  "x9",  "x10", "x11", "x12", "x13", "x14", "x15",
			       "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23",
			       "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp" },
		.other_registers = " lr pc pstate ",
	},
	{
		.name = "arm",
		.machine = EM_ARM,
		.returns_small_structs = true,
		.word = 4,
		.stack_pointer = 13,
		.registers = { R0_TO_R10, "fp", "ip", "sp", "lr" },
		.other_registers = " pc cpsr ORIG_r0 ",
	},
	{
		.name = "riscv64",
		.machine = EM_RISCV,
		.returns_small_structs = true,
		.word = 8,
		.stack_pointer = 2,
		.argument_count = 8,
		.arguments = { 10, 11, 12, 13, 14, 15, 16, 17 },
		.registers = { NULL, "ra", "sp", "gp", "tp",  "t0",  "t1", "t2", "s0", "s1", "a0",
			       "a1", "a2", "a3", "a4", "a5",  "a6",  "a7", "s2", "s3", "s4", "s5",
			       "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6" },
		.other_registers = " epc status badaddr cause orig_a0 ",
	},
	{
		.name = "s390x",
		.machine = EM_S390,
		.word = 8,
		.big_endian = true,
		.stack_pointer = 15,
		.argument_count = 5,
		.arguments = { 2, 3, 4, 5, 6 },
		.registers = { R0_TO_R15 },
		.other_registers = "",
	},
	{
		.name = "ppc64le",
		.machine = EM_PPC64,
		.returns_small_structs = true,
		.word = 8,
		.stack_pointer = 1,
		.red_zone = 288,
		.entry_slack = 16,
		.argument_count = 8,
		.arguments = { 3, 4, 5, 6, 7, 8, 9, 10 },
		.registers = { R0_TO_R15, "r16", "r17", "r18", "r19", "r20", "r21", "r22", "r23",
			       "r24", "r25", "r26", "r27", "r28", "r29", "r30", "r31" },
		.other_registers = " nip msr ctr link xer ccr softe trap dar dsisr ",
	},
};

const struct arch *arch_named(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(arches); i++)
		if (text_is(arches[i].name, name))
			return &arches[i];
	return NULL;
}

const struct arch *arch_of_elf(uint16_t machine, uint8_t word, bool big_endian)
{
	for (const struct arch *arch = arches; arch < arches + COUNT_OF(arches); arch++)
		if (arch->machine == machine && arch->word == word &&
		    arch->big_endian == big_endian)
			return arch;
	return NULL;
}

const char *arch_register(const struct arch *arch, uint64_t number)
{
	return number < COUNT_OF(arch->registers) ? arch->registers[number] : NULL;
}

bool arch_has_register(const struct arch *arch, const char *name)
{
	char word[16];

	for (size_t i = 0; i < COUNT_OF(arch->registers); i++)
		if (arch->registers[i] && text_is(arch->registers[i], name))
			return true;
	return snprintf(word, sizeof(word), " %s ", name) < (int)sizeof(word) &&
	       strstr(arch->other_registers, word);
}
