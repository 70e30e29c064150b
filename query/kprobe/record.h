/* From a display to the slots that a kprobe records for it, and the arithmetic left for later. */
#ifndef QUERY_KPROBE_RECORD_H
#define QUERY_KPROBE_RECORD_H

#include "query/kprobe/slots.h"
#include "query/show/display.h"

/*
 * Makes the copy of a display that reads slots, and adds those. Items that cannot be recorded
 * become absent, and a list or record is cut where the slots are full. A failure leaves the slots
 * as they were; its error is ERROR_LIMIT if they are full, and else ERROR_UNAVAILABLE.
 */
bool display_record(struct question *question, const struct site *site,
		    const struct display *display, struct fetch_slots *slots, struct display *copy);

#endif
