/*
 * Capstone 6 renamed all that is arm64's, and changed what the operands of some instructions hold.
 * So those are read from the instruction's text, which is the same in every version.
 */
#include "query/oops/operand.h"

#include <capstone.h>

#include "schema/base/text.h"

#if CS_API_MAJOR >= 6
#define CAPSTONE_ARM64 CS_ARCH_AARCH64
#else
#define CAPSTONE_ARM64 CS_ARCH_ARM64
#endif

enum { NO_NUMBER = DUMPED_REGISTERS };

static uint32_t x86_number(x86_reg reg)
{
	static const x86_reg numbered[] = { X86_REG_RAX, X86_REG_RDX, X86_REG_RCX, X86_REG_RBX,
					    X86_REG_RSI, X86_REG_RDI, X86_REG_RBP, X86_REG_RSP,
					    X86_REG_R8,	 X86_REG_R9,  X86_REG_R10, X86_REG_R11,
					    X86_REG_R12, X86_REG_R13, X86_REG_R14, X86_REG_R15 };

	for (uint32_t i = 0; i < COUNT_OF(numbered); i++)
		if (numbered[i] == reg)
			return i;
	return NO_NUMBER;
}

static bool x86_operand(const struct register_dump *registers, const cs_x86 *instruction,
			uint64_t address, struct memory_operand *operand)
{
	for (unsigned i = 0; i < instruction->op_count; i++) {
		const cs_x86_op *own = &instruction->operands[i];
		uint64_t base, index = 0;

		if (own->type != X86_OP_MEM || own->mem.segment == X86_REG_GS ||
		    own->mem.segment == X86_REG_FS ||
		    !register_read(registers, x86_number(own->mem.base), &base) ||
		    (own->mem.index &&
		     !register_read(registers, x86_number(own->mem.index), &index)) ||
		    base + index * (uint64_t)own->mem.scale + (uint64_t)own->mem.disp != address)
			continue;
		*operand = (struct memory_operand){ x86_number(own->mem.base), address, own->size,
						    own->access & CS_AC_WRITE };
		return true;
	}
	return false;
}

/* Reads x0 to x30, or sp. */
static uint32_t arm64_number(const char *name)
{
	enum { STACK = 31 };

	if (starts_with(name, "sp"))
		return STACK;
	if (*name != 'x' || !isdigit((unsigned char)name[1]))
		return NO_NUMBER;
	return (uint32_t)strtoul(name + 1, NULL, 10);
}

/* The mnemonic's end gives a narrow size. Otherwise the last register before the bracket does. */
static uint32_t arm64_element_size(const cs_insn *instruction, const char *bracket)
{
	static const char letters[] = "bhswdxq";
	static const uint8_t sizes[] = { 1, 2, 4, 4, 8, 8, 16 };
	const char *mnemonic = instruction->mnemonic, *name = instruction->op_str;

	if (ends_with(mnemonic, "b"))
		return 1;
	if (ends_with(mnemonic, "h"))
		return 2;
	if (ends_with(mnemonic, "sw"))
		return 4;
	for (const char *comma; (comma = strstr(name, ", ")) && comma + 2 < bracket;)
		name = comma + 2;

	const char *letter = strchr(letters, *name);

	return letter ? sizes[letter - letters] : 0;
}

static bool arm64_moves_pair(const char *mnemonic)
{
	static const char *const pairs[] = { "ldp",  "stp",   "ldnp",  "stnp", "ldxp",
					     "stxp", "ldaxp", "stlxp", "casp" };

	for (size_t i = 0; i < COUNT_OF(pairs); i++)
		if (starts_with(mnemonic, pairs[i]))
			return true;
	return false;
}

/* Takes [BASE] and [BASE, #OFFSET]. An offset after the bracket is added after the access. */
static bool arm64_operand(const struct register_dump *registers, const cs_insn *instruction,
			  uint64_t address, struct memory_operand *operand)
{
	const char *bracket = strrchr(instruction->op_str, '[');

	if (!bracket)
		return false;

	const char *after = bracket + 1 + strspn(bracket + 1, IDENTIFIER_CHARACTERS);
	uint32_t number = arm64_number(bracket + 1),
		 size = arm64_element_size(instruction, bracket);
	uint64_t base, offset = 0;

	if (starts_with(after, ", #"))
		offset = (uint64_t)strtoll(after + strlen(", #"), NULL, 0);
	else if (*after != ']')
		return false;
	if (!size || !register_read(registers, number, &base) || base + offset != address)
		return false;
	if (arm64_moves_pair(instruction->mnemonic))
		size *= 2;
	*operand = (struct memory_operand){ number, address, size,
					    starts_with(instruction->mnemonic, "st") };
	return true;
}

bool operand_at(const struct register_dump *registers, struct bytes code, uint64_t address,
		struct memory_operand *operand)
{
	bool is_x86 = text_is(registers->arch, "x86_64");
	cs_insn *instruction;
	csh decoder;

	if (cs_open(is_x86 ? CS_ARCH_X86 : CAPSTONE_ARM64,
		    is_x86 ? CS_MODE_64 : CS_MODE_LITTLE_ENDIAN, &decoder) != CS_ERR_OK)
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
