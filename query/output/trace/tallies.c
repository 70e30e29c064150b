#include "query/output/trace/tallies.h"

#include <inttypes.h>

#include "query/output/objects.h"
#include "query/output/values.h"
#include "schema/base/stream.h"

enum { SHORTEST_BAR = 10, LONGEST_BAR = 60, WIDEST_COLUMN = 72 };

static void print_frame(FILE *out, const struct frame *frame)
{
	print_name(out, frame->function);
	if (!*frame->path)
		return;
	fputs(" at ", out);
	print_name(out, frame->path);
	fprintf(out, ":%u", frame->line);
}

static const char *key_text(enum key_kind kind, const struct key_value *value, struct arena *arena)
{
	struct memory_stream cell;

	memory_stream_open(&cell);
	DEFER(memory_stream_close, &cell);

	FILE *out = cell.out;

	vec_each (frame, &value->frames) {
		fputs(frame == value->frames.at ? "" : ", in ", out);
		print_frame(out, frame);
	}
	if (!key_is_of_places(kind) || !value->frames.count)
		print_datum(out, &value->datum);

	struct bytes text = memory_stream_take(&cell);

	return arena_strndup(arena, (const char *)text.at, text.size);
}

/* Gives NULL if no hit had a value. A sum is then 0. */
static const char *number_text(struct arena *arena, const struct tally_row *row,
			       enum measure measure)
{
	const struct measured *measured = &row->measured[measure];

	if (!measured->is_set && measure != MEASURE_SUM)
		return NULL;
	if (measure != MEASURE_AVERAGE)
		return sum_text(arena, measured->number);

	struct mean mean = sum_mean(measured->number, row->count - measured->lacking);

	return arena_printf(arena, "%s%" PRIu64 ".%02u", mean.is_negative ? "-" : "", mean.whole,
			    mean.hundredths);
}

/* A question mark stands for the part of the hits that had no number. */
static const char *measure_cell(const struct tally_page *page, const struct tally_row *row,
				enum measure measure)
{
	const struct measured *measured = &row->measured[measure];
	const char *known = number_text(page->arena, row, measure);
	struct sum time = measured->number;

	if (!measured->is_set)
		return "?";
	if (measure == MEASURE_AVERAGE)
		time = sum_of_number(sum_mean(time, row->count - measured->lacking).whole, false);
	if (page->tally->kinds[measure] == DATUM_DURATION && time.high)
		known = arena_join(page->arena, known, "ns");
	else if (page->tally->kinds[measure] == DATUM_DURATION)
		known = duration_text(time.low, arena_alloc(page->arena, DURATION_TEXT_SIZE));
	if (!measured->lacking)
		return known;
	return arena_join(page->arena, known, measure == MEASURE_SUM ? "+?" : "?");
}

/* The lowest number of a bucket is plus or minus this; 0 stands for 2^64 after the last. */
static uint64_t bound_of(int bucket)
{
	int shift = abs(bucket - ZERO_BUCKET) - 1;

	return shift < 0 || shift > 63 ? 0 : UINT64_C(1) << shift;
}

static const char *bound_text(const struct tally_page *page, int bucket)
{
	static const char *const units[] = { "", "K", "M", "G", "T", "P", "E" };
	int shift = abs(bucket - ZERO_BUCKET) - 1;

	if (shift < 0)
		return "0";
	if (page->tally->kinds[MEASURE_HISTOGRAM] == DATUM_DURATION && bound_of(bucket))
		return duration_text(bound_of(bucket),
				     arena_alloc(page->arena, DURATION_TEXT_SIZE));
	return arena_printf(page->arena, "%s%d%s", bucket < ZERO_BUCKET ? "-" : "", 1 << shift % 10,
			    units[shift / 10]);
}

static const char *bucket_text(const struct tally_page *page, int bucket)
{
	return arena_printf(page->arena, "[%s, %s)", bound_text(page, bucket),
			    bound_text(page, bucket + 1));
}

/* Gives the buckets from the first that has hits to the last. */
static struct range buckets_used(const struct tally_row *row)
{
	struct range used = { 0, row->buckets ? BUCKETS : 0 };

	while (used.start < used.end && !row->buckets[used.start])
		used.start++;
	while (used.start < used.end && !row->buckets[used.end - 1])
		used.end--;
	return used;
}

