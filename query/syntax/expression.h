/*
 * The one grammar of arguments and filters, and its syntax tree. For example,
 * ((struct tcp_sock *)sk)->snd_cwnd is
 *
 *	ARROW snd_cwnd
 *	  GROUP
 *	    CAST struct tcp_sock *
 *	      NAME sk
 *
 * Nothing here looks at an index. Whatever can reach kprobe_events has been checked to be one
 * word that the kernel reads as probedex does.
 */
#ifndef QUERY_SYNTAX_EXPRESSION_H
#define QUERY_SYNTAX_EXPRESSION_H

#include "query/syntax/scanner.h"

enum expression_kind {
	EXPRESSION_NAME,    /* name, which may end in @FILE */
	EXPRESSION_NUMBER,  /* number, of the type that `literal` says */
	EXPRESSION_TEXT,    /* "name", with its escapes */
	EXPRESSION_WORD,    /* a literal that C lacks: a network address, or text without quotes */
	EXPRESSION_GROUP,   /* (left) */
	EXPRESSION_MEMBER,  /* left.name */
	EXPRESSION_ARROW,   /* left->name */
	EXPRESSION_INDEX,   /* left[right] */
	EXPRESSION_DEREF,   /* *left */
	EXPRESSION_CAST,    /* (type)left */
	EXPRESSION_ADDRESS, /* &left */
	EXPRESSION_NOT,	    /* !left */
	EXPRESSION_COMPLEMENT,	/* ~left */
	EXPRESSION_MINUS,	/* -left */
	EXPRESSION_PLUS,	/* +left */
	EXPRESSION_BINARY,	/* left op right */
	EXPRESSION_CHOICE,	/* left ? right : third */
	EXPRESSION_SIZEOF,	/* sizeof left; without a left, sizeof(type) */
	EXPRESSION_OFFSETOF,	/* offsetof(type, right) */
	EXPRESSION_CONTAINER,	/* container_of(left, type, right) */
	EXPRESSION_CALL,	/* name(left), of an accessor or of ntohs and its kin */
	EXPRESSION_PER_CPU,	/* per_cpu(left, right); without a right, this_cpu_read(left) */
	EXPRESSION_PER_CPU_PTR, /* per_cpu_ptr(left, right); without a right, this_cpu_ptr(left) */
	EXPRESSION_ENTRY,	/* $entry(left) */
	EXPRESSION_FIRST,	/* $first(left, right); for more, the right is another such node */
	EXPRESSION_PASSED,	/* $call.name */

	/* The kernel's own forms: */
	EXPRESSION_REGISTER,	   /* %name */
	EXPRESSION_SPECIAL,	   /* $name */
	EXPRESSION_IMMEDIATE,	   /* \number */
	EXPRESSION_IMMEDIATE_TEXT, /* \"name" */
	EXPRESSION_AT,		   /* @name+number, or without a name @number */
	EXPRESSION_FETCH,	   /* +number(left), or +unumber(left) if `user` */
};

enum binary_operator {
	OPERATOR_OR_ELSE,
	OPERATOR_AND_ALSO,
	OPERATOR_SHIFT_LEFT,
	OPERATOR_SHIFT_RIGHT,
	OPERATOR_OR,
	OPERATOR_XOR,
	OPERATOR_ADD,
	OPERATOR_SUBTRACT,
	OPERATOR_MULTIPLY,
	OPERATOR_DIVIDE,
	OPERATOR_REMAINDER,
	OPERATOR_AND,
	OPERATOR_MATCH,
	OPERATOR_EQUAL,
	OPERATOR_UNEQUAL,
	OPERATOR_LESS_OR_EQUAL,
	OPERATOR_GREATER_OR_EQUAL,
	OPERATOR_LESS,
	OPERATOR_GREATER,
};

/* What the spelling of an integer says of its type. */
struct literal {
	bool decimal, is_unsigned;
	uint8_t longs;
};

struct type_name {
	const char *keyword; /* "struct", "union", "enum" or "" */
	const char *name;
	uint32_t stars;
};

struct expression {
	enum expression_kind kind;
	const char *spelling; /* all of it, as it was typed */
	const struct expression *left, *right, *third;
	const char *name;
	int64_t number;
	bool user;
	struct literal literal;
	enum binary_operator op;
	struct type_name type;

	/* Only in a root: the tree has a (NAME) before an operator, which may be a cast. */
	bool guessed;
	bool is_filter; /* with `guessed`: the tree is to be parsed again as a filter */
};

bool expression_is_kernel_form(const struct expression *expression);

/* Whether a node is a member, an element, a dereference, a cast or parentheses, all of `left`. */
bool expression_is_step(const struct expression *expression);

/* Whether a node is an operator of arithmetic or logic, with one operand or two. */
bool expression_computes(const struct expression *expression);

/* What is within any parentheses around an expression. */
const struct expression *expression_ungrouped(const struct expression *expression);

/* What an expression's members, indexes and casts start from. */
const struct expression *expression_root(const struct expression *expression);

/* Whether any node is the variable or the $ form of this name; with NULL, any variable. */
bool expression_mentions(const struct expression *expression, const char *name);

/* The parts of NAME@FILE, which asks for what is private to that file. */
struct qualified_name {
	const char *name;
	const char *file; /* or NULL */
};

struct qualified_name name_split(struct arena *arena, const char *name);

/* Whether a node is $name. */
bool expression_is_special(const struct expression *expression, const char *name);

/* For an error about a call. */
#define BUILT_IN_CALLS                                                                        \
	"sizeof, offsetof, container_of, per_cpu, per_cpu_ptr, this_cpu_ptr, this_cpu_read, " \
	"$entry, $first, and ntohs and its kin"

const char *operator_text(enum binary_operator op);

/* == and !=. */
static inline bool operator_equates(enum binary_operator op)
{
	return op == OPERATOR_EQUAL || op == OPERATOR_UNEQUAL;
}

/* <, <=, > and >=. */
static inline bool operator_orders(enum binary_operator op)
{
	return op == OPERATOR_LESS || op == OPERATOR_LESS_OR_EQUAL || op == OPERATOR_GREATER ||
	       op == OPERATOR_GREATER_OR_EQUAL;
}

/* Any of those six, or ~. */
static inline bool operator_compares(enum binary_operator op)
{
	return operator_equates(op) || operator_orders(op) || op == OPERATOR_MATCH;
}

/* Reads the value of an argument, and stops at what is none of it. NULL on failure. */
const struct expression *expression_scan(struct scanner *scanner);

/* Parses all of a filter; NULL on failure. */
const struct expression *filter_parse(const char *text, struct arena *arena, struct error *error);

/* The filter that both must pass. */
const struct expression *filters_join(struct arena *arena, const struct expression *left,
				      const struct expression *right);

/* Tells whether a name is that of a type where an expression is used. */
struct typedefs {
	bool (*has)(const void *context, const char *name);
	const void *context;
};

/* Parses an expression that was `guessed` again, knowing its typedefs. NULL on failure. */
const struct expression *expression_reparse(const struct expression *guessed,
					    struct typedefs typedefs, struct arena *arena,
					    struct error *error);

#endif
