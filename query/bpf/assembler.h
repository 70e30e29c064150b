/*
 * Writing BPF instructions. The verifier refuses code that nothing leads to, so what follows an
 * unconditional jump is left out until a label that some jump names.
 */
#ifndef QUERY_BPF_ASSEMBLER_H
#define QUERY_BPF_ASSEMBLER_H

#include <linux/bpf.h>

#include "schema/base/arena.h"

/* A helper takes R1 to R5, clobbers them, and gives R0. */
enum reg {
	R0,
	R1,
	R2,
	R3,
	R4,
	R5,
	REG_CONTEXT, /* the kernel's registers at the probe */
	REG_SCRATCH, /* struct bpf_scratch */
	REG_SHARED,  /* struct bpf_shared */
	REG_KEPT,    /* outlasts the calls of helpers, for whoever needs that */
	REG_FRAME = 10,
};

/* An instruction names a map by one of these, until the loader puts its file there. */
enum map {
	MAP_SCRATCH,
	MAP_SHARED,
	MAP_RING,
	MAP_ENTRIES,
	MAP_CGROUP,
	MAP_PROGRAMS,
	MAP_LINKED, /* the programs of links */
	MAP_SPANS,
	MAP_STACKS,
	MAP_TALLIES,
	MAP_THREADS,
	MAP_GUARD,
	MAPS
};

struct label {
	uint32_t number;
};

struct target {
	uint32_t at;
	bool named; /* by a jump */
};

struct jump {
	uint32_t at;
	struct label to;
};

/* Set `arena` and leave the rest zero. To take back the latest code, restore an earlier copy. */
struct assembler {
	struct arena *arena;
	VEC(struct bpf_insn) code;
	VEC(struct target) targets; /* of each label */
	VEC(struct jump) jumps;
	bool unreachable;
};

struct label asm_label(struct assembler *out);
void asm_place(struct assembler *out, struct label label);

void asm_move(struct assembler *out, enum reg to, enum reg from);
void asm_constant(struct assembler *out, enum reg to, uint64_t number);

/* to = base + offset */
void asm_address(struct assembler *out, enum reg to, enum reg base, size_t offset);

/* `operation` is BPF_ADD or the like, on all 64 bits. */
void asm_operate(struct assembler *out, uint8_t operation, enum reg to, enum reg with);
void asm_operate_with(struct assembler *out, uint8_t operation, enum reg to, int32_t number);
void asm_add(struct assembler *out, enum reg to, int64_t number, enum reg spare);

/* Keeps the low bits, and extends them to 64. */
void asm_extend(struct assembler *out, enum reg reg, unsigned bits, bool is_signed);
void asm_swap(struct assembler *out, enum reg reg, unsigned bits);

/* These move 1, 2, 4 or 8 bytes, at an offset below 32 kB. */
void asm_load(struct assembler *out, unsigned size, enum reg to, enum reg base, long offset);
void asm_store(struct assembler *out, unsigned size, enum reg base, long offset, enum reg from);
void asm_store_constant(struct assembler *out, unsigned size, enum reg base, long offset,
			int32_t number);

/* Adds 1 to a counter of 8 bytes, atomically. It clobbers R1. */
void asm_count(struct assembler *out, enum reg base, long offset);

/* Adds what a register holds to such a counter, atomically. */
void asm_add_atomically(struct assembler *out, enum reg base, long offset, enum reg number);

/* `condition` is BPF_JEQ or the like. */
void asm_jump(struct assembler *out, struct label to);
void asm_jump_if(struct assembler *out, enum reg reg, uint8_t condition, int32_t number,
		 struct label to);
void asm_jump_if_register(struct assembler *out, enum reg reg, uint8_t condition, enum reg other,
			  struct label to);

void asm_call(struct assembler *out, enum bpf_func_id helper);
void asm_map(struct assembler *out, enum reg to, enum map map);

/* The address of the one value of an array. */
void asm_map_value(struct assembler *out, enum reg to, enum map map);

/* Ends the program, and points its jumps at their labels. */
void asm_finish_with(struct assembler *out, int32_t result);

static inline void asm_finish(struct assembler *out)
{
	asm_finish_with(out, 0);
}

#endif
