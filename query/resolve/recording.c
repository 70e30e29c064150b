#include "query/resolve/recording.h"

/* An expression may use a value many times, so its tree can be far larger than it is. */
enum { MAX_NODES = 2048 };

const struct value *value_recorded(struct arena *arena, uint32_t slot, uint32_t at, uint32_t size)
{
	return value_new(arena, (struct value){ .kind = VALUE_RECORDED,
						.number = at << RECORDED_BYTE_SHIFT | slot,
						.size = size });
}

static const struct value *refuse(struct planner *planner, const struct operand *operand,
				  const char *why)
{
	operand_unavailable(planner->query, operand, why);
	return NULL;
}

/* `text` is NULL if making it has failed. */
static const struct value *record_fetch(struct planner *planner, const char *text, uint32_t size,
					struct reading *reading)
{
	uint32_t slot;

	return text && capture_bytes(planner->query, planner->capture, text, size, &slot) &&
			       capture_guards(planner->query, planner->capture, text, 0, size,
					      &reading->guards)
		       ? value_recorded(planner->query->arena, slot, 0, size)
		       : NULL;
}

static const struct value *record_address(struct planner *planner, const struct operand *operand,
					  const struct value *value)
{
	const struct section *section = object_section(&value->module->object, value->number);

	if (section ? section->flags & SECTION_UNLOADED ||
			      (section->flags & SECTION_PER_CPU && !is_vmlinux(value->module))
		    : !is_vmlinux(value->module))
		return refuse(planner, operand, "is an address that the kernel does not tell");
	query_involve(planner->query, value->module);
	planner->capture->needs_layout = true;
	return value;
}

/* The same value, with slots for its registers and loads. NULL on failure. */
static const struct value *record_value(struct planner *planner, const struct operand *operand,
					const struct value *value, struct reading *reading)
{
	struct query *query = planner->query;
	const struct value *leaf;
	struct value copy = *value;

	if (++planner->nodes > MAX_NODES)
		return refuse(planner, operand, "takes too much arithmetic");
	switch (value->kind) {
	case VALUE_ADDRESS:
		return record_address(planner, operand, value);
	case VALUE_REGISTER:
		leaf = record_fetch(planner,
				    fetch_of_register(query, planner->site, operand, value->number),
				    query->arch->word, reading);
		break;
	case VALUE_RAW:
		leaf = record_fetch(planner, value->text, query->arch->word, reading);
		break;
	case VALUE_LOAD:
		leaf = record_fetch(
			planner, fetch_of_memory(query, planner->site, operand, value->left, false),
			value->size, reading);
		break;
	case VALUE_OPERATION:
		copy.left = record_value(planner, operand, value->left, reading);
		if (copy.left && value->right)
			copy.right = record_value(planner, operand, value->right, reading);
		return copy.left && (copy.right || !value->right) ? value_new(query->arena, copy)
								  : NULL;
	default:
		return value;
	}
	return leaf ? value_plus(query->arena, leaf, value->offset) : NULL;
}

/* How many of the operand's bits its first piece has; all, if it is not in pieces. */
static uint64_t bits_in_piece(const struct operand *operand, uint64_t bits)
{
	uint64_t offset = operand->bit_offset;

	vec_each (piece, &operand->place.pieces) {
		if (offset < piece->bits)
			return piece->bits - offset < bits ? piece->bits - offset : bits;
		offset -= piece->bits;
	}
	return bits;
}

bool record_number(struct planner *planner, const struct operand *operand, uint64_t bits,
		   struct reading *reading)
{
	struct query *query = planner->query;
	uint64_t first = bits_in_piece(operand, bits);

	if (first < bits) {
		struct operand rest = *operand;

		rest.bit_offset += first;
		return query->arch->big_endian
			       ? record_number(planner, &rest, bits - first, reading) &&
					 record_number(planner, operand, first, reading)
			       : record_number(planner, operand, first, reading) &&
					 record_number(planner, &rest, bits - first, reading);
	}

	struct place place = operand_place(query, operand, bits);
	struct part part = { .shift = (uint32_t)place.shift, .bits = (uint32_t)bits };
	uint64_t used = place.shift + bits;

	if (place.kind == PLACE_NONE || place.kind == PLACE_POINTER)
		return operand_unavailable(query, operand, place_why_no_number(&place));
	if (used > (place.kind == PLACE_MEMORY || place.value->kind == VALUE_CONSTANT
			    ? 64
			    : 8U * query->arch->word))
		return operand_unavailable(query, operand, "is wider than what holds it");
	if (place.kind == PLACE_MEMORY) {
		uint32_t size = (uint32_t)(used + 7) / 8;

		part.value = record_fetch(
			planner,
			fetch_of_memory(query, planner->site, operand, place.value, planner->user),
			size, reading);
		if (query->arch->big_endian)
			part.shift = 8 * size - (uint32_t)used;
	} else {
		part.value =
			record_value(planner, operand, value_low_bits(place.value, used), reading);
	}
	if (part.value)
		vec_push(query->arena, &reading->parts, part);
	return part.value;
}
