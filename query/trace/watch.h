/* A watch is a trace whose hits are the writes to one object, with the values `old` and `new`. */
#ifndef QUERY_TRACE_WATCH_H
#define QUERY_TRACE_WATCH_H

#include "query/decode/addresses.h"
#include "query/trace/hit.h"

struct watch {
	struct argument argument;
	struct value object;	    /* as some site has it */
	const struct term *address; /* of its first byte there */
	uint32_t size, shift;	    /* in bytes; and in bits, of a bitfield within those */
	uint32_t copies;	    /* the number of CPUs, if each has its own; else 1 */
	bool waits;		    /* the watch waits for a hit that gives its address */
};

/* Adds the event of the writes. If there are events already, their first hit gives the address. */
bool watch_define(struct question *question, const char *text, event_vec *events,
		  struct watch *watch);

/* Gives the site of the writes its values. */
bool watch_plan_values(struct question *question, const struct watch *watch,
		       traced_site_vec *sites);

/* Gives each of the other sites the object's address as its one value. */
void watch_plan_address(struct question *question, const struct watch *watch,
			traced_site_vec *sites);

/* Gives the present addresses of the copies, for a watch that does not wait. */
bool watch_addresses(struct question *question, const struct kernel *kernel,
		     const struct watch *watch, u64_vec *addresses);

/* Fails if writes to the object would not go to that address of the running kernel. */
bool watch_check_address(struct question *question, const struct kernel *kernel,
			 const struct watch *watch, uint64_t address);

/* The module whose own variable it is, or NULL. */
const struct module *watch_module(const struct watch *watch);

#endif
