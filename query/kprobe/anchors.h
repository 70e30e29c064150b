/*
 * Naming an address so that the kernel finds the same one, wherever KASLR put it. The name is an
 * anchor, a symbol that the kernel cannot mistake for another, and a distance from it.
 */
#ifndef QUERY_KPROBE_ANCHORS_H
#define QUERY_KPROBE_ANCHORS_H

#include "query/sites/symbols.h"

/* [MODULE:]SYMBOL+OFFSET for kprobe_events, or NULL if no symbol is sure to lead there. */
const char *address_place(struct question *question, const struct module *module, uint64_t address,
			  const char *preferred);

/* _stext+N, or NULL outside vmlinux. */
const char *address_from_stext(struct question *question, const struct module *module,
			       uint64_t address);

/* For a fetch argument's @SYMBOL+OFFSET. The symbol is NULL if there is none. */
struct symbolic anchor_of_data(struct question *question, const struct module *module,
			       uint64_t address);

#endif
