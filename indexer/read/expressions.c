/* Rewrites DWARF expressions in the index's self-contained form. */
#include "indexer/read/reader.h"
#include "schema/expression.h"

struct rewriter {
	struct reader *reader;
	struct context *context;
	bindings_by_die *bindings;
	struct bytes dwarf;
	struct cursor in;
};

static uint64_t get_word(struct rewriter *rewriter, unsigned size)
{
	return get_fixed(&rewriter->in, size, rewriter->reader->image->arch->big_endian);
}

static struct op address_op(const struct rewriter *rewriter, uint64_t linked)
{
	uint64_t address = image_address(rewriter->reader->image, linked);

	return address == NO_ADDRESS ? (struct op){ .code = OP_LOST_ADDR }
				     : (struct op){ .code = OP_ADDR, .number = address };
}

/* The operand is the offset of a base type within the unit. */
static uint64_t get_value_type(struct rewriter *rewriter)
{
	Dwarf_Die *unit = &rewriter->context->die;
	uint64_t offset = get_uint(&rewriter->in);
	Dwarf_Word encoding = 0;
	Dwarf_Attribute found;
	Dwarf_Die type;

	if (!offset)
		return 0;
	offset += dwarf_dieoffset(unit) - dwarf_cuoffset(unit);
	if (!dwarf_offdie(dwarf_cu_getdwarf(unit->cu), offset, &type) || dwarf_bytesize(&type) <= 0)
		return cursor_spoil(&rewriter->in);
	dwarf_formudata(dwarf_attr(&type, DW_AT_encoding, &found), &encoding);
	return (uint64_t)dwarf_bytesize(&type) << VALUE_TYPE_SHIFT | type_encoding_of(encoding);
}

static uint64_t get_binding(struct rewriter *rewriter)
{
	struct context *context = rewriter->context;
	uint64_t offset = get_word(rewriter, context->version == 2 ? context->address_size
								   : context->offset_size);
	Dwarf_Die target;

	if (!rewriter->bindings ||
	    !dwarf_offdie(dwarf_cu_getdwarf(context->die.cu), offset, &target))
		return 0;
	vec_each (die, rewriter->bindings)
		if (*die == target.addr)
			return (uint64_t)(die - rewriter->bindings->at) + 1;
	return 0;
}

static struct op get_constant(struct rewriter *rewriter, uint8_t code)
{
	unsigned size = 1U << ((code - DW_OP_const1u) / 2);
	uint64_t value = get_word(rewriter, size);

	if ((code - DW_OP_const1u) % 2)
		return (struct op){ .code = OP_CONSTS, .offset = sign_extend(value, 8 * size) };
	return (struct op){ .code = OP_CONSTU, .number = value };
}

/* GCC's names from before DWARF 5. */
static uint8_t standard_code(uint8_t code)
{
	switch (code) {
	case DW_OP_GNU_push_tls_address:
		return DW_OP_form_tls_address;
	case DW_OP_GNU_implicit_pointer:
		return DW_OP_implicit_pointer;
	case DW_OP_GNU_entry_value:
		return DW_OP_entry_value;
	case DW_OP_GNU_const_type:
		return DW_OP_const_type;
	case DW_OP_GNU_regval_type:
		return DW_OP_regval_type;
	case DW_OP_GNU_deref_type:
		return DW_OP_deref_type;
	case DW_OP_GNU_convert:
		return DW_OP_convert;
	case DW_OP_GNU_reinterpret:
		return DW_OP_reinterpret;
	case DW_OP_GNU_addr_index:
		return DW_OP_addrx;
	default:
		return code;
	}
}

/* A branch's number is, for now, its target's offset in the DWARF. */
static struct op get_op(struct rewriter *rewriter)
{
	struct cursor *in = &rewriter->in;
	struct op op = { .code = standard_code(get_byte(in)) };
	unsigned operands = op_operands(op.code);

	if (op.code >= DW_OP_const1u && op.code <= DW_OP_const8s)
		return get_constant(rewriter, op.code);

	switch (op.code) {
	case DW_OP_addr:
		return address_op(rewriter, get_word(rewriter, rewriter->context->address_size));
	case DW_OP_addrx:
		return address_op(rewriter, context_address(rewriter->reader, rewriter->context,
							    get_uint(in)));
	case DW_OP_pick:
	case DW_OP_deref_size:
		op.number = get_byte(in);
		break;
	case DW_OP_bra:
	case DW_OP_skip:
		op.number = (uint64_t)sign_extend(get_word(rewriter, 2), 16);
		op.number += rewriter->dwarf.size - in->left;
		break;
	case DW_OP_bit_piece:
		op.number = get_uint(in);
		op.offset = (int64_t)get_uint(in);
		break;
	case DW_OP_implicit_pointer:
		op.number = get_binding(rewriter);
		op.offset = get_sleb(in);
		break;
	case DW_OP_entry_value:
		op.data = expression_read(rewriter->reader, rewriter->context, get_bytes(in), NULL);
		break;
	case DW_OP_const_type:
		op.number = get_value_type(rewriter);
		op.data = get_raw(in, get_byte(in));
		break;
	case DW_OP_regval_type:
	case DW_OP_deref_type:
		op.number = op.code == DW_OP_deref_type ? get_byte(in) : get_uint(in);
		op.offset = (int64_t)get_value_type(rewriter);
		break;
	case DW_OP_convert:
	case DW_OP_reinterpret:
		op.number = get_value_type(rewriter);
		break;
	case DW_OP_GNU_parameter_ref:
		get_word(rewriter, 4);
		break;
	default:
		if (!operands || op.code >= OP_LOST_ADDR)
			return (struct op){ .code = OP_UNKNOWN, .number = op.code };
		op.number = operands & OPERAND_NUMBER ? get_uint(in) : 0;
		op.offset = operands & OPERAND_OFFSET ? get_sleb(in) : 0;
		op.data = operands & OPERAND_DATA ? get_bytes(in) : op.data;
		op_widen(&op);
	}
	return op;
}

