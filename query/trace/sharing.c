/*
 * Making and removing an event takes the kernel longer than a probe does, so the probes of a large
 * trace share events. Those of one event must have the same filter, and fields of the same formats.
 * So their slots are sorted by format, and constants pad them out:
 *
 *	p:g/e0 f+4  __task=$comm __0=+8(%sp):x32 __1=%di:x64 __2=%si:x64 __probe=\0:u32
 *	p:g/e0 f+9  __task=$comm __0=\0:x32      __1=%bx:x64 __2=\0:x64  __probe=\1:u32
 *
 * Only single numbers are padded, as texts and arrays would slow each hit down.
 */
#include "query/trace/sharing.h"

/* Padding stops at this many slots, and this many characters of a probe's own. */
enum { MOST_PADDED = 48, MOST_PADDED_CHARACTERS = 2048 };

typedef VEC(struct fetch) fetch_vec;

/*
 * Before Linux 6.5, a number whose pointer faults on the way makes the kernel write the texts
 * that follow it over what precedes them. The capability came later than the fix.
 */
static bool faults_harm_texts(const struct indexes *indexes, const struct trace_probe *probe)
{
	if (indexes->arch && indexes->capabilities & CAN_ARG_N_ON_RETURN)
		return false;
	vec_each (fetch, &probe->slots.fetches)
		if (!fetch_is_text(*fetch) && fetch->source->from &&
		    source_is_memory(fetch->source->from))
			return true;
	vec_each (fetch, &probe_filter(probe)->fields)
		if (!fetch_is_text(*fetch) && fetch->source->from &&
		    source_is_memory(fetch->source->from))
			return true;
	return false;
}

/*
 * The kernel measures all texts, and then lets each take what is left of their room together. A
 * string that reaches into an absent page measures 0, and yet takes all that room. So texts come
 * in this order, and the last shows whether that has happened.
 */
enum field_order { SURE_TEXTS, COMPARED_STRINGS, SHOWN_STRINGS, END_MARK, NUMBERS, FIELD_ORDERS };

static enum field_order order_of(const struct named_fetch *field, bool compared)
{
	if (!fetch_is_text(field->fetch))
		return NUMBERS;
	if (format_is_string(field->fetch.format))
		return compared ? COMPARED_STRINGS : SHOWN_STRINGS;
	return strcmp(field->name, END_FIELD) == 0 ? END_MARK : SURE_TEXTS;
}

/* The last `compared` fields are the filter's. */
static void put_texts_first(struct arena *arena, struct kprobe_line *line, uint32_t compared)
{
	struct kprobe_line mixed = *line;
	const struct named_fetch *of_filter = mixed.fields.at + mixed.fields.count - compared;

	line->fields.count = line->fields.capacity = 0;
	for (enum field_order order = 0; order < FIELD_ORDERS; order++)
		vec_each (field, &mixed.fields)
			if (order_of(field, field >= of_filter) == order)
				vec_push(arena, &line->fields, *field);
}

static bool has_string(const fetch_vec *slots)
{
	vec_each (fetch, slots)
		if (format_is_string(fetch->format))
			return true;
	return false;
}

static void make_line(struct question *question, const struct event_naming *naming,
		      const struct trace_event *event, const fetch_vec *slots,
		      struct trace_probe *probe)
{
	static const struct fetch_source comm = { .kind = SOURCE_SPECIAL, .name = "comm" };
	struct arena *arena = question->arena;
	const struct probe *first = probe->sites.at[0]->probe;
	const struct event_filter *filter = probe_filter(probe);
	struct kprobe_line *line = &probe->line;

	*line = (struct kprobe_line){ .group = naming->group,
				      .event = event->name,
				      .place = first->place,
				      .on_return = first->site.on_return,
				      .max_active =
					      first->site.on_return ? naming->max_active : 0 };
	for (uint32_t i = 0; i < slots->count; i++)
		vec_push(arena, &line->fields,
			 (struct named_fetch){ arena_printf(arena, "__%u", i), slots->at[i] });
	vec_push(arena, &line->fields, (struct named_fetch){ TASK_FIELD, { .source = &comm } });
	if (has_string(slots))
		vec_push(arena, &line->fields,
			 (struct named_fetch){ END_FIELD, { .source = &comm } });
	for (uint32_t i = 0; i < filter->fields.count; i++)
		vec_push(
			arena, &line->fields,
			(struct named_fetch){ event_filter_field(arena, i), filter->fields.at[i] });
	if (event->shared || has_string(slots) || faults_harm_texts(question->indexes, probe))
		put_texts_first(arena, line, filter->fields.count);
}

static void add_event(struct arena *arena, const struct event_naming *naming, uint32_t first,
		      trace_event_vec *events)
{
	vec_push(arena, events,
		 (struct trace_event){
			 .name = arena_printf(arena, "%s%u", naming->prefix, events->count),
			 .first = first });
}

