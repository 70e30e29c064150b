/* Naming an address so that the kernel finds the same one, wherever KASLR put it. */
#ifndef QUERY_RESOLVE_ADDRESS_H
#define QUERY_RESOLVE_ADDRESS_H

#include "query/resolve/query.h"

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

/* Whether `symbol` is the function `name`, or a clone or part of it. */
bool symbol_is_of(const char *symbol, const char *name);

/* Whether a symbol is a piece that the compiler split off a function, and not an entry. */
bool symbol_is_part(const char *symbol);
bool symbol_is_cold(const char *symbol);

/*
 * Whether an oops could print this size for the symbol at an address, as in f+0x10/0x80.
 * The kernel gives the distance to the next symbol.
 */
bool symbol_has_size(const struct module *module, uint64_t address, uint64_t size);

/* [MODULE:]SYMBOL+OFFSET for kprobe_events, or NULL if no symbol is sure to lead there. */
const char *address_place(struct query *query, const struct module *module, uint64_t address,
			  const char *preferred);

/* _stext+N, or NULL outside vmlinux. */
const char *address_from_stext(struct query *query, const struct module *module, uint64_t address);

/*
 * The fetch @SYMBOL+OFFSET that reads `offset` bytes into the data at `address`.
 * NULL, with the reason in `*why`, if a probe cannot read there.
 */
const char *address_fetch(struct query *query, const struct module *module, uint64_t address,
			  int64_t offset, const char **why);

/* Why the kernel would refuse a probe at an address: a word, and a phrase that explains it. */
struct refusal {
	const char *name, *meaning;
	bool narrow; /* of one instruction, not of the whole function */
};

/* NULL if it would take it. */
const struct refusal *address_refusal(const struct module *module, uint64_t address);

#endif
