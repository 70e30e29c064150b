#include "query/resolve/operand.h"

#include <inttypes.h>

#include "query/resolve/address.h"
#include "query/resolve/globals.h"
#include "schema/base/text.h"

bool operand_unavailable(struct query *query, const struct operand *operand, const char *why)
{
	return fail(query->error, ERROR_UNAVAILABLE, "%s %s", operand->name, why);
}

struct operand operand_of_variable(struct query *query, const struct located *located)
{
	return (struct operand){ .place = located->place,
				 .whole_bits = 8 * type_shape(query, located->typed).size,
				 .typed = located->typed,
				 .name = located->variable->name };
}

static struct place constant_from(const struct query *query, struct bytes bytes, uint64_t offset,
				  uint64_t bits)
{
	uint64_t value = 0;

	if (bits > 64 || offset > 8 * bytes.size || bits > 8 * bytes.size - offset)
		return no_place(
			"is a constant too large for a fetch argument; name a member or element");
	for (uint64_t i = 0; i < bits; i++) {
		uint64_t at = offset + i;

		if (query->arch->big_endian)
			value = value << 1 | (bytes.at[at / 8] >> (7 - at % 8) & 1);
		else
			value |= (uint64_t)(bytes.at[at / 8] >> at % 8 & 1) << i;
	}

	struct value constant = { .offset = (int64_t)value };

	return (struct place){ .kind = PLACE_VALUE, .value = value_new(query->arena, constant) };
}

struct place operand_place(const struct query *query, const struct operand *operand, uint64_t bits)
{
	struct place place = operand->place;
	uint64_t offset = operand->bit_offset, whole = operand->whole_bits;

	if (place.kind == PLACE_PIECES) {
		const struct place *piece = place.pieces.at, *end = piece + place.pieces.count;

		for (; piece < end && offset >= piece->bits; piece++)
			offset -= piece->bits;
		if (piece == end)
			return no_place("is optimised out here");
		if (bits > piece->bits - offset)
			return no_place(
				"is in several pieces here; name a member that lies in one");
		place = *piece;
		whole = piece->bits;
	}
	if (place.kind == PLACE_MEMORY) {
		place.value = value_plus(query->arena, place.value, (int64_t)offset >> 3);
		place.shift = offset & 7;
	} else if (place.kind == PLACE_BYTES) {
		place = constant_from(query, place.bytes, offset, bits);
	} else if (place.kind != PLACE_NONE) {
		if (offset > whole || bits > whole - offset ||
		    (place.kind == PLACE_POINTER && offset))
			return no_place("is not in memory, so nothing lies beyond it");
		place.shift += query->arch->big_endian ? whole - offset - bits : offset;
	}
	return place;
}

bool operand_deref(struct query *query, const struct site *site, struct operand *operand)
{
	uint32_t word = query->arch->word;
	struct place place = operand_place(query, operand, UINT64_C(8) * word);
	struct typed target =
		operand->typed.store ? type_shape(query, operand->typed).target : operand->typed;
	struct operand result = { .place.kind = PLACE_MEMORY,
				  .typed = target,
				  .name = operand->name };
	struct located pointee;

	if (place.kind == PLACE_NONE)
		return operand_unavailable(query, operand, place.why);
	if (place.shift || operand->bit_size)
		return operand_unavailable(query, operand, "is not a whole pointer");
	if (place.kind == PLACE_MEMORY) {
		result.place.value = value_new(
			query->arena,
			(struct value){ .kind = VALUE_LOAD, .size = word, .left = place.value });
	} else if (place.kind == PLACE_VALUE) {
		result.place.value = value_low_bits(place.value, UINT64_C(8) * word);
	} else if (variable_of_binding(query, site, place.binding, &pointee)) {
		result = operand_of_variable(query, &pointee);
		result.bit_offset = (uint64_t)place.offset * 8;
		result.typed = target;
		result.name = arena_printf(query->arena, "%s, which %s points to,", result.name,
					   operand->name);
	} else {
		return operand_unavailable(query, operand,
					   "points to something that is optimised out");
	}
	*operand = result;
	return true;
}

static bool mismatch(struct query *query, const struct argument *argument,
		     const struct operand *operand, const char *complaint)
{
	if (!operand->typed.store)
		return fail(query->error, ERROR_NOT_FOUND,
			    "%s: %s has no type; cast it, as in ((struct file *)%s)->f_mode",
			    argument->text, operand->name, operand->name);
	return fail(query->error, ERROR_NOT_FOUND, "%s: %s %s", argument->text,
		    type_spelling(query, operand->typed), complaint);
}

struct operand operand_field(struct operand owner, struct field field)
{
	owner.typed = field.typed;
	owner.bit_offset += field.bit_offset;
	owner.bit_size = field.bit_size;
	return owner;
}

static bool take_member(struct query *query, const struct step *step, struct operand *operand)
{
	struct field field;

	if (!type_member(query, operand->typed, step->name, &field))
		return false;
	*operand = operand_field(*operand, field);
	return true;
}

/* For [N], * and ->, which C allows on arrays and pointers alike. */
static bool take_element(struct query *query, const struct site *site,
			 const struct argument *argument, int64_t index, struct operand *operand)
{
	struct shape shape = type_shape(query, operand->typed);
	uint64_t size = index ? type_shape(query, shape.target).size : 0;

	if (index && !size)
		return mismatch(query, argument, operand, "has elements of unknown size; cast it");
	if (size && (uint64_t)(index < 0 ? -index : index) > INT32_MAX / size)
		return fail(query->error, ERROR_LIMIT, "%s: the kernel's offsets have 32 bits",
			    argument->text);
	if (shape.kind == TYPE_ARRAY && shape.type->size && (uint64_t)index >= shape.type->size)
		return fail(query->error, ERROR_NOT_FOUND,
			    "%s: index %" PRId64 " is outside an array of %" PRIu64, argument->text,
			    index, shape.type->size);
	if (shape.kind == TYPE_POINTER && !operand_deref(query, site, operand))
		return false;
	operand->typed = shape.target;
	operand->bit_offset += (uint64_t)index * size * 8;
	return true;
}

