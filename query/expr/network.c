#include "query/expr/network.h"

#include "query/expr/access.h"

static const char *kind_of(unsigned size)
{
	if (size == IP4_SIZE)
		return "IPv4";
	return size == IP6_SIZE ? "IPv6" : "MAC";
}

/* A kernel form either is the address, or says where the address is in memory. */
static bool find_untyped(const struct operation *operation, unsigned size, struct value *value)
{
	const struct term *term = value->storage.term;

	if (term_is_text(term))
		return operation_mismatch(operation, value, "");
	if (term->kind == TERM_LOAD || size > IP4_SIZE)
		value->storage =
			(struct storage){ .kind = STORAGE_MEMORY,
					  .term = term->kind == TERM_LOAD ? term->left : term };
	else if (operation->question->indexes->arch->big_endian)
		value->bit_offset = value->whole_bits - UINT64_C(8) * IP4_SIZE;
	return true;
}

/* `is_target` says that a pointer has led to the value, which may then be the first of several. */
static bool can_hold(struct question *question, const struct value *value, bool is_target,
		     unsigned size)
{
	struct shape shape = type_shape(question, value->typed);

	/* Some socket addresses are as large as an IPv6 address. */
	if (shape.kind == TYPE_STRUCT)
		return shape.size == size &&
		       !type_has_member(question, value->typed, "sa_family") &&
		       !type_has_member(question, value->typed, "sin_family");
	if (shape_is_aggregate(&shape))
		return !shape.size || shape.size >= size;
	if (is_target)
		return shape.kind != TYPE_POINTER && shape.kind != TYPE_TAG;
	return shape.size == size && !value->bit_size;
}

bool network_find(const struct operation *operation, unsigned size, struct value *value)
{
	struct question *question = operation->question;
	const char *member = size == IP4_SIZE ? "sin_addr" : "sin6_addr";
	struct value given = *value;

	if (!value_has_type(value))
		return find_untyped(operation, size, value);

	bool points = type_shape(question, value->typed).kind == TYPE_POINTER;

	if (points && !value_deref(question, operation->site, value))
		return false;

	struct shape shape = type_shape(question, value->typed);

	if (shape.kind == TYPE_STRUCT && size != MAC_SIZE &&
	    type_has_member(question, value->typed, member))
		return access_member(operation, member, value);

	if (can_hold(question, value, points, size))
		return true;
	return operation_mismatch(operation, &given,
				  arena_printf(question->arena,
					       "is no %s address; name a member, or cast it",
					       kind_of(size)));
}

bool network_numbers(struct question *question, const struct value *found, unsigned size, bool user,
		     integer_vec *numbers)
{
	unsigned step = size == MAC_SIZE ? 2 : 4;
	struct value rest = *found;

	for (unsigned done = 0; done < size; done += step, rest.bit_offset += UINT64_C(8) * step) {
		part_vec parts = { 0 };

		if (!value_parts(question, &rest, UINT64_C(8) * step, user, &parts))
			return false;

		struct integer number = integer_of_parts(question->arena, &parts, step, false);

		if (!question->indexes->arch->big_endian)
			number = integer_swap(question->arena, number);
		vec_push(question->arena, numbers, number);
	}
	return true;
}

bool network_compare(const struct operation *operation, enum binary_operator op,
		     struct value *value, const struct network_address *address)
{
	struct question *question = operation->question;
	struct arena *arena = question->arena;
	struct integer result = integer_constant(arena, 1, 4, true);
	struct cursor in = cursor_over((struct bytes){ address->bytes, address->size });
	integer_vec numbers = { 0 };
	unsigned prefix = address->prefix;

	if (operator_orders(op) && (address->size != IP4_SIZE || prefix != 8 * IP4_SIZE))
		return fail(question->error, ERROR_SYNTAX,
			    "%s: compare such an address with == or !=", operation->text);
	if (!network_find(operation, address->size, value) ||
	    !network_numbers(question, value, address->size, false, &numbers))
		return false;
	vec_each (number, &numbers) {
		unsigned bits = 8 * number->size, kept = prefix < bits ? prefix : bits;
		uint64_t mask = low_bits(UINT64_MAX, kept) << (bits - kept);
		struct integer own = integer_operate(
			arena, OP_AND, *number, integer_constant(arena, mask, number->size, false));
		struct integer wanted = integer_constant(
			arena, get_fixed(&in, number->size, true) & mask, number->size, false);

		result = integer_join(arena, true, result,
				      integers_compare(arena,
						       operator_orders(op) ? op : OPERATOR_EQUAL,
						       own, wanted));
		prefix -= kept;
	}
	*value = value_of_integer(question,
				  op == OPERATOR_UNEQUAL ? integer_not(arena, result) : result,
				  operation->name);
	return true;
}
