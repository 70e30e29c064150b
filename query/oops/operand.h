/* The memory operand of one instruction. Only this file uses Capstone. */
#ifndef QUERY_OOPS_OPERAND_H
#define QUERY_OOPS_OPERAND_H

#include "query/oops/scan.h"

struct memory_operand {
	uint32_t base; /* the register, by DWARF's number */
	uint64_t address;
	uint32_t size;
	bool writes; /* false if that is not known */
};

/* False unless the instruction has an operand at that address, by these registers. */
bool operand_at(const struct register_dump *registers, struct bytes code, uint64_t address,
		struct memory_operand *operand);

#endif
