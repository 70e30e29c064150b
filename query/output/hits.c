#include "query/output/hits.h"

#include <inttypes.h>

#include "query/output/objects.h"
#include "schema/base/text.h"

enum { NANOSECONDS = 1000000000 };

/* As in C. What is not printable ASCII is escaped, and without quotes so is a blank. */
static void print_escaped(FILE *out, struct bytes text, char quote)
{
	static const char specials[] = "\n\r\t\\", letters[] = "nrt\\";

	if (quote)
		putc_unlocked(quote, out);
	for (size_t i = 0; i < text.size; i++) {
		uint8_t c = text.at[i];
		const char *special = c ? strchr(specials, c) : NULL;

		if (special || (c && c == (uint8_t)quote))
			fprintf(out, "\\%c", special ? letters[special - specials] : quote);
		else if (c < ' ' || c > '~' || (c == ' ' && !quote))
			fprintf(out, "\\x%02x", c);
		else
			putc_unlocked(c, out);
	}
	if (quote)
		putc_unlocked(quote, out);
}

static void print_name(FILE *out, const char *name)
{
	print_escaped(out, bytes_of(name), 0);
}

static void print_datum(FILE *out, const struct datum *datum);

static void print_items(FILE *out, const struct datum *owner, const char *separator)
{
	vec_each (item, &owner->items) {
		fputs_unlocked(item == owner->items.at ? "" : separator, out);
		if (owner->kind == DATUM_RECORD) {
			print_name(out, item->name);
			putc_unlocked('=', out);
		}
		print_datum(out, item);
	}
	if (owner->cut)
		fprintf(out, "%s...", owner->items.count ? separator : "");
}

static void print_datum(FILE *out, const struct datum *datum)
{
	switch (datum->kind) {
	case DATUM_ABSENT:
		putc_unlocked('?', out);
		break;
	case DATUM_FAULT:
		fputs_unlocked("(fault)", out);
		break;
	case DATUM_SIGNED:
		fprintf(out, "%" PRId64, (int64_t)datum->number);
		break;
	case DATUM_UNSIGNED:
		fprintf(out, "%" PRIu64, datum->number);
		break;
	case DATUM_LARGE:
	case DATUM_HEX:
		fprintf(out, "0x%" PRIx64, datum->number);
		break;
	case DATUM_BOOL:
		fputs_unlocked(datum->number ? "true" : "false", out);
		break;
	case DATUM_WORD:
		print_escaped(out, datum->text, 0);
		break;
	case DATUM_STRING:
	case DATUM_CHAR:
		print_escaped(out, datum->text, datum->kind == DATUM_CHAR ? '\'' : '"');
		fputs_unlocked(datum->cut ? "..." : "", out);
		break;
	case DATUM_LIST:
	case DATUM_RECORD:
		putc_unlocked(datum->kind == DATUM_LIST ? '[' : '{', out);
		print_items(out, datum, ", ");
		putc_unlocked(datum->kind == DATUM_LIST ? ']' : '}', out);
		break;
	case DATUM_SKIPPED:
		fputs_unlocked("{...}", out);
	}
}

static void print_frames(FILE *out, struct position position)
{
	const char *module = text_is(position.module, "vmlinux") ? "" : position.module;
	char place[MAX_NAME + 128];

	snprintf(place, sizeof(place), "%s+0x%" PRIx64 "%s%s%s", position.symbol, position.offset,
		 *module ? " [" : "", module, *module ? "]" : "");
	if (!position.frames.count)
		print_line(out, "\t%s", place);
	vec_each (frame, &position.frames)
		print_line(out, "\t%s at %s:%u (%s)",
			   *frame->function ? frame->function : position.symbol,
			   *frame->path ? frame->path : "??", frame->line,
			   frame->inlined ? "inlined" : place);
}

void hit_print(FILE *out, const struct hit *hit)
{
	const struct position *position = &hit->site->position;
	const struct frame *frame =
		position->frames.count && *position->frames.at->path ? position->frames.at : NULL;

	fprintf(out, "%" PRIu64 ".%06" PRIu64 " ", hit->time / NANOSECONDS,
		hit->time % NANOSECONDS / 1000);
	print_escaped(out, hit->task, 0);
	fprintf(out, "/%u %s ", hit->pid, hit->site->event->name);
	print_name(out, frame ? frame->path : hit->site->probe->place);
	if (frame)
		fprintf(out, ":%u", frame->line);
	fputs_unlocked(hit->values.items.count ? " " : "", out);
	print_items(out, &hit->values, " ");
	putc_unlocked('\n', out);
	if (!hit->wants_stack)
		return;
	print_frames(out, *position);
	vec_each (caller, &hit->callers) {
		if (caller->position.symbol)
			print_frames(out, caller->position);
		else
			print_line(out, "\t0x%" PRIx64, caller->address);
	}
	if (!hit->has_stack)
		print_line(out, "\t(the callers were not recorded)");
	if (hit->stack_is_cut)
		print_line(
			out,
			"\t(the stack ends here: this kernel cannot unwind past a return probe)");
}

