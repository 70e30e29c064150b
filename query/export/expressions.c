/*
 * Turns the index's expressions back into DWARF's.
 *
 * A few operations cannot come back: those that the indexer did not know, and those that refer to a
 * DIE which the export lacks. The piece that has one is left empty, which says that it has no
 * value.
 */
#include "query/export/unit.h"
#include "schema/expression.h"

struct translated_op {
	struct op op;
	bool is_dropped;
	uint32_t offset; /* in the output */
};

typedef VEC(struct translated_op) op_vec;

static bool is_piece(uint8_t code)
{
	return code == OP_PIECE || code == OP_BIT_PIECE;
}

static bool knows_value_type(const struct unit_writer *writer, const struct op *op)
{
	return !op_value_type(op) || u64s_have(&writer->unit->value_types, op_value_type(op));
}

static bool is_plain_op(const struct unit_writer *writer, const struct op *op)
{
	return op->code != OP_UNKNOWN && op->code != OP_LOST_ADDR && op->code != OP_PARAMETER_REF &&
	       op->code != OP_ENTRY_VALUE && op->code != OP_IMPLICIT_POINTER &&
	       knows_value_type(writer, op);
}

static bool is_exportable(const struct unit_writer *writer, const struct op *op)
{
	if (op->code == OP_IMPLICIT_POINTER)
		return writer->body && op->number && op->number <= writer->body->bindings.count;
	if (op->code != OP_ENTRY_VALUE)
		return is_plain_op(writer, op);

	struct cursor in = cursor_over(op->data);

	while (in.left) {
		struct op inner = op_decode(&in);

		if (!is_plain_op(writer, &inner))
			return false;
	}
	return !in.bad;
}

bool expression_is_exportable(const struct unit_writer *writer, struct bytes expression)
{
	bool has_ops = false, is_sound = true, has_sound_piece = false;
	struct cursor in = cursor_over(expression);

	while (in.left) {
		struct op op = op_decode(&in);

		if (is_piece(op.code)) {
			has_sound_piece |= has_ops && is_sound;
			has_ops = false;
			is_sound = true;
		} else {
			has_ops = true;
			is_sound &= is_exportable(writer, &op);
		}
	}
	return !in.bad && (has_sound_piece || (has_ops && is_sound));
}

static op_vec decode_ops(struct unit_writer *writer, struct bytes expression)
{
	op_vec ops = { 0 };
	uint32_t piece_start = 0;
	bool is_dropping = false;

	for (struct cursor in = cursor_over(expression); in.left;) {
		struct op op = op_decode(&in);

		if (is_piece(op.code)) {
			piece_start = ops.count + 1;
			is_dropping = false;
		} else if (!is_dropping && !is_exportable(writer, &op)) {
			is_dropping = true;
			for (uint32_t i = piece_start; i < ops.count; i++)
				ops.at[i].is_dropped = true;
		}
		vec_push(writer->scratch, &ops, (struct translated_op){ op, is_dropping, 0 });
	}
	return ops;
}

static void put_value_type(const struct unit_writer *writer, struct buffer *out,
			   const struct op *op)
{
	uint64_t type = op_value_type(op);

	put_uint(out, type ? writer->value_types[u64s_rank(&writer->unit->value_types, type)] : 0);
}

/* Literals and registers below 32 have operations of their own. */
static void put_numbered(struct buffer *out, const struct op *op, uint8_t first_short)
{
	if (op->number < 32) {
		put_byte(out, (uint8_t)(first_short + op->number));
		return;
	}
	put_byte(out, op->code);
	put_uint(out, op->number);
}

static void put_operands(struct unit_writer *writer, struct chunk *to, const struct op *op)
{
	struct buffer *out = &to->bytes;

	switch (op->code) {
	case OP_ADDR:
		put_address(writer->output, to, op->number, NULL);
		break;
	case OP_PICK:
	case OP_DEREF_SIZE:
	case OP_DEREF_TYPE:
		put_byte(out, (uint8_t)op->number);
		break;
	case OP_PLUS_UCONST:
	case OP_PIECE:
	case OP_REGVAL_TYPE:
		put_uint(out, op->number);
		break;
	case OP_CONSTS:
	case OP_FBREG:
		put_sleb(out, op->offset);
		break;
	case OP_BRA:
	case OP_SKIP:
		put_fixed(writer->output, out, 0, 2);
		break;
	case OP_BIT_PIECE:
		put_uint(out, op->number);
		put_uint(out, (uint64_t)op->offset);
		break;
	case OP_IMPLICIT_VALUE:
		put_bytes(out, op->data);
		break;
	case OP_IMPLICIT_POINTER:
		put_reference(writer->output, to, writer->first_binding + (uint32_t)op->number - 1,
			      0);
		put_sleb(out, op->offset);
		break;
	case OP_ENTRY_VALUE:
		put_expression(writer, to, op->data);
		break;
	case OP_CONST_TYPE:
		put_value_type(writer, out, op);
		put_byte(out, (uint8_t)op->data.size);
		put_raw(out, op->data.at, (uint8_t)op->data.size);
		break;
	case OP_CONVERT:
	case OP_REINTERPRET:
		put_value_type(writer, out, op);
		break;
	default:
		break;
	}
	if (op->code == OP_REGVAL_TYPE || op->code == OP_DEREF_TYPE)
		put_value_type(writer, out, op);
}

static void put_op(struct unit_writer *writer, struct chunk *to, const struct op *op)
{
	if (op->code == OP_CONSTU) {
		put_numbered(&to->bytes, op, OP_LIT0);
	} else if (op->code == OP_REGX) {
		put_numbered(&to->bytes, op, OP_REG0);
	} else if (op->code == OP_BREGX) {
		put_numbered(&to->bytes, op, OP_BREG0);
		put_sleb(&to->bytes, op->offset);
	} else {
		put_byte(&to->bytes, op->code);
		put_operands(writer, to, op);
	}
}

/* A branch counts from its own end. */
static void aim_branches(struct unit_writer *writer, struct chunk *to, const op_vec *ops)
{
	vec_each (each, ops) {
		if (each->is_dropped || (each->op.code != OP_BRA && each->op.code != OP_SKIP))
			continue;

		uint32_t target = each->op.number < ops->count ? ops->at[each->op.number].offset
							       : chunk_size(to);

		set_fixed(writer->output, &to->bytes, each->offset + 1, target - (each->offset + 3),
			  2);
	}
}

void put_expression(struct unit_writer *writer, struct chunk *to, struct bytes expression)
{
	/* Most are one register. */
	if (expression.size == 1 && expression.at[0] >= OP_REG0 && expression.at[0] < OP_BREG0) {
		put_bytes(&to->bytes, expression);
		return;
	}

	void *scratch_mark = arena_mark(writer->scratch);
	uint32_t mark = uint_reserve(to);
	op_vec ops = decode_ops(writer, expression);

	vec_each (each, &ops) {
		each->offset = chunk_size(to);
		if (!each->is_dropped)
			put_op(writer, to, &each->op);
	}
	aim_branches(writer, to, &ops);
	uint_fill(to, mark, chunk_size(to) - mark - 1);
	arena_rewind(writer->scratch, scratch_mark);
}
