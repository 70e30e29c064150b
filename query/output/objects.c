#include "query/output/objects.h"

#include "query/resolve/address.h"

static void put_frame(json_object *object, const struct frame *frame)
{
	json_put_text(object, "function", frame->function);
	json_put_text(object, "file", frame->path);
	json_put(object, "line", frame->line ? json_object_new_uint64(frame->line) : NULL);
}

void json_put_spot(json_object *object, const struct spot *spot)
{
	json_put_text(object, "symbol", spot->symbol);
	json_put_number(object, "offset", spot->offset);
	json_put_text(object, "module", spot->module);
	put_frame(object, spot->frames.count ? spot->frames.at : &(struct frame){ 0 });

	json_object *chain = json_put_array(object, "inline_chain");

	for (uint32_t i = 1; i < spot->frames.count; i++)
		put_frame(json_append(chain), &spot->frames.at[i]);
}

void print_probe_object(FILE *out, struct query *query, const struct event *event,
			const struct probe *probe)
{
	json_object *object = json_begin("probe");
	struct spot spot = probe->site.module ? spot_of_site(query, &probe->site)
					      : spot_of_place(query->arena, probe->place);

	json_put_text(object, "group", event->group);
	json_put_text(object, "event", event->name);
	json_put_bool(object, "return", event->on_return);
	json_put_text(object, "place", probe->place);
	json_put_spot(object, &spot);

	json_object *variables = json_put_array(object, "variables");

	vec_each (column, &event->columns) {
		json_object *variable = json_append(variables);

		json_put_text(variable, "name", column->name);
		json_put_text(variable, "type", column->c_type);
		json_put_text(variable, "location", probe->fetches[column - event->columns.at]);
		json_put_text(variable, "format", column->type);
	}
	json_put_text(object, "definition", event_line(query->arena, event, probe));
	json_print(out, object);
}

static void put_ranges(json_object *variable, const struct site *site, const range_vec *ranges)
{
	json_object *array = json_put_array(variable, "ranges");

	vec_each (range, ranges) {
		struct symbolic start = address_symbol(site->module, range->start, site->function);
		json_object *object = json_append(array);

		json_put_text(object, "symbol", start.symbol);
		json_put_number(object, "start", start.offset);
		json_put_number(object, "end", start.offset + (range->end - range->start));
	}
}

void print_site_object(FILE *out, struct query *query, const struct site *site,
		       const listed_vec *variables)
{
	json_object *object = json_begin("site");
	struct spot spot = spot_of_site(query, site);

	json_put_bool(object, "return", site->on_return);
	json_put_text(object, "place",
		      address_place(query, site->module, site->at.address, site->function));
	json_put_spot(object, &spot);

	json_object *array = json_put_array(object, "variables");

	vec_each (listed, variables) {
		const struct offer *offer = &listed->offer;
		json_object *variable = json_append(array);

		json_put_text(variable, "name", offer->name);
		json_put_text(variable, "type", offer->c_type);
		json_put_text(variable, "location", offer->why_not ? NULL : offer->fetch.text);
		json_put_text(variable, "format", offer->why_not ? NULL : offer->fetch.type);
		json_put_bool(variable, "global", listed->global);
		if (offer->why_not)
			json_put_text(variable, "unavailable",
				      *offer->why_not ? offer->why_not : "it is not in scope here");
		if (listed->ranges.count)
			put_ranges(variable, site, &listed->ranges);
	}
	json_print(out, object);
}

static void print_line_object(FILE *out, const struct source_listing *listing, uint32_t line,
			      bool probeable)
{
	const string_vec *lines = &listing->source->lines;
	const char *text = line - 1 < lines->count ? lines->at[line - 1] : NULL;
	json_object *object = json_begin("line");

	put_frame(object, &(struct frame){ listing->function, listing->path, line, false });
	json_put_number(object, "number", line - listing->base);
	json_put_bool(object, "probeable", probeable);
	json_put(object, "text", text ? json_string(bytes_of(text)) : NULL);
	json_print(out, object);
}

void print_line_objects(FILE *out, const struct source_listing *listing)
{
	const u64_vec *probeable = &listing->probeable;
	uint32_t next = 0;

	for (uint32_t line = listing->first;
	     line <= listing->last && line <= listing->source->lines.count; line++) {
		bool takes_probe = next < probeable->count && probeable->at[next] == line;

		next += takes_probe;
		print_line_object(out, listing, line, takes_probe);
	}
	while (next < probeable->count)
		print_line_object(out, listing, (uint32_t)probeable->at[next++], true);
}
