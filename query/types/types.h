/* Types as one unit sees them: what a tag means depends on who asks. */
#ifndef QUERY_TYPES_TYPES_H
#define QUERY_TYPES_TYPES_H

#include "query/store/question.h"

struct typed {
	struct store *store;
	uint32_t type;
	uint64_t unit;		    /* a reference to the unit whose definitions apply */
	uint32_t stars;		    /* pointers to it, which a cast or & adds */
	const struct type *builtin; /* in place of the first three: a type that C gives a result */
};

/* What is left of a type without its typedefs, qualifiers and tag. */
struct shape {
	enum type_kind kind;
	const struct type *type; /* for a pointer that a cast made, NULL */
	struct typed target; /* of a pointer or array; for a struct, where its members' types are */
	uint64_t size;	     /* in bytes; 0 if it is not known */
	const char *problem; /* for TYPE_TAG: why it has no definition here */
};

struct shape type_shape(struct question *question, struct typed typed);

static inline bool shape_is_aggregate(const struct shape *shape)
{
	return shape->kind == TYPE_STRUCT || shape->kind == TYPE_UNION || shape->kind == TYPE_ARRAY;
}

/* The first is false for any enum, and the second is true for one that C gives a sign. */
bool shape_is_signed(const struct shape *shape);
bool shape_has_sign(const struct shape *shape);

/* Whether a glob matches the name of the type, or of one that it is a typedef of. */
bool type_is_called(struct typed typed, const char *pattern);

/* Whether the type is kept in the other byte order, as __be16 is on x86. */
bool type_is_swapped(struct question *question, struct typed typed);

/* The type that a type refers to, one step further in. `typed` must have no `stars`. */
struct typed type_target(struct typed typed);

/* "struct", "union" or "enum". */
const char *type_keyword(uint32_t kind);

/* As perf probe writes it: `struct file*`, without qualifiers. */
const char *type_spelling(struct question *question, struct typed typed);

/* A member or an element, and where it lies in what holds it. */
struct subobject {
	struct typed typed;
	uint64_t bit_offset;
	uint32_t bit_size; /* 0 unless a bitfield */
};

struct subobject type_subobject(const struct shape *owner, const struct member *member);

/* Looks through anonymous members too. `owner` is the struct or union. */
bool type_member(struct question *question, struct typed owner, const char *name,
		 struct subobject *field);

static inline bool type_has_member(struct question *question, struct typed owner, const char *name)
{
	return type_member(question, owner, name, &(struct subobject){ 0 });
}

/* C's integer type of 1, 2, 4 or 8 bytes, on a target whose long has `word`. */
struct typed type_integer(unsigned size, bool is_signed, unsigned word);

/* An unsigned number of nanoseconds, which is shown with a unit. */
struct typed type_duration(void);

/* The type that a cast names, as seen from a unit. */
bool type_named(struct question *question, const struct type_name *cast,
		const struct module *module, uint32_t unit, struct typed *typed);

/* Whether a cast in this module can name a type without a keyword so. */
bool type_exists(struct question *question, const struct module *module, const char *name);

#endif
