#include "query/bpf/assembler.h"

static void emit(struct assembler *out, int code, enum reg to, unsigned from, long offset,
		 int32_t number)
{
	if (!out->unreachable)
		vec_push(out->arena, &out->code,
			 (struct bpf_insn){ .code = (uint8_t)code,
					    .dst_reg = to & 15,
					    .src_reg = from & 15,
					    .off = (int16_t)offset,
					    .imm = number });
}

struct label asm_label(struct assembler *out)
{
	vec_push(out->arena, &out->targets, (struct target){ 0 });
	return (struct label){ out->targets.count - 1 };
}

void asm_place(struct assembler *out, struct label label)
{
	out->targets.at[label.number].at = out->code.count;
	out->unreachable &= !out->targets.at[label.number].named;
}

void asm_operate(struct assembler *out, uint8_t operation, enum reg to, enum reg with)
{
	emit(out, BPF_ALU64 | operation | BPF_X, to, with, 0, 0);
}

void asm_operate_with(struct assembler *out, uint8_t operation, enum reg to, int32_t number)
{
	emit(out, BPF_ALU64 | operation, to, 0, 0, number);
}

void asm_move(struct assembler *out, enum reg to, enum reg from)
{
	asm_operate(out, BPF_MOV, to, from);
}

/* The one instruction that takes two slots. `kind` says what its number stands for. */
static void emit_wide(struct assembler *out, enum reg to, unsigned kind, uint64_t number)
{
	emit(out, BPF_LD | BPF_DW, to, kind, 0, (int32_t)number);
	emit(out, 0, 0, 0, 0, (int32_t)(number >> 32));
}

static bool is_small(int64_t number)
{
	return number >= INT32_MIN && number <= INT32_MAX;
}

void asm_constant(struct assembler *out, enum reg to, uint64_t number)
{
	if (is_small((int64_t)number))
		asm_operate_with(out, BPF_MOV, to, (int32_t)number);
	else
		emit_wide(out, to, 0, number);
}

void asm_add(struct assembler *out, enum reg to, int64_t number, enum reg spare)
{
	if (!is_small(number)) {
		asm_constant(out, spare, (uint64_t)number);
		asm_operate(out, BPF_ADD, to, spare);
	} else if (number) {
		asm_operate_with(out, BPF_ADD, to, (int32_t)number);
	}
}

void asm_address(struct assembler *out, enum reg to, enum reg base, size_t offset)
{
	asm_move(out, to, base);
	asm_add(out, to, (int32_t)offset, to);
}

void asm_extend(struct assembler *out, enum reg reg, unsigned bits, bool is_signed)
{
	if (bits == 32 && !is_signed) {
		emit(out, BPF_ALU | BPF_MOV | BPF_X, reg, reg, 0, 0);
	} else if (bits < 64) {
		asm_operate_with(out, BPF_LSH, reg, (int32_t)(64 - bits));
		asm_operate_with(out, is_signed ? BPF_ARSH : BPF_RSH, reg, (int32_t)(64 - bits));
	}
}

/* The engine's architectures are little-endian. */
void asm_swap(struct assembler *out, enum reg reg, unsigned bits)
{
	if (bits > 8)
		emit(out, BPF_ALU | BPF_END | BPF_TO_BE, reg, 0, 0, (int32_t)bits);
}

static int size_code(unsigned size)
{
	static const int codes[] = { [1] = BPF_B, [2] = BPF_H, [4] = BPF_W, [8] = BPF_DW };

	return codes[size];
}

void asm_load(struct assembler *out, unsigned size, enum reg to, enum reg base, long offset)
{
	emit(out, BPF_LDX | BPF_MEM | size_code(size), to, base, offset, 0);
}

void asm_store(struct assembler *out, unsigned size, enum reg base, long offset, enum reg from)
{
	emit(out, BPF_STX | BPF_MEM | size_code(size), base, from, offset, 0);
}

void asm_store_constant(struct assembler *out, unsigned size, enum reg base, long offset,
			int32_t number)
{
	emit(out, BPF_ST | BPF_MEM | size_code(size), base, 0, offset, number);
}

void asm_add_atomically(struct assembler *out, enum reg base, long offset, enum reg number)
{
	emit(out, BPF_STX | BPF_XADD | BPF_DW, base, number, offset, 0);
}

void asm_count(struct assembler *out, enum reg base, long offset)
{
	asm_constant(out, R1, 1);
	asm_add_atomically(out, base, offset, R1);
}

static void emit_jump(struct assembler *out, int code, enum reg reg, enum reg other, int32_t number,
		      struct label to)
{
	if (out->unreachable)
		return;
	out->targets.at[to.number].named = true;
	vec_push(out->arena, &out->jumps, (struct jump){ out->code.count, to });
	emit(out, BPF_JMP | code, reg, other, 0, number);
}

void asm_jump(struct assembler *out, struct label to)
{
	emit_jump(out, BPF_JA, R0, R0, 0, to);
	out->unreachable = true;
}

void asm_jump_if(struct assembler *out, enum reg reg, uint8_t condition, int32_t number,
		 struct label to)
{
	emit_jump(out, condition, reg, R0, number, to);
}

void asm_jump_if_register(struct assembler *out, enum reg reg, uint8_t condition, enum reg other,
			  struct label to)
{
	emit_jump(out, condition | BPF_X, reg, other, 0, to);
}

void asm_call(struct assembler *out, enum bpf_func_id helper)
{
	emit(out, BPF_JMP | BPF_CALL, R0, 0, 0, (int32_t)helper);
}

void asm_map(struct assembler *out, enum reg to, enum map map)
{
	emit_wide(out, to, BPF_PSEUDO_MAP_FD, map);
}

void asm_map_value(struct assembler *out, enum reg to, enum map map)
{
	emit_wide(out, to, BPF_PSEUDO_MAP_VALUE, map);
}

void asm_finish_with(struct assembler *out, int32_t result)
{
	asm_constant(out, R0, (uint64_t)result);
	emit(out, BPF_JMP | BPF_EXIT, R0, 0, 0, 0);
	vec_each (jump, &out->jumps)
		out->code.at[jump->at].off =
			(int16_t)(out->targets.at[jump->to.number].at - jump->at - 1);
}
