/* Just enough of an instruction set to tell where control can go next. */
#ifndef INDEXER_CODE_INSTRUCTIONS_H
#define INDEXER_CODE_INSTRUCTIONS_H

#include "schema/arch.h"
#include "schema/base/bytes.h"

enum flow {
	FLOW_ON,       /* to the next instruction; a call too */
	FLOW_FILLER,   /* the same, and does nothing, so it may be padding */
	FLOW_BRANCH,   /* on, or to the target */
	FLOW_JUMP,     /* to the target */
	FLOW_INDIRECT, /* to somewhere */
	FLOW_STOP,
};

struct instruction {
	uint32_t length; /* 0 if the bytes are not understood */
	enum flow flow;
	int64_t distance; /* of the target, from the instruction's start */
};

struct instruction_set {
	struct instruction (*decode)(struct bytes code, const struct arch *arch);
	bool counts_from_end; /* a relocation's addend allows for the bytes up to the end */
};

/* NULL for an architecture whose code is not decoded. */
const struct instruction_set *instruction_set_of(const struct arch *arch);

#endif
