#include "query/bpf/arithmetic.h"

static void negate_if_negative(struct assembler *out, enum reg reg, enum reg sign)
{
	struct label done = asm_label(out);

	asm_jump_if(out, sign, BPF_JSGE, 0, done);
	asm_operate_with(out, BPF_NEG, reg, 0);
	asm_place(out, done);
}

/* BPF has no signed division before Linux 6.6, so it divides the magnitudes. */
static void divide(struct compiler *compiler, uint8_t operation, unsigned bits, bool is_signed)
{
	struct assembler *out = compiler->out;

	asm_extend(out, R0, bits, is_signed);
	asm_extend(out, R2, bits, is_signed);
	asm_jump_if(out, R2, BPF_JEQ, 0, compiler->unknown);
	if (is_signed) {
		asm_move(out, R3, R0);
		if (operation == BPF_DIV)
			asm_operate(out, BPF_XOR, R3, R2);
		negate_if_negative(out, R0, R0);
		negate_if_negative(out, R2, R2);
	}
	asm_operate(out, operation, R0, R2);
	if (is_signed)
		negate_if_negative(out, R0, R3);
}

/* A shift by the width or more leaves nothing but the sign. */
static void shift(struct assembler *out, uint8_t operation, unsigned bits)
{
	struct label in_range = asm_label(out);

	asm_extend(out, R0, bits, operation == BPF_ARSH);
	asm_extend(out, R2, bits, false);
	asm_jump_if(out, R2, BPF_JLT, (int32_t)bits, in_range);
	asm_constant(out, R2, bits - 1);
	if (operation != BPF_ARSH)
		asm_constant(out, R0, 0);
	asm_place(out, in_range);
	asm_operate(out, operation, R0, R2);
}

static void compare(struct assembler *out, uint8_t code, unsigned bits, bool is_signed)
{
	static const uint8_t conditions[][2] = {
		[OP_EQ] = { BPF_JEQ, BPF_JEQ },	 [OP_NE] = { BPF_JNE, BPF_JNE },
		[OP_LT] = { BPF_JLT, BPF_JSLT }, [OP_LE] = { BPF_JLE, BPF_JSLE },
		[OP_GT] = { BPF_JGT, BPF_JSGT }, [OP_GE] = { BPF_JGE, BPF_JSGE },
	};
	struct label done = asm_label(out);

	asm_extend(out, R0, bits, is_signed);
	asm_extend(out, R2, bits, is_signed);
	asm_move(out, R1, R0);
	asm_constant(out, R0, 1);
	asm_jump_if_register(out, R1, conditions[code][is_signed], R2, done);
	asm_constant(out, R0, 0);
	asm_place(out, done);
}

void compile_operation(struct compiler *compiler, uint8_t code, struct number_type type)
{
	static const uint8_t operations[] = {
		[OP_AND] = BPF_AND,  [OP_OR] = BPF_OR,	   [OP_XOR] = BPF_XOR,
		[OP_PLUS] = BPF_ADD, [OP_MINUS] = BPF_SUB, [OP_MUL] = BPF_MUL,
		[OP_SHL] = BPF_LSH,  [OP_SHR] = BPF_RSH,   [OP_SHRA] = BPF_ARSH,
	};
	struct assembler *out = compiler->out;
	bool has_sign = type.sign != SIGN_UNSIGNED;

	switch (code) {
	case OP_SWAP:
		asm_swap(out, R0, type.bits);
		break;
	case OP_ABS:
		asm_extend(out, R0, type.bits, has_sign);
		if (has_sign)
			negate_if_negative(out, R0, R0);
		break;
	case OP_NEG:
		asm_operate_with(out, BPF_NEG, R0, 0);
		break;
	case OP_NOT:
		asm_operate_with(out, BPF_XOR, R0, -1);
		break;
	case OP_DIV:
		divide(compiler, BPF_DIV, type.bits, has_sign);
		break;
	case OP_MOD:
		divide(compiler, BPF_MOD, type.bits, type.sign == SIGN_SIGNED);
		break;
	case OP_SHL:
	case OP_SHR:
	case OP_SHRA:
		shift(out, operations[code], type.bits);
		break;
	case OP_AND:
	case OP_OR:
	case OP_XOR:
	case OP_PLUS:
	case OP_MINUS:
	case OP_MUL:
		asm_operate(out, operations[code], R0, R2);
		break;
	default:
		if (opcode_compares(code))
			compare(out, code, type.bits, has_sign);
		else
			asm_jump(out, compiler->unknown);
	}
}