/* Which values are not all there, each by its path: a, a.b or a[2]. */
struct flaws {
	json_object *faults, *truncated;
	struct arena *arena;
};

static json_object *datum_value(const struct datum *datum, const char *path,
				const struct flaws *flaws)
{
	json_object *value;

	if (datum->kind == DATUM_FAULT)
		json_object_array_add(flaws->faults, json_text(path));
	if (datum->cut || datum->kind == DATUM_SKIPPED)
		json_object_array_add(flaws->truncated, json_text(path));
	switch (datum->kind) {
	case DATUM_SIGNED:
		return json_object_new_int64((int64_t)datum->number);
	case DATUM_UNSIGNED:
	case DATUM_LARGE:
		return json_object_new_uint64(datum->number);
	case DATUM_HEX:
		return json_text(arena_printf(flaws->arena, "0x%" PRIx64, datum->number));
	case DATUM_BOOL:
		return json_object_new_boolean(datum->number != 0);
	case DATUM_WORD:
	case DATUM_STRING:
	case DATUM_CHAR:
		return json_string(datum->text);
	case DATUM_LIST:
		value = json_object_new_array();
		vec_each (item, &datum->items)
			json_object_array_add(
				value, datum_value(item,
						   arena_printf(flaws->arena, "%s[%td]", path,
								item - datum->items.at),
						   flaws));
		return value;
	case DATUM_RECORD:
		value = json_object_new_object();
		vec_each (item, &datum->items)
			json_put(value, item->name,
				 datum_value(item,
					     *path ? arena_printf(flaws->arena, "%s.%s", path,
								  item->name)
						   : item->name,
					     flaws));
		return value;
	default:
		return NULL;
	}
}

void hit_print_object(FILE *out, const struct hit *hit, struct arena *arena)
{
	json_object *object = json_begin("hit");
	struct flaws flaws = { json_object_new_array(), json_object_new_array(), arena };

	json_put_number(object, "time_ns", hit->time);
	json_put_number(object, "cpu", hit->cpu);
	json_put_number(object, "pid", hit->pid);
	json_put(object, "comm", json_string(hit->task));
	json_put_text(object, "event", hit->site->event->name);
	json_put_position(object, &hit->site->position);
	json_put(object, "values", datum_value(&hit->values, "", &flaws));
	json_put(object, "faults", flaws.faults);
	json_put(object, "truncated", flaws.truncated);
	if (hit->wants_stack)
		json_put(object, "callers", hit->has_stack ? json_object_new_array() : NULL);
	vec_each (caller, &hit->callers) {
		json_object *own = json_append(json_object_object_get(object, "callers"));

		json_put_text(own, "address", arena_printf(arena, "0x%" PRIx64, caller->address));
		json_put_position(own, &caller->position);
	}
	if (hit->stack_is_cut)
		json_put_bool(object, "callers_cut", true);
	json_print(out, object);
}

void summary_print(FILE *out, uint64_t hits, const struct losses *losses)
{
	char undecided[128] = "";

	if (losses->undecided)
		snprintf(undecided, sizeof(undecided),
			 ", %" PRIu64 " undecided (the filter faulted, or could not be computed)",
			 losses->undecided);
	print_line(out, "probedex: %" PRIu64 " hit%s, %" PRIu64 " lost%s, %" PRIu64 " missed%s%s",
		   hits, plural(hits), losses->lost + losses->dropped,
		   losses->lost	     ? " (the buffer was full; use --where or --buffer)"
		   : losses->dropped ? " (a string was too long; leave out :string)"
				     : "",
		   losses->missed,
		   losses->missed
			   ? " (hit within another probe, or too many returns were pending; this "
			     "counts the calls of all tasks, traced or not; see --max-active)"
			   : "",
		   undecided);
}

void summary_print_object(FILE *out, uint64_t hits, const struct losses *losses)
{
	json_object *object = json_begin("summary");

	json_put_number(object, "hits", hits);
	json_put_number(object, "lost", losses->lost + losses->dropped);
	json_put_number(object, "missed", losses->missed);
	json_put_number(object, "undecided", losses->undecided);
	json_print(out, object);
}
