/* What the linker says of an address: its symbol, and whether the kernel lets a probe go there. */
#ifndef QUERY_SITES_SYMBOLS_H
#define QUERY_SITES_SYMBOLS_H

#include "query/store/question.h"

struct symbolic {
	const char *symbol; /* NULL if there is none */
	uint64_t offset;
};

/*
 * The symbol that an address is in, for people. Of several at one address,
 * `preferred` or its clone is taken; it may be NULL.
 */
struct symbolic address_symbol(const struct module *module, uint64_t address,
			       const char *preferred);

/* The symbol of that name at an address, or NULL. */
const struct symbol *symbol_named_at(const struct module *module, uint64_t address,
				     const char *name);

/* Whether `symbol` is the function `name`, or a clone or part of it. */
bool symbol_is_of(const char *symbol, const char *name);

/* Gives "f" for "f.isra.0", and NULL for NULL. */
const char *function_of_symbol(struct arena *arena, const char *symbol);

/* Whether a symbol is a piece that the compiler split off a function, and not an entry. */
bool symbol_is_part(const char *symbol);
bool symbol_is_cold(const char *symbol);

/*
 * Whether an oops could print this size for the symbol at an address, as in f+0x10/0x80.
 * The kernel gives the distance to the next symbol.
 */
bool symbol_has_size(const struct module *module, uint64_t address, uint64_t size);

/* The address that SYMBOL+OFFSET means, where the symbol may be a section's name. */
bool address_of_symbol(struct question *question, const struct module *module, const char *symbol,
		       uint64_t *address);

#define PER_CPU_DATA "is per-CPU data, which a kprobe cannot address"

/* Why the data at an address cannot be read at any probe, to follow its name; or NULL. */
const char *address_why_unreadable(const struct module *module, uint64_t address);

/* Whether the running kernel lets root learn where it has put an address. */
bool address_is_told(const struct module *module, uint64_t address);

/* Why the kernel would refuse a probe at an address: a word, and a clause that explains it. */
struct refusal {
	const char *name, *meaning;
	bool narrow; /* of one instruction, not of the whole function */
};

/* NULL if the kernel would take a probe at the address. */
const struct refusal *address_refusal(const struct module *module, uint64_t address);

#endif
