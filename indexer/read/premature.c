/*
 * Locations that clang starts before their register has been filled.
 *
 * A parameter that must outlive a call is copied to another register. clang describes what
 * derives from the parameter by that register, and its scheduler may then delay the copy:
 *
 *	f:	mov x0, xzr		DWARF: the inlined function's `half` is x21 / 2 from here,
 *		mov x21, x1		but x21 holds the caller's value until here.
 *		bl  use			DWARF: f's `count` has moved from x1 to x21
 *
 * The parameter's own list is right, and tells by when the copy has been made. A location that
 * reads the new register and ends by then may be premature, so it is dropped.
 */
#include "indexer/read/reader.h"
#include "schema/expression.h"

/* A parameter is in `reg` from `address` on, and was in the register that it came in until then. */
struct move {
	uint64_t reg, address;
};

/* The register that a location consists of, or NO_REGISTER. */
static uint64_t sole_register(const struct location *location)
{
	struct cursor in = cursor_over(location->expression);
	struct op op = op_decode(&in);

	if (in.bad || in.left || op.code != OP_REGX)
		return NO_REGISTER;
	return op.number;
}

static bool reads_register(const struct location *location, uint64_t reg)
{
	for (struct cursor in = cursor_over(location->expression); in.left;) {
		struct op op = op_decode(&in);

		if ((op.code == OP_REGX || op.code == OP_BREGX) && op.number == reg)
			return true;
	}
	return false;
}

/* Where the parameters' lists start, which is after any instructions that ftrace patches. */
static uint64_t find_entry(const struct body *body)
{
	uint64_t entry = UINT64_MAX;

	for (uint32_t i = 0; i < body->scopes.at->bindings; i++) {
		const struct binding *binding = &body->bindings.at[i];

		if (!binding->everywhere && binding->locations.count)
			entry = MIN(entry, binding->locations.at->start.address);
	}
	return entry;
}

/* Whether the register holds one of the function's own variables when the function is entered. */
static bool is_filled_on_entry(const struct body *body, uint64_t entry, uint64_t reg)
{
	for (uint32_t i = 0; i < body->scopes.at->bindings; i++)
		vec_each (location, &body->bindings.at[i].locations)
			if (location->start.address <= entry && reads_register(location, reg))
				return true;
	return false;
}

static bool find_move(const struct body *body, uint64_t entry, const struct binding *binding,
		      struct move *move)
{
	const struct location *first = binding->locations.at;

	if (binding->locations.count < 2 || first->start.address != entry ||
	    sole_register(first) == NO_REGISTER)
		return false;
	*move = (struct move){ sole_register(&first[1]), first[1].start.address };
	return move->reg != NO_REGISTER && move->address == first->end.address &&
	       !is_filled_on_entry(body, entry, move->reg);
}

static void drop_before(struct binding *binding, uint64_t entry, struct move move)
{
	uint32_t kept = 0;

	vec_each (location, &binding->locations) {
		bool is_early =
			location->start.address >= entry && location->end.address <= move.address;

		if (!is_early || !reads_register(location, move.reg))
			binding->locations.at[kept++] = *location;
	}
	binding->locations.count = kept;
}

void premature_mend(struct body *body)
{
	/* No calling convention passes more in registers. This bounds the work on a bad file. */
	enum { MOST_PARAMETERS = 32 };
	uint64_t entry = find_entry(body);
	struct move move;

	for (uint32_t i = 0; i < body->scopes.at->bindings && i < MOST_PARAMETERS; i++) {
		if (!find_move(body, entry, &body->bindings.at[i], &move))
			continue;
		vec_each (binding, &body->bindings)
			if (!binding->everywhere)
				drop_before(binding, entry, move);
	}
}
