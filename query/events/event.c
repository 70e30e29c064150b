#include "query/events/event.h"

struct position probe_position(struct question *question, const struct probe *probe)
{
	return probe->site.module ? position_of_site(question, &probe->site) : probe->unindexed;
}

/* Bit N of `missing` is set if field N has no value; `missing1` goes on from field 32. */
static void add_missing(struct arena *arena, const struct probe *probe, struct kprobe_line *line)
{
	for (uint32_t first = 0; first < probe->values.count; first += 32) {
		uint32_t bits = 0;

		for (uint32_t i = first; i < probe->values.count && i < first + 32; i++)
			if (!probe->values.at[i])
				bits |= UINT32_C(1) << (i - first);
		vec_push(arena, &line->fields,
			 (struct named_fetch){ arena_printf(arena, "missing%.0u", first / 32),
					       fetch_of_number(arena, bits,
							       (struct format){ .kind = FORMAT_HEX,
										.bits = 32 }) });
	}
}

struct kprobe_line event_line(struct arena *arena, const struct event *event,
			      const struct probe *probe)
{
	struct kprobe_line line = { .group = event->group,
				    .event = event->name,
				    .place = probe->place.text,
				    .on_return = event->on_return };

	vec_each (field, &event->fields) {
		const struct resolved *value = probe->values.at[field - event->fields.at];

		vec_push(
			arena, &line.fields,
			(struct named_fetch){ field->unnamed ? NULL : field->name,
					      value ? value->fetch : fetch_filler(field->format) });
	}
	if (event->has_gaps)
		add_missing(arena, probe, &line);
	if (event->has_unsure)
		vec_push(arena, &line.fields,
			 (struct named_fetch){
				 UNSURE_FIELD,
				 fetch_of_number(
					 arena, probe->site.unsure,
					 (struct format){ .kind = FORMAT_UNSIGNED, .bits = 8 }) });
	return line;
}

const char *event_line_text(struct arena *arena, const struct event *event,
			    const struct probe *probe)
{
	struct kprobe_line line = event_line(arena, event, probe);

	return kprobe_line_text(arena, &line);
}

traced_argument_vec probe_arguments(struct arena *arena, const struct event *event,
				    const struct probe *probe)
{
	traced_argument_vec arguments = { 0 };

	vec_each (field, &event->fields) {
		const struct resolved *value = probe->values.at[field - event->fields.at];

		vec_push(arena, &arguments,
			 (struct traced_argument){ field->name, field->argument,
						   value ? value->formatted : NULL,
						   value ? value->display : NULL });
	}
	return arguments;
}