trace_event_vec events_one_each(struct question *question, const struct event_naming *naming,
				trace_probe_vec *probes)
{
	trace_event_vec events = { 0 };

	vec_each (probe, probes) {
		probe->event = events.count;
		add_event(question->arena, naming, probe->event, &events);
		make_line(question, naming, vec_last(&events),
			  &(fetch_vec){ probe->slots.fetches.at, probe->slots.fetches.count, 0 },
			  probe);
	}
	return events;
}

static int compare_formats(const void *a, const void *b)
{
	return format_order(((const struct fetch *)a)->format, ((const struct fetch *)b)->format);
}

static bool is_padded(struct format format)
{
	return format_is_plain(format) && !format.count;
}

static bool have_same_filter(const struct trace_probe *a, const struct trace_probe *b)
{
	const struct event_filter *x = probe_filter(a), *y = probe_filter(b);

	if (!x->text || !y->text || strcmp(x->text, y->text) != 0)
		return x->text == y->text;
	for (uint32_t i = 0; i < x->fields.count; i++)
		if (i >= y->fields.count ||
		    format_order(x->fields.at[i].format, y->fields.at[i].format))
			return false;
	return true;
}

/*
 * Adds the formats of sorted slots to the event's. False, with no change, if that takes too much.
 */
static bool widen(struct arena *arena, struct trace_event *event, const fetch_vec *slots,
		  bool may_pad)
{
	struct format both[MAX_ARGUMENTS];
	uint32_t count = 0, i = 0, j = 0;

	while (i < event->formats.count || j < slots->count) {
		int order = i == event->formats.count ? 1
			    : j == slots->count
				    ? -1
				    : format_order(event->formats.at[i], slots->at[j].format);
		struct format format = order <= 0 ? event->formats.at[i] : slots->at[j].format;

		if ((order && (!may_pad || !is_padded(format))) || count == MAX_ARGUMENTS)
			return false;
		both[count++] = format;
		i += order <= 0;
		j += order >= 0;
	}
	if (count > MOST_PADDED && (count > slots->count || count > event->formats.count))
		return false;
	event->formats.at = arena_copy(arena, both, count * sizeof(*both));
	event->formats.count = count;
	return true;
}

/* Whether padding leaves its line and record within the kernel's limits. */
static bool has_room(const struct trace_probe *probe)
{
	return probe->slots.characters <= MOST_PADDED_CHARACTERS &&
	       probe_filter(probe)->fields.count <= 8 &&
	       probe->slots.bytes + 8 * MOST_PADDED <= MAX_PAYLOAD - 192;
}

static bool join_event(struct arena *arena, struct trace_event *event,
		       const struct trace_probe *first, const struct trace_probe *probe,
		       const fetch_vec *slots)
{
	return first->sites.at[0]->event->on_return == probe->sites.at[0]->event->on_return &&
	       first->counts_only == probe->counts_only && has_room(first) == has_room(probe) &&
	       have_same_filter(first, probe) && widen(arena, event, slots, has_room(probe));
}

static fetch_vec padded(struct arena *arena, const struct trace_event *event,
			const fetch_vec *slots)
{
	fetch_vec all = { 0 };
	uint32_t next = 0;

	vec_each (format, &event->formats) {
		bool own = next < slots->count && !format_order(*format, slots->at[next].format);

		vec_push(arena, &all, own ? slots->at[next++] : fetch_of_number(arena, 0, *format));
	}
	return all;
}

trace_event_vec events_share(struct question *question, const struct event_naming *naming,
			     trace_probe_vec *probes)
{
	struct arena *arena = question->arena;
	fetch_vec *sorted = arena_array(arena, fetch_vec, probes->count);
	trace_event_vec events = { 0 };

	for (uint32_t i = 0; i < probes->count; i++) {
		struct trace_probe *probe = &probes->at[i];

		sorted[i] = (fetch_vec){ probe->slots.fetches.at, probe->slots.fetches.count, 0 };
		vec_detach(arena, &sorted[i]);
		vec_sort(&sorted[i], compare_formats);
		for (probe->event = 0; probe->event < events.count; probe->event++)
			if (join_event(arena, &events.at[probe->event],
				       &probes->at[events.at[probe->event].first], probe,
				       &sorted[i]))
				break;
		if (probe->event < events.count)
			continue;
		add_event(arena, naming, i, &events);
		vec_last(&events)->shared = true;
		vec_each (fetch, &sorted[i])
			vec_push(arena, &vec_last(&events)->formats, fetch->format);
	}
	for (uint32_t i = 0; i < probes->count; i++) {
		struct trace_probe *probe = &probes->at[i];
		fetch_vec slots = padded(arena, &events.at[probe->event], &sorted[i]);

		make_line(question, naming, &events.at[probe->event], &slots, probe);
		vec_push(arena, &probe->line.fields,
			 (struct named_fetch){
				 PROBE_FIELD,
				 fetch_of_number(
					 arena, i,
					 (struct format){ .kind = FORMAT_UNSIGNED, .bits = 32 }) });
	}
	return events;
}
