#include "query/term/arithmetic.h"

#include "schema/type.h"

struct number_type number_type(uint32_t value_type, unsigned word)
{
	unsigned size = value_type >> VALUE_TYPE_SHIFT,
		 encoding = value_type & ((1 << VALUE_TYPE_SHIFT) - 1);

	if (!size || size > sizeof(uint64_t))
		return (struct number_type){ 8 * word, SIGN_GENERIC };
	return (struct number_type){ 8 * size,
				     encoding_is_signed(encoding) ? SIGN_SIGNED : SIGN_UNSIGNED };
}

uint64_t number_in(struct number_type type, uint64_t number)
{
	return type.sign == SIGN_UNSIGNED ? low_bits(number, type.bits)
					  : (uint64_t)sign_extend(number, type.bits);
}

/* The generic type is signed for all but the remainder. */
bool number_operate(uint8_t code, struct number_type type, uint64_t a, uint64_t b, uint64_t *result)
{
	int64_t x = sign_extend(a, type.bits), y = sign_extend(b, type.bits);
	bool has_sign = type.sign != SIGN_UNSIGNED;

	a = low_bits(a, type.bits);
	b = low_bits(b, type.bits);

	int order = has_sign ? ORDER(x, y) : ORDER(a, b);

	if ((code == OP_DIV || code == OP_MOD) && !b)
		return false;
	switch (code) {
	case OP_ABS:
		*result = has_sign && x < 0 ? -a : a;
		break;
	case OP_NEG:
		*result = -a;
		break;
	case OP_NOT:
		*result = ~a;
		break;
	case OP_SWAP:
		*result = __builtin_bswap64(a) >> (64 - type.bits);
		break;
	case OP_AND:
		*result = a & b;
		break;
	case OP_OR:
		*result = a | b;
		break;
	case OP_XOR:
		*result = a ^ b;
		break;
	case OP_PLUS:
		*result = a + b;
		break;
	case OP_MINUS:
		*result = a - b;
		break;
	case OP_MUL:
		*result = a * b;
		break;
	case OP_DIV:
		if (has_sign)
			*result = y == -1 ? -a : (uint64_t)(x / y);
		else
			*result = a / b;
		break;
	case OP_MOD:
		if (type.sign == SIGN_SIGNED)
			*result = y == -1 ? 0 : (uint64_t)(x % y);
		else
			*result = a % b;
		break;
	case OP_SHL:
		*result = b < type.bits ? a << b : 0;
		break;
	case OP_SHR:
		*result = b < type.bits ? a >> b : 0;
		break;
	case OP_SHRA:
		*result = (uint64_t)(x >> (b < 63 ? b : 63));
		break;
	case OP_EQ:
		*result = order == 0;
		break;
	case OP_NE:
		*result = order != 0;
		break;
	case OP_LT:
		*result = order < 0;
		break;
	case OP_LE:
		*result = order <= 0;
		break;
	case OP_GT:
		*result = order > 0;
		break;
	case OP_GE:
		*result = order >= 0;
		break;
	default:
		return false;
	}
	return true;
}
