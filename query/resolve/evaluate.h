/*
 * Evaluates a location expression without a machine: where DWARF would read a
 * register or memory, the result says so. Every operation is accounted for, so
 * a result is exact or says why there is none.
 */
#ifndef QUERY_RESOLVE_EVALUATE_H
#define QUERY_RESOLVE_EVALUATE_H

#include "query/resolve/site.h"
#include "schema/expression.h"

enum value_kind {
	VALUE_CONSTANT,	 /* `offset` alone */
	VALUE_REGISTER,	 /* number */
	VALUE_ADDRESS,	 /* `number` in `module`, which moves with it */
	VALUE_LOAD,	 /* `size` bytes at `left`, zero-extended */
	VALUE_RAW,	 /* `text`: a fetch that the user wrote */
	VALUE_OPERATION, /* the opcode `number` on `left`, and on `right` if it takes two */
	VALUE_RECORDED,	 /* `size` bytes of the slot `number` of a capture */
};

/*
 * What its kind says, plus `offset`. Values are immutable. `a ? b : c` is the
 * operation OP_BRA on a and on the operation OP_SKIP on b and c.
 */
struct value {
	enum value_kind kind;
	uint64_t number;
	int64_t offset;
	uint32_t size; /* of a load, of what OP_CONVERT gives, or of what an operation takes */
	uint32_t type; /* the value type that an operation gives */
	const struct value *left, *right;
	const struct module *module;
	const char *text;
};

const struct value *value_new(struct arena *arena, struct value value);
const struct value *value_plus(struct arena *arena, const struct value *value, int64_t offset);

/* A simpler value with the same low `bits` bits. */
const struct value *value_low_bits(const struct value *value, uint64_t bits);

enum place_kind {
	PLACE_NONE,    /* see `why` */
	PLACE_MEMORY,  /* at the address `value` */
	PLACE_VALUE,   /* it is `value`, from bit `shift` up */
	PLACE_BYTES,   /* it is `bytes`, in the target's order */
	PLACE_POINTER, /* it points `offset` bytes into `binding`, which may have no address */
	PLACE_PIECES,
};

struct place {
	enum place_kind kind;
	const char *why; /* completes "the variable ..." */
	const struct value *value;
	uint64_t shift;
	struct bytes bytes;
	uint64_t binding; /* 1 + its position in the body, or 0 */
	int64_t offset;
	uint64_t bits; /* of a piece */
	VEC(struct place) pieces;
};

static inline struct place no_place(const char *why)
{
	return (struct place){ .kind = PLACE_NONE, .why = why };
}

/* For PLACE_NONE and PLACE_POINTER. */
static inline const char *place_why_no_number(const struct place *place)
{
	return place->why ? place->why
			  : "points to something that has no address here; what it points to can "
			    "be fetched";
}

/* The expression's addresses are in `module`; its registers and frame are the site's. */
struct place evaluate(struct query *query, const struct site *site, const struct module *module,
		      struct bytes expression);

/* The location that a binding has at a point, or NULL. */
const struct location *location_at(const struct binding *binding, struct point point);

#endif
