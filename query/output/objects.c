#include "query/output/objects.h"

#include "query/kprobe/anchors.h"

void json_put_frame(json_object *object, const struct frame *frame)
{
	json_put_text(object, "function", frame->function);
	json_put_text(object, "file", frame->path);
	json_put(object, "line", frame->line ? json_object_new_uint64(frame->line) : NULL);
}

void json_put_position(json_object *object, const struct position *position)
{
	json_put_text(object, "symbol", position->symbol);
	json_put_number(object, "offset", position->offset);
	json_put_text(object, "module", position->module);
	json_put_frame(object, position->frames.count ? position->frames.at : &(struct frame){ 0 });

	json_object *chain = json_put_array(object, "inline_chain");

	for (uint32_t i = 1; i < position->frames.count; i++)
		json_put_frame(json_append(chain), &position->frames.at[i]);
}

static void put_fetch(json_object *variable, struct fetch fetch, struct arena *arena)
{
	json_put_text(variable, "location", fetch.source ? source_text(arena, fetch.source) : NULL);
	json_put_text(variable, "format", format_text(arena, fetch.format));
}

void print_probe_object(FILE *out, struct question *question, const struct event *event,
			const struct probe *probe)
{
	json_object *object = json_begin("probe");
	struct position position = probe_position(question, probe);

	json_put_text(object, "group", event->group);
	json_put_text(object, "event", event->name);
	json_put_bool(object, "return", event->on_return);
	json_put_text(object, "place", probe->place.text);
	json_put_position(object, &position);
	json_put_flag(object, "unsure", probe->site.unsure);
	if (site_lead_in(&probe->site, &(struct site){ 0 }))
		json_put_number(object, "lead_in", probe->site.lead_in);

	json_object *variables = json_put_array(object, "variables");

	vec_each (field, &event->fields) {
		const struct resolved *value = probe->values.at[field - event->fields.at];
		json_object *variable = json_append(variables);

		json_put_text(variable, "name", field->name);
		json_put_text(variable, "type", field->c_type);
		put_fetch(variable,
			  (struct fetch){ value ? value->fetch.source : NULL, field->format },
			  question->arena);
	}
	json_put_text(object, "definition", event_line_text(question->arena, event, probe));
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

void print_site_object(FILE *out, struct question *question, const struct site *site,
		       const listed_vec *variables)
{
	json_object *object = json_begin("site");
	struct position position = position_of_site(question, site);

	json_put_bool(object, "return", site->on_return);
	json_put_text(object, "place",
		      site->tracepoint ? site->tracepoint : site_place(question, site).text);
	json_put_position(object, &position);
	json_put_flag(object, "unsure", site->unsure);

	json_object *array = json_put_array(object, "variables");

	vec_each (listed, variables) {
		const struct visible_variable *visible = &listed->visible;
		json_object *variable = json_append(array);

		json_put_text(variable, "name", visible->name);
		json_put_text(variable, "type", visible->c_type);
		put_fetch(variable,
			  visible->why_not ? (struct fetch){ 0 } : visible->resolved->fetch,
			  question->arena);
		json_put_bool(variable, "global", listed->global);
		if (visible->why_not)
			json_put_text(variable, "unavailable",
				      *visible->why_not ? visible->why_not
							: "it is not in scope here");
		if (listed->ranges.count)
			put_ranges(variable, site, &listed->ranges);
	}
	json_print(out, object);
}

static void print_line_object(FILE *out, const struct source_listing *listing, uint32_t line)
{
	const string_vec *lines = &listing->source->lines;
	bool is_known = line - 1 < lines->count && !source_leaves_out(listing->source, line);
	const char *text = is_known ? lines->at[line - 1] : NULL;
	json_object *object = json_begin("line");

	json_put_frame(object, &(struct frame){ listing->function, listing->path, line, false });
	json_put_number(object, "number", line - listing->base);
	json_put_bool(object, "probeable", u64s_have(&listing->probeable, line));
	json_put(object, "text", text ? json_string(bytes_of(text)) : NULL);

	json_object *labels = json_put_array(object, "labels"),
		    *calls = json_put_array(object, "calls");
	line_fact_vec facts = facts_of_line(&listing->facts, line);

	vec_each (fact, &facts)
		if (fact->kind != FACT_STATEMENT)
			json_object_array_add(fact->kind == FACT_LABEL ? labels : calls,
					      json_text(fact->name));
	json_print(out, object);
}

void print_line_objects(FILE *out, struct arena *arena, const struct source_listing *listing)
{
	uint32_t line = listing->first;

	for (; line <= listing->last && line <= listing->source->lines.count; line++)
		print_line_object(out, listing, line);

	u64_vec bare = listing_bare_lines(listing, line, arena);

	vec_each (number, &bare)
		print_line_object(out, listing, (uint32_t)*number);
}
