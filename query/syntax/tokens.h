/* The parts of an expression that hold no other: operators, literals and names of types. */
#ifndef QUERY_SYNTAX_TOKENS_H
#define QUERY_SYNTAX_TOKENS_H

#include "query/syntax/expression.h"

/* How tightly an operator binds, as in C. */
enum precedence {
	BINDS_CHOICE = 1,
	BINDS_OR_ELSE,
	BINDS_AND_ALSO,
	BINDS_OR,
	BINDS_XOR,
	BINDS_AND,
	BINDS_EQUALITY,
	BINDS_ORDER,
	BINDS_SHIFT,
	BINDS_SUM,
	BINDS_PRODUCT,
	BINDS_UNARY,
};

enum precedence operator_precedence(enum binary_operator op);

/* Steps over an operator, if one comes next that binds at least so tightly. */
bool scan_operator(struct scanner *in, enum precedence least, enum binary_operator *op);

/* Reads an integer, a character or a string into a node. The scanner is at its first character. */
bool scan_literal(struct scanner *in, struct expression *node);

/* Reads words and stars. False, with nothing consumed, if there is no word. */
bool scan_type_name(struct scanner *in, struct type_name *type);

/* The same for a whole text. */
bool type_name_parse(const char *text, struct arena *arena, struct type_name *type,
		     struct error *error);

/* After "sizeof": reads (TYPE), if that can be nothing else. */
bool scan_sized_type(struct scanner *in, struct type_name *type);

/* Whether a name is spelled as the kernel's typedefs mostly are. */
bool type_name_looks_like_typedef(const char *name);

/* (u32)-1 is a cast and (count)-1 a difference, and only a declaration tells C so. */
enum cast_reading { NO_CAST, SURE_CAST, CAST_IF_TYPEDEF };

/* After "(": reads what may be TYPE), and leaves the scanner anywhere if it is not. */
enum cast_reading scan_cast(struct scanner *in, struct type_name *type);

/* The length of the @FILE that may follow a name, as in state@fs/open.c. 0 if there is none. */
size_t file_suffix_length(const char *text);

/* The length of a quoted text, or of a bare word up to a blank or ()&|. 0 if there is none. */
size_t word_length(const char *text);

/* GCC's name for a type that C lets one write in several ways; for any other, the name itself. */
const char *type_other_spelling(const char *name);

#endif
