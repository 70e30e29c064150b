/* Just enough of an instruction set to tell where control can go next. */
#ifndef INDEXER_CODE_INSTRUCTIONS_H
#define INDEXER_CODE_INSTRUCTIONS_H

#include "indexer/image.h"

enum flow {
	FLOW_ON,       /* to the next instruction; a call too */
	FLOW_FILLER,   /* the same, and does nothing, so it may be padding */
	FLOW_BRANCH,   /* on, or to the target */
	FLOW_JUMP,     /* to the target */
	FLOW_INDIRECT, /* to somewhere */
	FLOW_STOP,
};

enum calls { CALLS_NOTHING, CALLS_TARGET, CALLS_INDIRECTLY };

struct instruction {
	uint32_t length; /* 0 if the bytes are not understood */
	enum flow flow;
	int64_t distance; /* of the target, from the instruction's start */
	enum calls calls;
	bool traps; /* as BUG() and WARN() do; told only for x86 and arm64 */
};

/* A jump's relocation may allow, in its addend, for where in the instruction it is. */
enum addend { ADDEND_PLAIN, ADDEND_FROM_START, ADDEND_FROM_END };

struct instruction_set {
	uint16_t machine;
	struct instruction (*decode)(struct bytes code, const struct arch *arch);
	enum addend addend;

	/*
	 * Whether an indirect jump is a switch's and so no tail call, given the instruction before.
	 * NULL for a set whose calls `decode` does not tell.
	 */
	bool (*is_switch)(struct bytes before, struct bytes jump);
};

/* NULL for 32-bit Arm, whose code mixes two encodings with data. */
const struct instruction_set *instruction_set_of(const struct arch *arch);

/* Where a jump or call leads. If to another object: NO_ADDRESS, and the symbol in `*import`. */
uint64_t instruction_target(const struct instruction_set *set, const struct image *image,
			    uint64_t address, struct instruction instruction, const char **import);

/*
 * Whether arm64's kprobes can step or simulate an instruction. Call it for each of
 * a function's in turn; `guarded` starts as zero.
 */
bool arm64_is_steppable(uint32_t word, unsigned *guarded);

#endif
