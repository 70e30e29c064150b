/* One object's DWARF 5, from the index. */
#ifndef QUERY_EXPORT_DEBUG_INFO_H
#define QUERY_EXPORT_DEBUG_INFO_H

#include "query/export/output.h"

struct progress {
	void (*report)(void *listener, uint32_t done, uint32_t total);
	void *listener;
};

/*
 * Writes every section but .debug_frame. The object's units keep their order, and one more has the
 * types that they share. Its paths are relative to `directory`.
 */
void debug_info_write(struct output *output, const char *directory, struct progress progress);

/* Writes .debug_frame. */
void frames_write(struct output *output);

#endif
