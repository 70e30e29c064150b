#include "query/expr/value.h"

bool value_unavailable(struct question *question, const struct value *value, const char *why)
{
	return fail(question->error, ERROR_UNAVAILABLE, "%s %s", value->name, why);
}

struct value value_of_term(const struct term *term, struct typed typed, uint64_t size,
			   const char *name)
{
	return (struct value){ .typed = typed,
			       .storage = { .kind = STORAGE_TERM, .term = term },
			       .whole_bits = 8 * size,
			       .name = name };
}

struct value value_of_variable(struct question *question, const struct found_variable *found)
{
	return (struct value){ .storage = found->storage,
			       .whole_bits = 8 * type_shape(question, found->typed).size,
			       .typed = found->typed,
			       .name = found->variable->name };
}

static struct storage constant_from(struct question *question, struct bytes bytes, uint64_t offset,
				    uint64_t bits)
{
	uint64_t value = 0;

	if (bits > 64 || offset > 8 * bytes.size || bits > 8 * bytes.size - offset)
		return no_storage(
			"is a constant too large for a fetch argument; name a member or element");
	for (uint64_t i = 0; i < bits; i++) {
		uint64_t at = offset + i;

		if (question->indexes->arch->big_endian)
			value = value << 1 | (bytes.at[at / 8] >> (7 - at % 8) & 1);
		else
			value |= (uint64_t)(bytes.at[at / 8] >> at % 8 & 1) << i;
	}

	struct term constant = { .offset = (int64_t)value };

	return (struct storage){ .kind = STORAGE_TERM,
				 .term = term_new(question->arena, constant) };
}

struct storage value_storage(struct question *question, const struct value *value, uint64_t bits)
{
	struct storage storage = value->storage;
	uint64_t offset = value->bit_offset, whole = value->whole_bits;

	if (storage.kind == STORAGE_PIECES) {
		const struct storage *piece = storage.pieces.at,
				     *end = piece + storage.pieces.count;

		for (; piece < end && offset >= piece->bits; piece++)
			offset -= piece->bits;
		if (piece == end)
			return no_storage("is optimised out here");
		if (bits > piece->bits - offset)
			return no_storage(
				"is in several pieces here; name a member that lies in one");
		storage = *piece;
		whole = piece->bits;
	}
	if (storage.kind == STORAGE_MEMORY) {
		storage.term = term_plus(question->arena, storage.term, (int64_t)offset >> 3);
		storage.shift = offset & 7;
	} else if (storage.kind == STORAGE_BYTES) {
		storage = constant_from(question, storage.bytes, offset, bits);
	} else if (storage.kind != STORAGE_NONE) {
		if (offset > whole || bits > whole - offset ||
		    (storage.kind == STORAGE_POINTER && offset))
			return no_storage("is not in memory, so nothing lies beyond it");
		storage.shift +=
			question->indexes->arch->big_endian ? whole - offset - bits : offset;
	}
	return storage;
}

bool value_deref(struct question *question, const struct site *site, struct value *value)
{
	uint32_t word = question->indexes->arch->word;
	struct storage storage = value_storage(question, value, UINT64_C(8) * word);
	struct typed target = type_shape(question, value->typed).target;
	struct value result = { .storage.kind = STORAGE_MEMORY,
				.typed = target,
				.name = value->name };
	struct found_variable pointee;

	if (storage.kind == STORAGE_NONE)
		return value_unavailable(question, value, storage.why);
	if (storage.shift || value->bit_size)
		return value_unavailable(question, value, "is not a whole pointer");
	if (storage.kind == STORAGE_MEMORY) {
		result.storage.term = term_load(question->arena, storage.term, word, false);
	} else if (storage.kind == STORAGE_TERM) {
		result.storage.term = term_low_bits(storage.term, UINT64_C(8) * word);
	} else if (variable_of_binding(question, site, storage.binding, &pointee)) {
		result = value_of_variable(question, &pointee);
		result.bit_offset = (uint64_t)storage.offset * 8;
		result.typed = target;
		result.name = arena_printf(question->arena, "%s, which %s points to,", result.name,
					   value->name);
	} else {
		return value_unavailable(question, value,
					 "points to something that is optimised out");
	}
	*value = result;
	return true;
}

struct value value_subobject(struct value owner, struct subobject part)
{
	owner.typed = part.typed;
	owner.bit_offset += part.bit_offset;
	owner.bit_size = part.bit_size;
	return owner;
}

const struct term *value_address(struct question *question, const struct value *value,
				 uint64_t size, const char *advice)
{
	struct storage storage = value_storage(question, value, size ? 8 * size : 8);

	if (storage.kind == STORAGE_MEMORY)
		return storage.term;
	value_unavailable(question, value, storage.why ? storage.why : advice);
	return NULL;
}

/* How many of the value's bits its first piece has; all, if it is not in pieces. */
static uint64_t bits_in_piece(const struct value *value, uint64_t bits)
{
	uint64_t offset = value->bit_offset;

	vec_each (piece, &value->storage.pieces) {
		if (offset < piece->bits)
			return piece->bits - offset < bits ? piece->bits - offset : bits;
		offset -= piece->bits;
	}
	return bits;
}

bool value_parts(struct question *question, const struct value *value, uint64_t bits, bool user,
		 part_vec *parts)
{
	const struct arch *arch = question->indexes->arch;
	uint64_t first = bits_in_piece(value, bits);

	if (first < bits) {
		struct value rest = *value;

		rest.bit_offset += first;
		return arch->big_endian
			       ? value_parts(question, &rest, bits - first, user, parts) &&
					 value_parts(question, value, first, user, parts)
			       : value_parts(question, value, first, user, parts) &&
					 value_parts(question, &rest, bits - first, user, parts);
	}

	struct storage storage = value_storage(question, value, bits);
	struct part part = { .shift = (uint32_t)storage.shift, .bits = (uint32_t)bits };
	uint64_t used = storage.shift + bits;

	if (storage.kind == STORAGE_NONE || storage.kind == STORAGE_POINTER)
		return value_unavailable(question, value, storage_why_no_number(&storage));

	bool has_64_bits = storage.kind == STORAGE_MEMORY || term_is_constant(storage.term) ||
			   storage.term->type;

	if (used > (has_64_bits ? 64 : 8U * arch->word))
		return value_unavailable(question, value, "is wider than what holds it");
	if (storage.kind == STORAGE_MEMORY) {
		part.term =
			term_load(question->arena, storage.term, (uint32_t)(used + 7) / 8, user);
		if (arch->big_endian)
			part.shift = 8 * part.term->size - (uint32_t)used;
	} else {
		part.term = term_low_bits(storage.term, used);
	}
	vec_push(question->arena, parts, part);
	return true;
}
