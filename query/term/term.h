/*
 * A term: a number as a tree over what the kernel has when a probe is hit. A variable's location
 * in DWARF, an argument's members and the kernel's own forms all become terms, and the back ends
 * read nothing else. With skb in register 5, and dev 16 bytes into it, skb->dev is
 *
 *	LOAD 8 bytes
 *	  REGISTER 5, plus 16
 */
#ifndef QUERY_TERM_TERM_H
#define QUERY_TERM_TERM_H

#include "query/store/store.h"
#include "schema/expression.h"

enum term_kind {
	TERM_CONSTANT,	/* `offset` alone */
	TERM_REGISTER,	/* by DWARF's `number`; NO_REGISTER if it has only the kernel's `name` */
	TERM_ADDRESS,	/* `number` in `module`, which moves with it */
	TERM_LOAD,	/* `size` bytes at `left`, zero-extended */
	TERM_OPERATION, /* the opcode `number` on `left`, and on `right` if it takes two */
	TERM_ENTRY,	/* what `left` was when this call entered the function */
	TERM_CARRIED,	/* what the start of this span put aside as `number`; 0 is its time */
	TERM_EVENT,	/* the address of the record of a tracepoint's event */
	TERM_RESULT,	/* what the function returns */
	TERM_CONTEXT,	/* a fact about what hit the probe: `number` is an enum context */

	/*
	 * The per-CPU address `left` on the CPU `right`, or with NULL on this one. The kernel's
	 * table of the CPUs' offsets is at `number` in `module`.
	 */
	TERM_PER_CPU,

	/*
	 * 1 if the text at `left` is `name`, or with `number` set matches that glob; else 0. The
	 * text ends after `size` bytes at the latest, unless that is 0. If there is a `right`, the
	 * text has that many bytes and `name` has `byte`, and a NUL ends neither.
	 */
	TERM_MATCH,

	/*
	 * At the start of a span: a copy of the text `left`, in `size` bytes. If `byte` is set, a
	 * text that fills them may be longer, and so is unknown. At the end, without a `left`: the
	 * address of the copy that was put aside as `number`.
	 */
	TERM_CARRIED_TEXT,

	/* The address of a text: the path of the dentry `left`, in the struct mount `right`. */
	TERM_PATH,

	/* Only the kernel's own forms give these: */
	TERM_ARGUMENT,	 /* `number`, from 1, by the calling convention */
	TERM_STACK,	 /* the stack pointer */
	TERM_STACK_WORD, /* `number` words up from it */
	TERM_IMMEDIATE,	 /* `number` */
	TERM_SYMBOL,	 /* the address of `name`; an index gives `module` and `number` too */
	TERM_TEXT,	 /* not a number, but the text `name` */
	TERM_COMM,	 /* not a number, but the task's name */

	TERM_KEPT,     /* what a back end has put aside at the offset `number` of its memory */
	TERM_RECORDED, /* `size` bytes of the slot `number` of a record, from its byte `byte` on */
};

enum context {
	CONTEXT_TASK,
	CONTEXT_PID,
	CONTEXT_TGID,
	CONTEXT_UID,
	CONTEXT_CGROUP,
	CONTEXT_CPU,
	CONTEXT_TIME,
	CONTEXT_FUNCTION /* which has returned, with ATTACH_MANY_RETURNS */
};

/*
 * What its kind says, plus `offset`. Terms are immutable. `a ? b : c` is the
 * operation OP_BRA on a and on the operation OP_SKIP on b and c. OP_SWAP reverses bytes.
 */
struct term {
	enum term_kind kind;
	uint32_t size; /* of a load, of what OP_CONVERT gives, or of what an operation takes */
	uint32_t type; /* the value type that an operation gives; see schema/expression.h */
	uint16_t byte;
	bool user; /* a load or a match is of user memory */
	uint64_t number;
	int64_t offset;
	const struct term *left, *right;
	const struct module *module;
	const char *name;
	const char *spelling; /* a kernel form as it was typed, without `offset`; or NULL */
};

typedef VEC(const struct term *) term_vec;

/* What has come of computing a term. A fault is a read of memory that is not there. */
enum value_status { STATUS_KNOWN, STATUS_FAULT, STATUS_UNKNOWN };

/* Some bits of a term. */
struct part {
	const struct term *term;
	uint32_t shift, bits;
};

typedef VEC(struct part) part_vec;

const struct term *term_new(struct arena *arena, struct term term);
const struct term *term_plus(struct arena *arena, const struct term *term, int64_t offset);
const struct term *term_load(struct arena *arena, const struct term *address, uint32_t size,
			     bool user);

/* `term` may be NULL. */
static inline bool term_is_constant(const struct term *term)
{
	return term && term->kind == TERM_CONSTANT;
}

static inline bool term_is_text(const struct term *term)
{
	return term->kind == TERM_TEXT || term->kind == TERM_COMM;
}

bool terms_equal(const struct term *a, const struct term *b);

/* Whether any part of a term is of that kind. */
bool term_has(const struct term *term, enum term_kind kind);

/* A test for display_has_term(). */
bool term_reads_event(const struct term *term, const void *unused);

/* Whether any part of a term is `part`, whatever is added to it. */
bool term_contains(const struct term *term, const struct term *part);

/* A simpler term with the same low `bits` bits. */
const struct term *term_low_bits(const struct term *term, uint64_t bits);

/* The same number as of the function's entry, for a probe that is hit later. */
const struct term *term_at_entry(struct arena *arena, const struct term *term,
				 const struct arch *arch);

/* Whether a term reads the stack pointer. */
bool term_uses_stack(const struct term *term, const struct arch *arch);

#endif
