/* The JSON counterparts of listings.h, and of the lines for kprobe_events. */
#ifndef QUERY_OUTPUT_OBJECTS_H
#define QUERY_OUTPUT_OBJECTS_H

#include "query/events/event.h"
#include "query/output/json.h"
#include "query/output/listings.h"

void print_probe_object(FILE *out, struct question *question, const struct event *event,
			const struct probe *probe);
void print_site_object(FILE *out, struct question *question, const struct site *site,
		       const listed_vec *variables);
void print_line_objects(FILE *out, struct arena *arena, const struct source_listing *listing);

/* Adds "function", "file" and "line". */
void json_put_frame(json_object *object, const struct frame *frame);

/* Adds the members that every address has. */
void json_put_position(json_object *object, const struct position *position);

#endif