static struct bytes encode(struct reader *reader, const struct op *ops, size_t count)
{
	struct buffer *out = &reader->content;
	size_t start = out->size;

	for (size_t i = 0; i < count; i++)
		op_encode(out, &ops[i]);

	struct bytes expression = { .size = out->size - start };

	expression.at = arena_copy(&reader->batch->arena, buffer_reserve(out, 0) - expression.size,
				   expression.size);
	out->size = start;
	return expression;
}

struct bytes expression_read(struct reader *reader, struct context *context, struct bytes dwarf,
			     bindings_by_die *bindings)
{
	/* Most are one register, and need no rewriting. */
	if (dwarf.size == 1 && dwarf.at[0] >= DW_OP_reg0 && dwarf.at[0] <= DW_OP_reg31)
		return (struct bytes){ arena_copy(&reader->batch->arena, dwarf.at, 1), 1 };
	if (!reader_enter(reader))
		return (struct bytes){ 0 };

	struct rewriter rewriter = { reader, context, bindings, dwarf, cursor_over(dwarf) };
	struct op unknown = { .code = OP_UNKNOWN };
	void *mark = arena_mark(&reader->scratch);
	VEC(struct op) ops = { 0 };
	u64_vec offsets = { 0 };
	bool whole = true;

	while (whole && rewriter.in.left) {
		vec_push(&reader->scratch, &offsets, dwarf.size - rewriter.in.left);

		struct op op = get_op(&rewriter);

		vec_push(&reader->scratch, &ops, op);
		if (op.code == OP_UNKNOWN)
			unknown = op;
		whole = op.code != OP_UNKNOWN && !rewriter.in.bad && ops.count < MAX_OPS;
	}
	vec_push(&reader->scratch, &offsets, dwarf.size);
	vec_each (op, &ops) {
		if (op->code == OP_BRA || op->code == OP_SKIP) {
			uint32_t target = u64s_rank(&offsets, op->number);

			whole &= target < offsets.count && offsets.at[target] == op->number;
			op->number = target;
		}
	}

	struct bytes expression =
		whole ? encode(reader, ops.at, ops.count) : encode(reader, &unknown, 1);

	arena_rewind(&reader->scratch, mark);
	reader_leave(reader);
	return expression;
}

struct bytes expression_of_constant(struct reader *reader, Dwarf_Attribute *constant)
{
	struct op ops[] = { { .code = OP_CONSTU }, { .code = OP_STACK_VALUE } };
	struct op value = { .code = OP_IMPLICIT_VALUE };
	Dwarf_Block block;
	const char *text;

	if (form_constant(constant, &ops[0].number)) {
		if ((int64_t)ops[0].number < 0)
			ops[0] = (struct op){ .code = OP_CONSTS, .offset = (int64_t)ops[0].number };
		return encode(reader, ops, COUNT_OF(ops));
	}
	if (dwarf_formblock(constant, &block) == 0)
		value.data = (struct bytes){ block.data, block.length };
	else if ((text = dwarf_formstring(constant)))
		value.data = (struct bytes){ (const uint8_t *)text, strlen(text) + 1 };
	else
		value.code = OP_UNKNOWN;
	return encode(reader, &value, 1);
}

struct bytes expression_of_op(struct reader *reader, struct op op)
{
	return encode(reader, &op, 1);
}

unsigned expression_needs(struct bytes expression, const struct arch *arch)
{
	unsigned needs = 0;

	for (struct cursor in = cursor_over(expression); in.left;) {
		struct op op = op_decode(&in);

		switch (op.code) {
		case OP_FBREG:
		case OP_CALL_FRAME_CFA:
			needs |= NEEDS_REGISTERS | NEEDS_FRAME;
			break;
		case OP_BREGX:
			needs |= NEEDS_REGISTERS |
				 (op.number == arch->stack_pointer ? NEEDS_FRAME : 0);
			break;
		case OP_ENTRY_VALUE:
			needs |= NEEDS_REGISTERS | NEEDS_ENTRY;
			break;
		case OP_REGX:
		case OP_REGVAL_TYPE:
		case OP_IMPLICIT_POINTER:
		case OP_PARAMETER_REF:
			needs |= NEEDS_REGISTERS;
			break;
		default:
			break;
		}
	}
	return needs;
}
