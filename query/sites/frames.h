/* A frame as the kernel prints it, SYMBOL+0xOFFSET/0xSIZE [MODULE], and the code that it means. */
#ifndef QUERY_SITES_FRAMES_H
#define QUERY_SITES_FRAMES_H

#include "query/sites/position.h"

struct printed_frame {
	const char *symbol; /* or a section's name */
	const char *module; /* or NULL */
	uint64_t offset;
	uint64_t size; /* or 0 */
	bool returns;  /* it is known to be a return address, and means the call before it */
};

/*
 * The size and the module choose among symbols of one name. Fails if the frame is
 * another build's. The position has no symbol if the offset leads out of the section.
 */
bool frame_position(struct question *question, const struct printed_frame *frame,
		    struct position *position);

/* The same for a link-time address, or an offset into the .text of -m's module. */
bool linked_position(struct question *question, uint64_t address, bool returns,
		     struct position *position);

/* Whether the next frame outward was interrupted, so that its address is no return address. */
bool frame_is_interrupt_entry(const char *symbol);

/* Whether the kernel puts this symbol in place of a return address, to catch the return. */
bool frame_is_trampoline(const char *symbol);

#endif
