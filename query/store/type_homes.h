/*
 * Types across indexes. Each index numbers its own types, and has only those that its objects
 * use. These functions let several indexes answer as one index of all their objects would.
 */
#ifndef QUERY_STORE_TYPE_HOMES_H
#define QUERY_STORE_TYPE_HOMES_H

#include "query/store/question.h"

/* A type, and the index that has it. */
struct type_home {
	struct store *store;
	uint32_t type;
};

/* What to look for: a tag of the kind TYPE_STRUCT, TYPE_UNION or TYPE_ENUM, or TYPE_TYPEDEF. */
struct type_wanted {
	const char *name;
	enum type_kind kind;
};

/*
 * Finds the type in the indexes other than `own`. vmlinux's index is preferred, and a tag counts
 * only where it is defined. `home->store` is NULL if none has it. Fails if modules disagree.
 */
bool type_home_elsewhere(struct question *question, const struct store *own,
			 struct type_wanted wanted, struct type_home *home);

/*
 * An index keeps the types of a module that a later index has replaced, and does not say which
 * they are. This fails if the type may be such a one, and the later index has changed it.
 */
bool type_home_is_current(struct question *question, struct type_home home);

/* Whether a tag that its index only declares may take a definition from another index. */
bool type_home_may_borrow(struct question *question, struct type_home tag);

#endif
