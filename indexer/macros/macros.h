/* The macros of a kernel's headers, as its own compiler would evaluate them. */
#ifndef INDEXER_MACROS_MACROS_H
#define INDEXER_MACROS_MACROS_H

#include "indexer/macros/headers.h"
#include "schema/arch.h"
#include "schema/macro.h"

struct macro_table {
	macro_vec macros;   /* by name */
	string_vec headers; /* those that define constants */
};

/* Runs a compiler for some seconds. Any thread may call it, with an arena of its own. */
bool macros_read(const struct headers *headers, const struct arch *arch, struct arena *arena,
		 struct macro_table *table, struct error *error);

#endif
