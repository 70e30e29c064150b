/*
 * A body: one function's machine code as DWARF describes it, with all that was
 * inlined into it. A clone or a split-off part is a body of its own.
 *
 * Optimised code has several statements at one address. They are told apart by
 * their view, the position of a row among the rows at its address, and a
 * variable's location may change from one view to the next.
 */
#ifndef SCHEMA_BODY_H
#define SCHEMA_BODY_H

#include "schema/block.h"
#include "schema/format.h"

enum {
	BODY_COLUMNS = 6,
	MAX_VIEW = 0xffff,
	MAX_SCOPE_DEPTH = 256,
	MAX_BODY_ITEMS = 1 << 20, /* of each kind: points, rows, scopes, bindings, locations */
};

struct view_address {
	uint64_t address;
	uint32_t view;
};

static inline int view_order(struct view_address a, struct view_address b)
{
	return a.address != b.address ? ORDER(a.address, b.address) : ORDER(a.view, b.view);
}

enum row_flag {
	ROW_STATEMENT = 1,
	ROW_CONTINUES = 2, /* a statement whose line's execution another row stands for */
	ROW_PROLOGUE_END = 4,
};

struct row {
	uint64_t address;
	uint32_t file, line;
	uint16_t view;
	uint16_t column; /* not stored: the indexer's own */
	uint8_t flags;
};

typedef VEC(struct row) row_vec;

struct location {
	struct view_address start, end; /* half open; never reversed */
	struct bytes expression;
};

/* Where one variable of one scope is. */
struct binding {
	uint32_t variable; /* its position in the function of that scope */
	bool everywhere;   /* DWARF gives one location and no range */
	VEC(struct location) locations;
};

enum scope_kind {
	SCOPE_BLOCK,
	SCOPE_FUNCTION, /* the body itself: scope 0 */
	SCOPE_INLINE,
	SCOPE_RESUMED, /* the split-off part of a function, inlined back: not a call */
};

struct scope {
	uint32_t kind, depth;
	uint32_t parent;   /* scope 0 is its own */
	uint32_t instance; /* the nearest scope that is no block, from this one outward */
	uint32_t function; /* of that scope; 0 for code that DWARF gives only lines for */
	uint32_t unit;	   /* whose types and globals that function sees */
	uint32_t block;	   /* which of that function's blocks this is */
	uint32_t call_file, call_line;
	VEC(struct range) ranges;
	VEC(struct view_address)
	entries; /* none for a block; more than one if the code was duplicated */
	uint32_t first_binding, bindings;
};

/* Whether it has the place of a call, as a copy and a resumed part do. */
static inline bool scope_is_inlined(const struct scope *scope)
{
	return scope->kind == SCOPE_INLINE || scope->kind == SCOPE_RESUMED;
}

#define NO_REGISTER UINT32_MAX

/* From `address` on, the canonical frame address is a register plus an offset. */
struct frame_rule {
	uint64_t address;
	uint32_t reg; /* NO_REGISTER if the rule is unknown or of another form */
	int64_t offset;
};

struct body {
	VEC(struct scope) scopes;     /* in preorder; at least one */
	VEC(struct binding) bindings; /* in the order of their scopes */
	row_vec rows;		      /* by address and view, with no view left out */
	struct binding frame_base;
	VEC(struct frame_rule) frame_rules; /* by address; kept for stack slots and entry values */
};

/* Where the body's own function is entered. */
static inline struct view_address body_entry(const struct body *body)
{
	return body->scopes.at->entries.at[0];
}

/* Whether the body is within the format's limits, as body_encode() requires. */
bool body_fits(const struct body *body);

/* Appends the body's columns to the draft. Leaves `scratch` as it was. */
void body_encode(const struct body *body, struct draft *draft, struct arena *scratch);

/* The lengths of a decoded body's arrays, which its record does not state. */
struct body_room {
	uint32_t rows, ranges, bindings, locations, expression_bytes;
};

/* Enough for this record, and mostly two or three times that. */
struct body_room body_room_for(const struct record *record);

/*
 * False on damage. `*room` must be enough, and is lowered to what was used. The body is in `arena`,
 * and `scratch`, which may be the same, has what was needed on the way.
 */
bool body_decode(struct record *record, struct body_room *room, struct arena *arena,
		 struct arena *scratch, struct body *body);

/* The rows and scopes alone, and each address at which one of them starts or ends. */
bool body_decode_code(struct record *record, struct arena *arena, struct body *body,
		      u64_vec *addresses);

/* Whether an instruction at this address is the scope's. */
bool scope_holds(const struct scope *scope, uint64_t address);

/* Whether a statement at this address can be the scope's: ends of ranges count too. */
bool scope_touches(const struct scope *scope, uint64_t address);

/* Whether `scope` is `outer` or lies within it. */
bool scope_within(const struct body *body, uint32_t scope, uint32_t outer);

#define NO_SCOPE UINT32_MAX

/*
 * Which of `instances`, scopes of one function in preorder, a row of that
 * function's source belongs to. NO_SCOPE if the DWARF leaves it open.
 */
uint32_t instance_of_row(const struct body *body, const u64_vec *instances, const struct row *row);

/* The instance whose call a scope is part of: it looks through blocks and resumed parts. */
uint32_t scope_call(const struct body *body, uint32_t scope);

#endif
