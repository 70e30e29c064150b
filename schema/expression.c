#include "schema/expression.h"

enum { SHORT_FORMS = 32 };

unsigned op_operands(uint8_t code)
{
	switch (code) {
	case OP_ADDR:
	case OP_CONSTU:
	case OP_PICK:
	case OP_PLUS_UCONST:
	case OP_BRA:
	case OP_SKIP:
	case OP_REGX:
	case OP_PIECE:
	case OP_DEREF_SIZE:
	case OP_CONVERT:
	case OP_REINTERPRET:
	case OP_UNKNOWN:
		return OPERAND_NUMBER;
	case OP_CONSTS:
	case OP_FBREG:
		return OPERAND_OFFSET;
	case OP_BREGX:
	case OP_BIT_PIECE:
	case OP_IMPLICIT_POINTER:
	case OP_REGVAL_TYPE:
	case OP_DEREF_TYPE:
		return OPERAND_NUMBER | OPERAND_OFFSET;
	case OP_IMPLICIT_VALUE:
	case OP_ENTRY_VALUE:
		return OPERAND_DATA;
	case OP_CONST_TYPE:
		return OPERAND_NUMBER | OPERAND_DATA;
	case OP_DEREF:
	case OP_NOP:
	case OP_TLS_ADDRESS:
	case OP_CALL_FRAME_CFA:
	case OP_STACK_VALUE:
	case OP_UNINIT:
	case OP_PARAMETER_REF:
	case OP_LOST_ADDR:
		return OPERAND_NONE;
	default:
		if (code >= OP_BREG0 && code < OP_BREG0 + SHORT_FORMS)
			return OPERAND_OFFSET;
		if ((code >= OP_DUP && code <= OP_ROT) || (code >= OP_ABS && code < OP_BREG0))
			return OPERAND_NONE;
		return 0;
	}
}

static const struct {
	uint8_t first, general;
} short_forms[] = {
	{ OP_LIT0, OP_CONSTU },
	{ OP_REG0, OP_REGX },
	{ OP_BREG0, OP_BREGX },
};

void op_widen(struct op *op)
{
	if (op->code < OP_LIT0 || op->code >= OP_BREG0 + SHORT_FORMS)
		return;
	op->number = (unsigned)(op->code - OP_LIT0) % SHORT_FORMS;
	op->code = short_forms[(op->code - OP_LIT0) / SHORT_FORMS].general;
}

uint64_t op_value_type(const struct op *op)
{
	switch (op->code) {
	case OP_CONST_TYPE:
	case OP_CONVERT:
	case OP_REINTERPRET:
		return op->number;
	case OP_REGVAL_TYPE:
	case OP_DEREF_TYPE:
		return (uint64_t)op->offset;
	default:
		return 0;
	}
}

void op_encode(struct buffer *out, const struct op *op)
{
	uint8_t code = op->code;

	for (size_t i = 0; i < COUNT_OF(short_forms); i++)
		if (op->code == short_forms[i].general && op->number < SHORT_FORMS)
			code = (uint8_t)(short_forms[i].first + op->number);

	unsigned operands = op_operands(code);

	put_byte(out, code);
	if (operands & OPERAND_NUMBER)
		put_uint(out, op->number);
	if (operands & OPERAND_OFFSET)
		put_int(out, op->offset);
	if (operands & OPERAND_DATA)
		put_bytes(out, op->data);
}

struct op op_decode(struct cursor *in)
{
	struct op op = { .code = get_byte(in) };
	unsigned operands = op_operands(op.code);

	if (!operands)
		cursor_spoil(in);
	if (operands & OPERAND_NUMBER)
		op.number = get_uint(in);
	if (operands & OPERAND_OFFSET)
		op.offset = get_int(in);
	if (operands & OPERAND_DATA)
		op.data = get_bytes(in);
	op_widen(&op);
	return op;
}
