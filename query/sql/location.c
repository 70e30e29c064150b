#include "query/sql/location.h"

#include <inttypes.h>

#include "schema/base/text.h"
#include "schema/expression.h"

static const char *const names[256] = {
	[OP_ADDR] = "addr",
	[OP_DEREF] = "deref",
	[OP_CONSTU] = "constu",
	[OP_CONSTS] = "consts",
	[OP_DUP] = "dup",
	[OP_DROP] = "drop",
	[OP_OVER] = "over",
	[OP_PICK] = "pick",
	[OP_SWAP] = "swap",
	[OP_ROT] = "rot",
	[OP_ABS] = "abs",
	[OP_AND] = "and",
	[OP_DIV] = "div",
	[OP_MINUS] = "minus",
	[OP_MOD] = "mod",
	[OP_MUL] = "mul",
	[OP_NEG] = "neg",
	[OP_NOT] = "not",
	[OP_OR] = "or",
	[OP_PLUS] = "plus",
	[OP_PLUS_UCONST] = "plus_uconst",
	[OP_SHL] = "shl",
	[OP_SHR] = "shr",
	[OP_SHRA] = "shra",
	[OP_XOR] = "xor",
	[OP_BRA] = "bra",
	[OP_EQ] = "eq",
	[OP_GE] = "ge",
	[OP_GT] = "gt",
	[OP_LE] = "le",
	[OP_LT] = "lt",
	[OP_NE] = "ne",
	[OP_SKIP] = "skip",
	[OP_FBREG] = "fbreg",
	[OP_PIECE] = "piece",
	[OP_DEREF_SIZE] = "deref_size",
	[OP_NOP] = "nop",
	[OP_TLS_ADDRESS] = "tls_address",
	[OP_CALL_FRAME_CFA] = "call_frame_cfa",
	[OP_BIT_PIECE] = "bit_piece",
	[OP_IMPLICIT_VALUE] = "implicit_value",
	[OP_STACK_VALUE] = "stack_value",
	[OP_IMPLICIT_POINTER] = "implicit_pointer",
	[OP_ENTRY_VALUE] = "entry_value",
	[OP_CONST_TYPE] = "const_type",
	[OP_REGVAL_TYPE] = "regval_type",
	[OP_DEREF_TYPE] = "deref_type",
	[OP_CONVERT] = "convert",
	[OP_REINTERPRET] = "reinterpret",
	[OP_UNINIT] = "uninit",
	[OP_PARAMETER_REF] = "parameter_ref",
	[OP_LOST_ADDR] = "lost_addr",
	[OP_UNKNOWN] = "unknown",
};

static const char *op_text(const struct op *op, uint64_t base, struct arena *arena)
{
	unsigned operands = op_operands(op->code);
	const char *text = names[op->code] ? names[op->code] : "unknown";

	if (op->code == OP_ADDR)
		return arena_printf(arena, "addr %#" PRIx64, base + op->number);
	if (op->code == OP_REGX || op->code == OP_BREGX)
		text = arena_printf(arena, "%s%" PRIu64, op->code == OP_REGX ? "reg" : "breg",
				    op->number);
	else if (operands & OPERAND_NUMBER)
		text = arena_printf(arena, "%s %" PRIu64, text, op->number);
	if (operands & OPERAND_OFFSET)
		text = arena_printf(arena, "%s %" PRId64, text, op->offset);
	if (!(operands & OPERAND_DATA))
		return text;

	/* An entry value is nearly always of one register. */
	struct cursor in = cursor_over(op->data);
	struct op inner = op_decode(&in);

	return arena_printf(arena, "%s %s", text,
			    op->code == OP_ENTRY_VALUE && inner.code == OP_REGX && !in.left
				    ? op_text(&inner, base, arena)
				    : bytes_hex(arena, op->data));
}

const char *location_text(struct bytes expression, uint64_t base, struct arena *arena)
{
	string_vec texts = { 0 };

	for (struct cursor in = cursor_over(expression); in.left;) {
		struct op op = op_decode(&in);

		vec_push(arena, &texts, op_text(&op, base, arena));
	}
	return strings_join(arena, &texts, ", ", MAX_OPS);
}
