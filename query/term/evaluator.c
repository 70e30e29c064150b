#include "query/term/evaluator.h"

#include <fnmatch.h>

static bool depends_on_width(uint64_t code)
{
	return code == OP_DIV || code == OP_MOD || code == OP_SHR || code == OP_SHRA ||
	       code == OP_ABS;
}

unsigned operand_bits(const struct term *operation, const struct term *other, unsigned bits)
{
	uint64_t constant = other && other->kind == TERM_CONSTANT ? (uint64_t)other->offset : 0;
	unsigned own = 64;

	if (operation->number == OP_SWAP || operation->number == OP_BRA ||
	    opcode_compares(operation->number))
		return own;
	if (operation->number == OP_CONVERT)
		own = 8 * operation->size;
	else if (operation->number == OP_AND && constant)
		own = 64 - (unsigned)__builtin_clzll(constant);
	else if (operation->number == OP_SHL && other == operation->right &&
		 constant < 8 * (uint64_t)operation->size)
		own = 8 * operation->size - (unsigned)constant;
	return own < bits ? own : bits;
}

struct number_type guess_type(struct guess *guess, const struct term *operation, unsigned bits)
{
	struct number_type stated = number_type(operation->left->type, guess->word);
	const struct term *right = operation->right;

	if (stated.sign != SIGN_GENERIC || !depends_on_width(operation->number))
		return stated;

	/* A shift is by less than its width. */
	if ((operation->number == OP_SHR || operation->number == OP_SHRA) &&
	    right->kind == TERM_CONSTANT && (uint64_t)right->offset >= bits)
		bits = (uint64_t)right->offset < 64 ? (unsigned)right->offset + 1 : 64;
	if (bits < guess->narrowest)
		guess->narrowest = bits;
	if (bits > guess->type.bits)
		return stated;

	/* Only a division stands for both the signed and the unsigned operation. */
	return operation->number == OP_DIV ? guess->type
					   : (struct number_type){ guess->type.bits, SIGN_GENERIC };
}

struct guess guess_first(unsigned word)
{
	return (struct guess){ word, number_type(0, word), 64 };
}

bool guess_next(struct guess *guess)
{
	struct number_type *type = &guess->type;

	if (type->sign == SIGN_SIGNED) {
		type->sign = SIGN_UNSIGNED;
		return true;
	}
	*type = (struct number_type){ type->sign == SIGN_GENERIC ? 8 : 2 * type->bits,
				      SIGN_SIGNED };
	while (type->bits < guess->narrowest)
		type->bits *= 2;
	return type->bits < 8 * guess->word;
}

static enum value_status read_bytes(const struct machine_state *state, uint64_t address,
				    bool to_nul, uint8_t *bytes, size_t *size)
{
	size_t most = *size;

	for (*size = 0; *size < most;) {
		if (!state->read)
			return STATUS_UNKNOWN;
		if (!state->read(state->context, address + *size, &bytes[*size]))
			return STATUS_FAULT;
		if (!bytes[(*size)++] && to_nul)
			break;
	}
	return STATUS_KNOWN;
}

enum value_status term_evaluate_text(const struct machine_state *state, const struct term *term,
				     bool to_nul, uint8_t *text, size_t *size)
{
	const char *own = term->kind == TERM_COMM ? state->task_name : term->name;
	uint64_t address;

	if (term_is_text(term) && own) {
		if (strlen(own) < *size)
			*size = strlen(own) + 1;
		memcpy(text, own, *size);
		return STATUS_KNOWN;
	}

	enum value_status status = term_evaluate(state, term, 8 * state->word, &address);

	if (status == STATUS_KNOWN)
		return read_bytes(state, address, to_nul, text, size);
	*size = 0;
	return status;
}