static void print_histogram(FILE *out, const struct tally_page *page, const struct tally_row *row)
{
	enum { BOUNDS = 16, MARGINS = 7 };
	struct range used = buckets_used(row);
	uint64_t most = 1, unmeasured = row->count;

	for (uint64_t i = used.start; i < used.end; i++) {
		most = row->buckets[i] > most ? row->buckets[i] : most;
		unmeasured -= row->buckets[i];
	}

	int digits = snprintf(NULL, 0, "%" PRIu64, most),
	    room = (int)page->columns - BOUNDS - MARGINS - digits;

	if (room < SHORTEST_BAR)
		room = SHORTEST_BAR;
	if (room > LONGEST_BAR)
		room = LONGEST_BAR;
	for (int i = (int)used.start; i < (int)used.end; i++) {
		int bar = (int)((double)row->buckets[i] / (double)most * room);

		fprintf(out, "    %-*s %*" PRIu64 "%s", BOUNDS, bucket_text(page, i), digits,
			row->buckets[i], row->buckets[i] ? " #" : "");
		while (--bar > 0)
			putc('#', out);
		putc('\n', out);
	}
	if (row->buckets && unmeasured)
		fprintf(out, "    %-*s %*" PRIu64 "\n", BOUNDS, "?", digits, unmeasured);
	if (used.start < used.end)
		fprintf(out, "    median in %s, 99th percentile in %s\n",
			bucket_text(page, tally_percentile(row, 50)),
			bucket_text(page, tally_percentile(row, 99)));
}

static uint32_t count_stacks(const struct tally_keys *keys)
{
	return (uint32_t)tally_keys_have(keys, KEY_CALLERS) +
	       tally_keys_have(keys, KEY_FROM_CALLERS);
}

/*
 * Gives the cells of a row, or with NULL the headings. The numbers come first, so that a long key
 * does not push them away.
 */
static string_vec cells_of(const struct tally_page *page, const struct tally_row *row)
{
	const struct trace *trace = page->tally->trace;
	const struct event *only = NULL;
	bool several = false;
	struct arena *arena = page->arena;
	string_vec cells = { 0 };

	vec_push(arena, &cells, row ? arena_printf(arena, "%" PRIu64, row->count) : "count");
	for (enum measure measure = 0; measure < MEASURE_HISTOGRAM; measure++)
		if (trace->keys.measures[measure])
			vec_push(arena, &cells,
				 row ? measure_cell(page, row, measure) : measure_name(measure));
	vec_each (site, &trace->sites) {
		if (role_prepares(site->event->role))
			continue;
		if (only && site->event != only)
			several = true;
		only = site->event;
	}

	/* A stack is no column, and a row needs at least one besides its numbers. */
	if (several || trace->keys.keys.count == count_stacks(&trace->keys))
		vec_push(arena, &cells, row ? row->event->name : "event");
	vec_each (key, &trace->keys.keys)
		if (!key_is_stack(key->kind))
			vec_push(arena, &cells,
				 row ? key_text(key->kind, &row->key.at[key - trace->keys.keys.at],
						arena)
				     : key->argument->name);
	if (row && row->unsure)
		*vec_last(&cells) = arena_join(arena, *vec_last(&cells), "  " UNSURE_MARK);
	return cells;
}

static void print_cells(FILE *out, const struct tally_page *page, const string_vec *cells,
			const int *widths)
{
	uint32_t numbers = 1;

	for (enum measure measure = 0; measure < MEASURE_HISTOGRAM; measure++)
		if (page->tally->trace->keys.measures[measure])
			numbers++;
	for (uint32_t i = 0; i < cells->count; i++) {
		fputs(i ? "  " : "", out);
		if (i < numbers)
			fprintf(out, "%*s", widths[i], cells->at[i]);
		else
			fprintf(out, "%-*s", i + 1 < cells->count ? widths[i] : 0, cells->at[i]);
	}
	putc('\n', out);
}

static void print_stack(FILE *out, const struct tally_keys *keys, const struct tally_row *row)
{
	vec_each (key, &keys->keys) {
		const frame_vec *frames = &row->key.at[key - keys->keys.at].frames;

		if (!key_is_stack(key->kind))
			continue;
		if (count_stacks(keys) > 1)
			fprintf(out, "    %s:\n", key->argument->name);
		if (!frames->count)
			fputs("\t(the stack was not kept; raise --max-keys)\n", out);
		vec_each (frame, frames) {
			putc('\t', out);
			print_frame(out, frame);
			fputs(frame->inlined ? " (inlined)\n" : "\n", out);
		}
	}
}

void tally_print(FILE *out, const struct tally_page *page)
{
	string_vec *lines = arena_array(page->arena, string_vec, page->rows.count + 1);

	for (uint32_t i = 0; i <= page->rows.count; i++)
		lines[i] = cells_of(page, i ? page->rows.at[i - 1] : NULL);

	int *widths = arena_array(page->arena, int, lines->count);

	for (uint32_t i = 0; i <= page->rows.count; i++) {
		for (uint32_t column = 0; column < lines->count; column++) {
			int width = (int)strnlen(lines[i].at[column], WIDEST_COLUMN);

			widths[column] = width > widths[column] ? width : widths[column];
		}
	}
	print_cells(out, page, lines, widths);
	for (uint32_t i = 0; i < page->rows.count; i++) {
		print_cells(out, page, &lines[i + 1], widths);
		print_stack(out, &page->tally->trace->keys, page->rows.at[i]);
		print_histogram(out, page, page->rows.at[i]);
	}
}

