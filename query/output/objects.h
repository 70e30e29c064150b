/* The JSON counterparts of listings.h, and of the lines for kprobe_events. */
#ifndef QUERY_OUTPUT_OBJECTS_H
#define QUERY_OUTPUT_OBJECTS_H

#include "query/output/json.h"
#include "query/output/listings.h"
#include "query/resolve/event.h"

void print_probe_object(FILE *out, struct query *query, const struct event *event,
			const struct probe *probe);
void print_site_object(FILE *out, struct query *query, const struct site *site,
		       const listed_vec *variables);
void print_line_objects(FILE *out, const struct source_listing *listing);

/* Adds the members that every address has. */
void json_put_spot(json_object *object, const struct spot *spot);

#endif
