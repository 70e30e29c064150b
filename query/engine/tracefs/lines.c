#include "query/engine/tracefs/lines.h"

#include "query/engine/tracefs/event_format.h"
#include "schema/base/text.h"

#define TASK_FIELD "__task"
#define END_FIELD "__end" /* see `end_mark` in struct slot */

static const char *slot_name(struct arena *arena, uint32_t number)
{
	return arena_printf(arena, "__%u", number);
}

enum field_class { OTHER_TEXTS, STRINGS, NUMBERS };

static enum field_class class_of(struct fetch fetch)
{
	if (!fetch_is_text(fetch))
		return NUMBERS;
	return format_is_string(fetch.format) ? STRINGS : OTHER_TEXTS;
}

static void add_fields(struct arena *arena, struct trace_probe *probe, enum field_class class)
{
	const struct fetch *compared = probe->filter.fields.at, *slots = probe->slots.fetches.at;

	for (uint32_t i = 0; i < probe->filter.fields.count; i++)
		if (class_of(compared[i]) == class)
			vec_push(arena, &probe->line.fields,
				 (struct named_fetch){ event_filter_field(arena, i), compared[i] });
	for (uint32_t i = 0; i < probe->slots.fetches.count; i++)
		if (class_of(slots[i]) == class)
			vec_push(arena, &probe->line.fields,
				 (struct named_fetch){ slot_name(arena, i), slots[i] });
}

/*
 * The kernel measures all texts, and then lets each take what is left of their room together. A
 * string that reaches into an absent page measures 0, and yet takes all that room. So strings come
 * after the other texts, and one more text after them shows whether that has happened.
 *
 * Numbers come last. Before Linux 6.5, one whose pointer faults on the way makes the kernel write
 * the texts that follow it over what precedes them.
 */
void probe_make_line(struct arena *arena, struct trace_probe *probe)
{
	static const struct fetch_source comm = { .kind = SOURCE_SPECIAL, .name = "comm" };
	struct kprobe_line *line = &probe->line;

	*line = (struct kprobe_line){ .place = probe->site->probe->place.text,
				      .on_return = probe->site->event->on_return };
	add_fields(arena, probe, OTHER_TEXTS);
	vec_push(arena, &line->fields, (struct named_fetch){ TASK_FIELD, { .source = &comm } });
	add_fields(arena, probe, STRINGS);
	if (class_of(vec_last(&line->fields)->fetch) == STRINGS)
		vec_push(arena, &line->fields,
			 (struct named_fetch){ END_FIELD, { .source = &comm } });
	add_fields(arena, probe, NUMBERS);
}

static struct slot slot_named(const struct kprobe_line *line, const struct slot *fields,
			      const char *name)
{
	uint32_t i = 0;

	while (!text_is(line->fields.at[i].name, name))
		i++;
	return fields[i];
}

bool probe_lay_out(struct question *question, struct trace_probe *probe, const char *format)
{
	const struct kprobe_line *line = &probe->line;
	struct slot *fields = arena_array(question->arena, struct slot, line->fields.count);
	uint32_t next_text = 0, end_mark = 0;

	for (uint32_t i = line->fields.count; i--;) {
		struct named_fetch field = line->fields.at[i];
		struct slot *slot = &fields[i];

		if (!event_format_offset(format, field.name, &slot->offset))
			return false;
		slot->size = fetch_size(field.fetch, question->indexes->word);
		if (slot->offset + slot->size > probe->size)
			probe->size = slot->offset + slot->size;
		if (!fetch_is_text(field.fetch))
			continue;
		slot->kind = SLOT_TEXT;
		slot->next_text = next_text;
		slot->end_mark = format_is_string(field.fetch.format) ? end_mark : 0;
		next_text = slot->offset;
		if (text_is(field.name, END_FIELD))
			end_mark = slot->offset;
	}
	probe->task = slot_named(line, fields, TASK_FIELD);
	if (probe->purpose == RECORDS_HITS)
		probe->site->slots =
			arena_array(question->arena, struct slot, probe->slots.fetches.count);
	for (uint32_t i = 0; i < probe->slots.fetches.count; i++)
		probe->site->slots[i] = slot_named(line, fields, slot_name(question->arena, i));
	return event_format_offset(format, line->on_return ? "__probe_func" : "__probe_ip",
				   &probe->ip_offset);
}
