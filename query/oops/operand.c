#include "query/oops/operand.h"

#include <capstone.h>

#include "schema/base/text.h"

enum { NO_NUMBER = DUMPED_REGISTERS };

static bool value_of(const struct register_dump *registers, uint32_t number, uint64_t *value)
{
	*value = number < NO_NUMBER ? registers->values[number] : 0;
	return number < NO_NUMBER && registers->known & 1U << number;
}

static uint32_t x86_number(x86_reg reg)
{
	static const x86_reg first[] = { X86_REG_RAX, X86_REG_RDX, X86_REG_RCX, X86_REG_RBX,
					 X86_REG_RSI, X86_REG_RDI, X86_REG_RBP, X86_REG_RSP };

	for (uint32_t i = 0; i < COUNT_OF(first); i++)
		if (first[i] == reg)
			return i;
	return reg >= X86_REG_R8 && reg <= X86_REG_R15 ? 8U + reg - X86_REG_R8 : NO_NUMBER;
}

static bool x86_operand(const struct register_dump *registers, const cs_x86 *instruction,
			uint64_t address, struct memory_operand *operand)
{
	for (unsigned i = 0; i < instruction->op_count; i++) {
		const cs_x86_op *own = &instruction->operands[i];
		uint64_t base, index = 0;

		if (own->type != X86_OP_MEM || own->mem.segment == X86_REG_GS ||
		    own->mem.segment == X86_REG_FS ||
		    !value_of(registers, x86_number(own->mem.base), &base) ||
		    (own->mem.index && !value_of(registers, x86_number(own->mem.index), &index)) ||
		    base + index * (uint64_t)own->mem.scale + (uint64_t)own->mem.disp != address)
			continue;
		*operand = (struct memory_operand){ x86_number(own->mem.base), address, own->size,
						    own->access & CS_AC_WRITE };
		return true;
	}
	return false;
}

static uint32_t arm64_number(arm64_reg reg)
{
	return reg >= ARM64_REG_X0 && reg <= ARM64_REG_X28 ? (uint32_t)(reg - ARM64_REG_X0)
	       : reg == ARM64_REG_X29			   ? 29
	       : reg == ARM64_REG_SP			   ? 31
							   : NO_NUMBER;
}

/* The mnemonic's last letter gives a narrow size, and otherwise the register does. */
static uint32_t arm64_size(const cs_insn *instruction)
{
	const char *name = instruction->mnemonic;
	uint32_t size = ends_with(name, "b")	      ? 1
			: ends_with(name, "h")	      ? 2
			: ends_with(name, "sw")	      ? 4
			: *instruction->op_str == 'w' ? 4
						      : 8;

	return text_is(name + 2, "p") ? 2 * size : size;
}

static bool arm64_operand(const struct register_dump *registers, const cs_insn *instruction,
			  uint64_t address, struct memory_operand *operand)
{
	const cs_arm64 *detail = &instruction->detail->arm64;

	for (unsigned i = 0; i < detail->op_count; i++) {
		const cs_arm64_op *own = &detail->operands[i];
		uint64_t base;

		if (own->type != ARM64_OP_MEM || own->mem.index ||
		    !value_of(registers, arm64_number(own->mem.base), &base) ||
		    base + (uint64_t)(int64_t)own->mem.disp != address)
			continue;
		*operand = (struct memory_operand){ arm64_number(own->mem.base), address,
						    arm64_size(instruction),
						    starts_with(instruction->mnemonic, "st") };
		return true;
	}
	return false;
}

bool operand_at(const struct register_dump *registers, struct bytes code, uint64_t address,
		struct memory_operand *operand)
{
	bool is_x86 = text_is(registers->arch, "x86_64");
	cs_insn *instruction;
	csh decoder;

	if (cs_open(is_x86 ? CS_ARCH_X86 : CS_ARCH_ARM64, is_x86 ? CS_MODE_64 : CS_MODE_ARM,
		    &decoder) != CS_ERR_OK)
		return false;
	cs_option(decoder, CS_OPT_DETAIL, CS_OPT_ON);

	size_t count = cs_disasm(decoder, code.at, code.size, 0, 1, &instruction);
	bool found = count &&
		     (is_x86 ? x86_operand(registers, &instruction->detail->x86, address, operand)
			     : arm64_operand(registers, instruction, address, operand));

	if (count)
		cs_free(instruction, count);
	cs_close(&decoder);
	return found;
}
