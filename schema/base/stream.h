/* Text that is printed into memory, to be looked at or let out later. */
#ifndef SCHEMA_BASE_STREAM_H
#define SCHEMA_BASE_STREAM_H

#include <stdio.h>

#include "schema/base/bytes.h"

/* It must not be moved while it is open. */
struct memory_stream {
	FILE *out;
	char *text;
	size_t size;
};

void memory_stream_open(struct memory_stream *stream);
void memory_stream_close(struct memory_stream *stream);

/* Empties the stream, and gives what it held. That lasts until more is printed. */
struct bytes memory_stream_take(struct memory_stream *stream);

#endif
