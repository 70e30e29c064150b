/*
 * How the statements of a function nest, and so which can run straight after which. DWARF does
 * not say, but GCC gives the column at which each statement starts, and the kernel's source is
 * indented strictly.
 */
#ifndef INDEXER_CODE_NESTING_H
#define INDEXER_CODE_NESTING_H

#include "indexer/code/flow.h"
#include "indexer/code/owners.h"

#define NO_LINE UINT32_MAX

/* A line that has statement rows. Lines refer to each other by their numbers in the nesting. */
struct line {
	uint64_t position; /* file << 32 | line */
	const struct owner *owner;
	uint32_t indent;
	uint32_t head;	    /* the function's own line */
	uint32_t statement; /* itself, or the line that it continues */
	uint32_t parent;    /* the statement that it is nested in, or the head */
	uint32_t previous;  /* the start of the statement before it in its block, or its parent */
	uint32_t chain;	    /* itself, or for an `else if` the first `if` */
	uint32_t end;	    /* the last line that is nested in it, or itself */
	bool labelled;
	bool has_code; /* some instruction is its own, or inlined at it */
	bool tests;    /* one of its own is a conditional branch */
};

struct nesting {
	VEC(struct line) lines; /* by position */
	uint32_t *line_of_row;	/* for statement rows that have an owner */
	uint32_t *line_of_test; /* for each step: the line whose branch it is, or NO_LINE */
};

/* How the source lets one line come straight after another. */
enum succession {
	SUCCEEDS_NEVER,
	SUCCEEDS_ITSELF,
	SUCCEEDS_IN_TURN,  /* as the next statement, or as a loop's head after its body */
	SUCCEEDS_WITHIN,   /* as the first statement under a test or a loop's head */
	SUCCEEDS_AS_ARM,   /* only if it is the first of an `else` or a `case` */
	SUCCEEDS_AS_LOOP,  /* only if it is the first of a loop's body */
	SUCCEEDS_SKIPPING, /* only if the compiler knew the outcome of the tests between them */
	SUCCEEDS_ANYHOW,   /* it has a label, or the nesting does not tell */
};

struct nesting nesting_of(const struct body *body, const struct attribution *attribution,
			  const struct flow_graph *graph, struct arena *arena);

/* For two lines of one owner. */
enum succession nesting_succession(const struct nesting *nesting, uint32_t from, uint32_t to);

/* Whether a line is its function's head or first statement. */
bool nesting_is_start(const struct nesting *nesting, uint32_t line);

#endif