static bool take_cast(struct query *query, const struct site *site, const struct argument *argument,
		      const struct step *step, struct operand *operand)
{
	struct shape shape = operand->typed.store ? type_shape(query, operand->typed)
						  : (struct shape){ .size = query->arch->word };

	/* An array stands for its address. */
	if (shape.kind == TYPE_ARRAY) {
		struct place place = operand_place(query, operand, 8);

		if (place.kind != PLACE_MEMORY)
			return operand_unavailable(query, operand,
						   place.why ? place.why : "has no address here");
		place.kind = PLACE_VALUE;
		*operand = (struct operand){ .place = place,
					     .whole_bits = UINT64_C(8) * query->arch->word,
					     .name = operand->name };
	} else if (shape.size != query->arch->word || operand->bit_size) {
		return mismatch(query, argument, operand, "does not have the size of a pointer");
	}
	return type_named(query, step, site->module, site_unit(site), &operand->typed);
}

static bool take_step(struct query *query, const struct site *site, const struct argument *argument,
		      const struct step *step, struct operand *operand)
{
	if (step->kind == STEP_CAST)
		return take_cast(query, site, argument, step, operand);
	if (!operand->typed.store)
		return mismatch(query, argument, operand, "");

	enum type_kind kind = type_shape(query, operand->typed).kind;
	bool points = kind == TYPE_POINTER || kind == TYPE_ARRAY;

	if (step->kind == STEP_MEMBER)
		return points ? mismatch(query, argument, operand,
					 "is a pointer or array; use -> or [N]")
			      : take_member(query, step, operand);
	if (!points)
		return mismatch(query, argument, operand,
				step->kind == STEP_ARROW ? "is no pointer; use . for its members"
							 : "is no pointer or array");
	return take_element(query, site, argument, step->number, operand) &&
	       (step->kind != STEP_ARROW || take_member(query, step, operand));
}

static struct operand raw_operand(struct query *query, const char *text, uint64_t bits)
{
	const struct value *value =
		value_new(query->arena, (struct value){ .kind = VALUE_RAW, .text = text });

	return (struct operand){ .place = { .kind = PLACE_VALUE, .value = value },
				 .whole_bits = bits,
				 .name = text };
}

static bool return_operand(struct query *query, const struct site *site, struct operand *operand)
{
	const struct function *function = site_function(site);
	const char *symbol = address_symbol(site->module, site->at.address, site->function).symbol;

	*operand = raw_operand(query, "$retval", UINT64_C(8) * query->arch->word);
	if (!site->on_return)
		return fail(query->error, ERROR_UNAVAILABLE,
			    "$retval exists only in a return probe; add %%return to the function");
	if (!*function->name || store_unit(site->module, site_unit(site))->flags)
		return true;

	struct typed typed = { site->module->store, function->return_type,
			       ref_make(site->module->number, site_unit(site)), 0 };
	struct shape shape = type_shape(query, typed);

	if (shape.kind == TYPE_VOID)
		return fail(query->error, ERROR_UNAVAILABLE,
			    "%s returns void, so there is no $retval", function->name);

	/* Only some ABIs return a small struct in the register, and none of ours a float. */
	if (shape.size > query->arch->word ||
	    (shape_is_aggregate(&shape) && !query->arch->returns_small_structs) ||
	    (shape.kind == TYPE_BASE && shape.type->encoding == ENCODING_FLOAT))
		return fail(
			query->error, ERROR_UNAVAILABLE,
			"%s returns %s, which $retval does not hold; read the registers that do",
			function->name, type_spelling(query, typed));
	if (symbol && (strstr(symbol, ".isra") || strstr(symbol, ".part")))
		query_warn(query,
			   "the compiler changed the signature of %s; if its callers do not use "
			   "its result, $retval means nothing",
			   symbol);
	operand->typed = typed;
	operand->whole_bits = 8 * shape.size;
	return true;
}

/* bpftrace spells it without the dollar. */
static bool means_result(struct query *query, const struct site *site,
			 const struct argument *argument)
{
	struct located located;

	return site->on_return && text_is(argument->base, "retval") &&
	       !variable_find_local(query, site, "retval", &located) &&
	       !unit_global(site, "retval");
}

bool operand_of_argument(struct query *query, const struct site *site,
			 const struct argument *argument, struct operand *operand)
{
	struct located located;

	if (argument->kind == ARGUMENT_RAW) {
		*operand = raw_operand(query, argument->base, UINT64_C(8) * query->arch->word);
	} else if (argument->kind == ARGUMENT_RETVAL || means_result(query, site, argument)) {
		if (!return_operand(query, site, operand))
			return false;
	} else if (variable_find(query, site, argument->base, &located)) {
		*operand = operand_of_variable(query, &located);
		if (site->on_return && located.local &&
		    !(located.variable->flags &
		      (VARIABLE_PARAMETER | VARIABLE_FIXED | VARIABLE_DECLARED)))
			operand->place =
				no_place(text_is(argument->base, "retval")
						 ? "is gone when the function has returned; its "
						   "result is $retval"
						 : "is gone when the function has returned");
	} else {
		return false;
	}
	vec_each (step, &argument->steps)
		if (!take_step(query, site, argument, step, operand))
			return false;
	return true;
}
