/* An object's symbols, as ELF has them. */
#ifndef QUERY_EXPORT_SYMBOLS_H
#define QUERY_EXPORT_SYMBOLS_H

#include <gelf.h>

#include "query/store/store.h"

struct symbol_table {
	/* The null symbol, one for each of the object's sections, the local ones, and the others.
	 */
	VEC(GElf_Sym) symbols;
	uint32_t locals;
	struct buffer names;
};

/* `headers` gives, for each of the object's sections, the index of its header in the file. */
struct symbol_table symbol_table_of(const struct module *module, const uint32_t *headers,
				    struct arena *arena);

#endif