static enum value_status evaluate_match(const struct machine_state *state, const struct term *match,
					uint64_t *result)
{
	enum { LONGEST = 4096 };
	uint8_t text[LONGEST + 1] = { 0 };
	uint64_t length = match->size ? match->size : LONGEST;
	enum value_status status =
		match->right ? term_evaluate(state, match->right, 64, &length) : STATUS_KNOWN;
	size_t size = length < LONGEST ? length : LONGEST;

	if ((int64_t)length < 0)
		size = 0;
	if (status == STATUS_KNOWN)
		status = term_evaluate_text(state, match->left, !match->right, text, &size);
	if (match->number)
		*result = fnmatch(match->name, (const char *)text, 0) == 0;
	else if (match->right)
		*result = size == match->byte && memcmp(text, match->name, size) == 0;
	else
		*result = strcmp((const char *)text, match->name) == 0;
	return status;
}

static enum value_status evaluate(const struct machine_state *state, struct guess *guess,
				  const struct term *term, unsigned bits, uint64_t *result);

static enum value_status evaluate_load(const struct machine_state *state, struct guess *guess,
				       const struct term *load, uint64_t *result)
{
	uint8_t bytes[sizeof(*result)];
	size_t size = load->size < sizeof(bytes) ? load->size : sizeof(bytes);
	uint64_t address;
	enum value_status status = evaluate(state, guess, load->left, 64, &address);

	if (status == STATUS_KNOWN)
		status = read_bytes(state, low_bits(address, 8 * state->word), false, bytes, &size);
	if (status == STATUS_KNOWN)
		*result = get_fixed(&(struct cursor){ .at = bytes, .left = size }, (unsigned)size,
				    state->big_endian);
	return status;
}

static enum value_status evaluate_operation(const struct machine_state *state, struct guess *guess,
					    const struct term *term, unsigned bits,
					    uint64_t *result)
{
	uint64_t left, right = 0;
	enum value_status status =
		evaluate(state, guess, term->left, operand_bits(term, term->right, bits), &left);

	if (status != STATUS_KNOWN)
		return status;
	if (term->number == OP_BRA) {
		bool taken = number_in(number_type(term->left->type, state->word), left);

		return evaluate(state, guess, taken ? term->right->left : term->right->right, bits,
				result);
	}
	if (term->number == OP_CONVERT) {
		*result = left;
		return STATUS_KNOWN;
	}
	if (term->right)
		status = evaluate(state, guess, term->right, operand_bits(term, term->left, bits),
				  &right);
	if (status == STATUS_KNOWN &&
	    !number_operate((uint8_t)term->number, guess_type(guess, term, bits), left, right,
			    result))
		return STATUS_UNKNOWN;
	return status;
}

static enum value_status evaluate(const struct machine_state *state, struct guess *guess,
				  const struct term *term, unsigned bits, uint64_t *result)
{
	enum value_status status = STATUS_KNOWN;

	*result = 0;
	if (term->kind == TERM_OPERATION)
		status = evaluate_operation(state, guess, term, bits, result);
	else if (term->kind == TERM_LOAD)
		status = evaluate_load(state, guess, term, result);
	else if (term->kind == TERM_MATCH)
		status = evaluate_match(state, term, result);
	else if (term->kind == TERM_IMMEDIATE)
		*result = term->number;
	else if (term->kind != TERM_CONSTANT && !state->leaf(state->context, term, result))
		status = STATUS_UNKNOWN;

	*result += (uint64_t)term->offset;
	if (term->kind == TERM_OPERATION)
		*result = number_in(number_type(term->type, state->word), *result);
	return status;
}

enum value_status term_evaluate(const struct machine_state *state, const struct term *term,
				unsigned bits, uint64_t *result)
{
	struct guess guess = guess_first(state->word);
	enum value_status status = evaluate(state, &guess, term, bits, result);
	uint64_t other;

	*result = low_bits(*result, bits);
	while (status == STATUS_KNOWN && guess_next(&guess))
		if (evaluate(state, &guess, term, bits, &other) == STATUS_KNOWN &&
		    low_bits(other, bits) != *result)
			return STATUS_UNKNOWN;
	return status;
}
