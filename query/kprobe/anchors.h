/*
 * Naming an address so that the kernel finds the same one, wherever KASLR put it. The name is an
 * anchor, a symbol that the kernel cannot mistake for another, and a distance from it.
 */
#ifndef QUERY_KPROBE_ANCHORS_H
#define QUERY_KPROBE_ANCHORS_H

#include "query/sites/site.h"
#include "query/sites/symbols.h"

/* Where a kprobe goes. All zeros is nowhere. */
struct place {
	struct symbolic anchor;
	const char *text; /* [MODULE:]SYMBOL+OFFSET, as kprobe_events takes it */
};

/* `module` is "" for vmlinux. */
struct place place_of(struct arena *arena, const char *module, struct symbolic anchor);

/* Gives nowhere if no symbol is sure to lead to the address. */
struct place address_place(struct question *question, const struct module *module, uint64_t address,
			   const char *preferred);

/* The same for a site, by the name of its function if that serves. */
struct place site_place(struct question *question, const struct site *site);

/* Gives _stext+N, or nowhere outside vmlinux. */
struct place address_from_stext(struct question *question, const struct module *module,
				uint64_t address);

/* For a fetch argument's @SYMBOL+OFFSET. The symbol is NULL if there is none. */
struct symbolic anchor_of_data(struct question *question, const struct module *module,
			       uint64_t address);

#endif
