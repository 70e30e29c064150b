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
	EXPRESSION_NAME, /* name */
	EXPRESSION_WORD, /* what a name is compared with; its meaning depends on that name's type */
	EXPRESSION_GROUP,  /* (left) */
	EXPRESSION_MEMBER, /* left.name */
	EXPRESSION_ARROW,  /* left->name */
	EXPRESSION_INDEX,  /* left[number] */
	EXPRESSION_DEREF,  /* *left */
	EXPRESSION_CAST,   /* (type)left */
	EXPRESSION_NOT,	   /* !left */
	EXPRESSION_BINARY, /* left operator right */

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
	OPERATOR_AND,
	OPERATOR_MATCH,
	OPERATOR_EQUAL,
	OPERATOR_UNEQUAL,
	OPERATOR_LESS_OR_EQUAL,
	OPERATOR_GREATER_OR_EQUAL,
	OPERATOR_LESS,
	OPERATOR_GREATER,
};

struct type_name {
	const char *keyword; /* "struct", "union", "enum" or "" */
	const char *name;
	uint32_t stars;
};

struct expression {
	enum expression_kind kind;
	const char *spelling; /* all of it, as it was typed */
	const struct expression *left, *right;
	const char *name;
	int64_t number;
	bool user;
	enum binary_operator op;
	struct type_name type;
};

static inline bool expression_is_kernel_form(const struct expression *expression)
{
	return expression->kind >= EXPRESSION_REGISTER;
}

/* What is within any parentheses around an expression. */
const struct expression *expression_ungrouped(const struct expression *expression);

/* The name or kernel form that its members, indexes and casts start from. */
const struct expression *expression_root(const struct expression *expression);

/* Whether it is $name. */
bool expression_is_special(const struct expression *expression, const char *name);

const char *operator_text(enum binary_operator op);

/* <, <=, > and >=. */
static inline bool operator_orders(enum binary_operator op)
{
	return op >= OPERATOR_LESS_OR_EQUAL && op <= OPERATOR_GREATER;
}

/* Reads the value of an argument, and stops at what is none of it. NULL on failure. */
const struct expression *expression_scan(struct scanner *scanner);

/* Parses all of a filter. NULL on failure. */
const struct expression *filter_parse(const char *text, struct arena *arena, struct error *error);

/* Fails with the message for a filter that compares no name with a value at `text`. */
bool filter_needs_comparison(const char *text, struct error *error);

#endif
