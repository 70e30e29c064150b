/* Nine expressions in ten are one operation, and zstd does best with one symbol for each. */
#include "schema/body_layout.h"
#include "schema/expression.h"

/* A head's upper three bits. The lower five are a register, a literal or an index. */
enum form {
	FORM_REGISTER,
	FORM_LITERAL,	    /* and stack_value */
	FORM_ENTRY_VALUE,   /* of a register, and stack_value */
	FORM_AT_REGISTER,   /* an offset follows */
	FORM_FROM_REGISTER, /* likewise, and stack_value */
	FORM_OTHER,
	FORM_SHIFT = 5,
	FORM_MASK = 31,
};

/*
 * The heads from FORM_OTHER up are index << 1 | stack_value. The first indexes are
 * these operations, whose operand follows. The rest give the length of the bytes
 * that follow, but for the last, after which the length comes.
 */
static const uint8_t singles[] = { OP_FBREG, OP_ADDR, OP_CONSTU, OP_CONSTS };
enum { FIRST_OTHER = FORM_OTHER << FORM_SHIFT, LAST_INDEX = (255 - FIRST_OTHER) / 2 };

static size_t number_length(const uint8_t *at, size_t left)
{
	size_t length = 0;

	while (length < left && at[length] & 0x80)
		length++;
	return length + 1;
}

static bool is_among(uint8_t code, enum opcode first)
{
	return (uint8_t)(code - first) <= FORM_MASK;
}

static void put_head(struct buffer *out, enum form form, unsigned low)
{
	put_byte(out, (uint8_t)((form << FORM_SHIFT) + low));
}

void body_put_expression(struct buffer *out, struct bytes expression)
{
	const uint8_t *at = expression.at;
	bool value = expression.size > 1 && at[expression.size - 1] == OP_STACK_VALUE;
	size_t size = expression.size - value;
	bool has_number = size > 1 && number_length(at + 1, size - 1) == size - 1;
	const uint8_t *single = has_number ? memchr(singles, *at, sizeof(singles)) : NULL;

	if (size == 1 && !value && is_among(*at, OP_REG0)) {
		put_head(out, FORM_REGISTER, *at - OP_REG0);
	} else if (size == 1 && value && is_among(*at, OP_LIT0)) {
		put_head(out, FORM_LITERAL, *at - OP_LIT0);
	} else if (size == 3 && value && *at == OP_ENTRY_VALUE && at[1] == 1 &&
		   is_among(at[2], OP_REG0)) {
		put_head(out, FORM_ENTRY_VALUE, at[2] - OP_REG0);
	} else if (single || (has_number && is_among(*at, OP_BREG0))) {
		if (single)
			put_head(out, FORM_OTHER, (unsigned)(single - singles) << 1 | value);
		else
			put_head(out, FORM_AT_REGISTER + value, *at - OP_BREG0);
		put_raw(out, at + 1, size - 1);
	} else {
		size_t index = sizeof(singles) + size;

		put_head(out, FORM_OTHER,
			 (unsigned)(index < LAST_INDEX ? index : LAST_INDEX) << 1 | value);
		if (index >= LAST_INDEX)
			put_uint(out, size);
		put_raw(out, at, size);
	}
}

struct bytes body_get_expression(struct cursor *in, uint8_t **room)
{
	uint8_t head = get_byte(in), low = head & FORM_MASK, *start = *room, *out = start;
	size_t index = (size_t)(head - FIRST_OTHER) >> 1, size = 0;
	bool value = true;

	if (in->bad)
		return (struct bytes){ 0 };
	switch (head >> FORM_SHIFT) {
	case FORM_REGISTER:
		*out++ = OP_REG0 + low;
		value = false;
		break;
	case FORM_LITERAL:
		*out++ = OP_LIT0 + low;
		break;
	case FORM_ENTRY_VALUE:
		*out++ = OP_ENTRY_VALUE;
		*out++ = 1;
		*out++ = OP_REG0 + low;
		break;
	case FORM_AT_REGISTER:
	case FORM_FROM_REGISTER:
		*out++ = OP_BREG0 + low;
		size = number_length(in->at, in->left);
		value = head >> FORM_SHIFT == FORM_FROM_REGISTER;
		break;
	default:
		if (index < sizeof(singles)) {
			*out++ = singles[index];
			size = number_length(in->at, in->left);
		} else {
			size = index < LAST_INDEX ? index - sizeof(singles) : get_uint(in);
		}
		value = head & 1;
	}

	struct bytes rest = get_raw(in, size);

	for (size_t i = 0; i < rest.size; i++)
		*out++ = rest.at[i];
	if (value)
		*out++ = OP_STACK_VALUE;
	*room = out;
	return (struct bytes){ start, (size_t)(out - start) };
}