static json_object *json_bound(int bucket)
{
	if (bucket == BUCKETS)
		return json_object_new_double_s(0x1p64, "18446744073709551616");
	return bucket < ZERO_BUCKET ? json_object_new_int64((int64_t)-bound_of(bucket))
				    : json_object_new_uint64(bound_of(bucket));
}

/* json-c has no integer of more than 64 bits, but it prints a number as it is told to. */
static void put_measures(json_object *object, const struct tally_page *page,
			 const struct tally_row *row)
{
	uint64_t unmeasured = 0;

	for (enum measure measure = 0; measure < MEASURE_HISTOGRAM; measure++) {
		const char *text = number_text(page->arena, row, measure);

		if (page->tally->trace->keys.measures[measure])
			json_put(object, measure_name(measure),
				 text ? json_object_new_double_s(strtod(text, NULL), text) : NULL);
		if (measure != MEASURE_SUM && row->measured[measure].lacking > unmeasured)
			unmeasured = row->measured[measure].lacking;
	}
	if (row->measured[MEASURE_SUM].lacking)
		json_put_number(object, "unsummed", row->measured[MEASURE_SUM].lacking);
	if (unmeasured)
		json_put_number(object, "unmeasured", unmeasured);
}

static json_object *put_bounds(json_object *object, int bucket)
{
	json_put(object, "low", json_bound(bucket));
	json_put(object, "high", json_bound(bucket + 1));
	return object;
}

static void put_histogram(json_object *object, const struct tally_row *row)
{
	json_object *buckets = json_put_array(object, "buckets");
	struct range used = buckets_used(row);

	for (int i = (int)used.start; i < (int)used.end; i++)
		json_put_number(put_bounds(json_append(buckets), i), "count", row->buckets[i]);
	if (used.start == used.end)
		return;
	json_put(object, "median", put_bounds(json_object_new_object(), tally_percentile(row, 50)));
	json_put(object, "p99", put_bounds(json_object_new_object(), tally_percentile(row, 99)));
}

static void put_key(json_object *object, const struct tally_page *page, const struct tally_row *row)
{
	const struct tally_keys *keys = &page->tally->trace->keys;
	struct datum record = { .kind = DATUM_RECORD };

	vec_each (value, &row->key)
		vec_push(page->arena, &record.items, value->datum);
	json_put_datum(object, "key", &record, page->arena);
	vec_each (value, &row->key) {
		if (!key_is_of_places(keys->keys.at[value - row->key.at].kind))
			continue;

		json_object *frames =
			json_put_array(json_object_object_get(object, "key"), value->datum.name);

		vec_each (frame, &value->frames) {
			json_object *own = json_append(frames);

			json_put_frame(own, frame);
			json_put_bool(own, "inlined", frame->inlined);
		}
	}
}

void tally_print_objects(FILE *out, const struct tally_page *page)
{
	vec_each (each, &page->rows) {
		const struct tally_row *row = *each;
		json_object *object = json_begin("tally");

		json_put_number(object, "time_ns", page->time);
		json_put_text(object, "event", row->event->name);
		json_put_flag(object, "unsure", row->unsure);
		put_key(object, page, row);
		json_put_number(object, "count", row->count);
		put_measures(object, page, row);
		if (row->buckets)
			put_histogram(object, row);
		json_print(out, object);
	}
}

/* A semicolon ends a name, and a blank the last. */
static void print_folded_name(FILE *out, const char *name, bool *first)
{
	fputs(*first ? "" : ";", out);
	*first = false;
	for (; *name; name++) {
		if (*name == ';' || *name == ' ')
			fprintf(out, "\\x%02x", *name);
		else
			putc(*name, out);
	}
}

void tally_print_folded(FILE *out, const struct tally_page *page)
{
	const struct tally_keys *keys = &page->tally->trace->keys;

	vec_each (each, &page->rows) {
		const struct tally_row *row = *each;
		bool first = true;

		if (row->unsure)
			print_folded_name(out, "[unsure]", &first);
		vec_each (key, &keys->keys) {
			const struct key_value *value = &row->key.at[key - keys->keys.at];

			if (!key_is_stack(key->kind) || !value->frames.count) {
				print_folded_name(out, key_text(key->kind, value, page->arena),
						  &first);
				continue;
			}
			for (uint32_t i = value->frames.count; i--;) {
				struct key_value site = { .frames = { &value->frames.at[i], 1,
								      0 } };

				print_folded_name(out, key_text(KEY_SITE, &site, page->arena),
						  &first);
			}
		}
		if (keys->measures[MEASURE_SUM])
			fprintf(out, " %s\n", number_text(page->arena, row, MEASURE_SUM));
		else
			fprintf(out, " %" PRIu64 "\n", row->count);
	}
}
