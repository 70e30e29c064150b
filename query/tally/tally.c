#include "query/tally/tally.h"

#include <inttypes.h>
#include <search.h>

/* What some hits have in common, and so where they are counted. */
struct counter {
	struct digest digest;
	struct tally_row *row; /* NULL if there was no room for it */
	int bucket;	       /* or -1 */
	bool faulted;
	bool is_known[MEASURES], is_signed[MEASURES];

	/* What has been taken from the kernel so far. */
	uint64_t taken_count;
	struct sum taken_sums[SUMS];
};

static const enum measure summed[SUMS] = {
	[SUM_OF_SUM] = MEASURE_SUM, [SUM_OF_AVERAGE] = MEASURE_AVERAGE
};

void tally_init(struct tally *tally, struct trace *trace)
{
	*tally = (struct tally){ .trace = trace };
	for (enum measure measure = 0; measure < MEASURES; measure++)
		tally->kinds[measure] = DATUM_UNSIGNED;
	arena_init(tally->arena);
}

void tally_free(struct tally *tally)
{
	tree_free(&tally->rows_by_key);
	tree_free(&tally->counters_by_digest);
	arena_free(tally->arena);
}

static int compare_frames(const frame_vec *a, const frame_vec *b)
{
	int order = 0;

	for (uint32_t i = 0; !order && i < a->count && i < b->count; i++) {
		order = strcmp(a->at[i].function, b->at[i].function);
		if (!order)
			order = strcmp(a->at[i].path, b->at[i].path);
		if (!order)
			order = ORDER(a->at[i].line, b->at[i].line);
	}
	return order ? order : ORDER(a->count, b->count);
}

static int compare_keys(const void *first, const void *second)
{
	const struct tally_row *a = first, *b = second;
	int order = a->event != b->event ? ORDER(a->event, b->event) : ORDER(a->unsure, b->unsure);

	for (uint32_t i = 0; !order && i < a->key.count; i++) {
		order = datum_order(&a->key.at[i].datum, &b->key.at[i].datum);
		if (!order)
			order = compare_frames(&a->key.at[i].frames, &b->key.at[i].frames);
	}
	return order;
}

static int compare_digests(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct digest));
}

static bool has_fault(const struct datum *datum)
{
	vec_each (item, &datum->items)
		if (has_fault(item))
			return true;
	return datum->kind == DATUM_FAULT;
}

static void add_frames(struct arena *arena, const struct position *position, uint64_t address,
		       frame_vec *frames)
{
	const char *symbol =
		position->symbol ? position->symbol : arena_printf(arena, "%#" PRIx64, address);

	vec_each (frame, &position->frames)
		vec_push(arena, frames,
			 (struct frame){ *frame->function ? frame->function : symbol, frame->path,
					 frame->line, frame->inlined });
	if (!position->frames.count)
		vec_push(arena, frames, (struct frame){ symbol, "", 0, false });
}

/* The caller of an inlined copy is the function that it is in. */
static frame_vec frames_of(const struct hit *hit, enum key_kind kind, struct arena *arena)
{
	frame_vec frames = { 0 };

	if (kind == KEY_FROM_CALLER || kind == KEY_FROM_CALLERS)
		return hit->start ? frames_of(hit->start,
					      kind == KEY_FROM_CALLER ? KEY_CALLER : KEY_CALLERS,
					      arena)
				  : frames;
	add_frames(arena, hit->position, 0, &frames);
	if (kind == KEY_SITE)
		return frames;
	if (kind == KEY_CALLER && frames.count > 1)
		return (frame_vec){ frames.at + 1, frames.count - 1, 0 };
	if (kind == KEY_CALLER)
		frames.count = 0;
	vec_each (caller, &hit->callers) {
		add_frames(arena, &caller->position, caller->address, &frames);
		if (kind == KEY_CALLER)
			break;
	}
	return frames;
}

static struct tally_row key_of(const struct tally *tally, const struct hit *hit,
			       struct arena *arena)
{
	struct tally_row row = { .event = hit->site->event, .unsure = hit->unsure };
	const struct datum *value = hit->values.items.at;

	vec_each (key, &tally->trace->keys.keys) {
		struct key_value own = { 0 };

		if (key->kind == KEY_VALUE)
			own.datum = *value++;
		else if (key->kind == KEY_TASK_NAME)
			own.datum = (struct datum){ .kind = DATUM_WORD, .text = hit->task };
		else if (key->kind == KEY_THREAD)
			own.datum = (struct datum){ .kind = DATUM_UNSIGNED, .number = hit->pid };
		else if (key->kind == KEY_CPU)
			own.datum = (struct datum){ .kind = DATUM_UNSIGNED, .number = hit->cpu };
		else
			own.frames = frames_of(hit, key->kind, arena);
		if (key_is_stack(key->kind) && tally->trace->options.tally.without_lines)
			vec_each (frame, &own.frames)
				*frame = (struct frame){ frame->function, "", 0, false };
		own.datum.name = key->argument->name;
		vec_push(arena, &row.key, own);
	}
	return row;
}

/* Gives NULL if the key is new and there is no room for it. */
static struct tally_row *row_for(struct tally *tally, const struct tally_row *key)
{
	struct tally_row **known = tfind(key, &tally->rows_by_key, compare_keys);
	struct arena *arena = tally->arena;

	if (known)
		return *known;
	if (tally->rows.count >= tally->trace->options.tally.max_keys)
		return NULL;

	struct tally_row *row = arena_copy(arena, key, sizeof(*key));

	vec_detach(arena, &row->key);
	vec_each (value, &row->key) {
		datum_keep(arena, &value->datum);
		vec_detach(arena, &value->frames);
		vec_each (frame, &value->frames)
			frame->function = arena_strdup(arena, frame->function);
	}
	if (tally->trace->keys.measures[MEASURE_HISTOGRAM])
		row->buckets = arena_array(arena, uint64_t, BUCKETS);
	vec_push(arena, &tally->rows, row);
	allocated(tsearch(row, &tally->rows_by_key, compare_keys));
	return row;
}

static int bucket_of(const struct datum *measure)
{
	bool negative = measure->kind == DATUM_SIGNED && (int64_t)measure->number < 0;
	uint64_t magnitude = negative ? ~measure->number : measure->number;
	int bits = magnitude ? 64 - __builtin_clzll(magnitude) : 0;

	return negative ? ZERO_BUCKET - 1 - bits : ZERO_BUCKET + bits;
}

/* Tells whether the measure has a number. If any site gives it a sign, it has one at all sites. */
static bool take_kind(const struct datum *measure, enum datum_kind *kind)
{
	if (measure->kind == DATUM_SIGNED || measure->kind == DATUM_DURATION)
		*kind = measure->kind;
	return datum_is_known(measure);
}

static void count(struct tally *tally, const struct counter *counter, uint64_t hits)
{
	struct tally_row *row = counter->row;
	bool is_unmeasured = false;

	tally->counts.hits += hits;
	if (!row) {
		tally->counts.overflowed += hits;
		return;
	}
	row->count += hits;
	if (counter->bucket >= 0)
		row->buckets[counter->bucket] += hits;
	if (counter->faulted)
		tally->counts.faulted += hits;
	for (enum measure measure = 0; measure < MEASURES; measure++) {
		if (!tally->trace->keys.measures[measure] || counter->is_known[measure])
			continue;
		is_unmeasured = true;
		if (measure != MEASURE_HISTOGRAM)
			row->measured[measure].lacking += hits;
	}
	if (is_unmeasured)
		tally->counts.unmeasured += hits;
}

static void take_number(const struct counter *counter, enum measure measure, struct sum number)
{
	if (!counter->row || !counter->is_known[measure])
		return;

	struct measured *measured = &counter->row->measured[measure];
	int order = sum_order(number, measured->number);

	if (measure == MEASURE_SUM || measure == MEASURE_AVERAGE)
		measured->number = sum_plus(measured->number, number);
	else if (!measured->is_set || (measure == MEASURE_MINIMUM ? order < 0 : order > 0))
		measured->number = number;
	measured->is_set = true;
}

void tally_add(struct tally *tally, const struct hit *hit, struct arena *scratch)
{
	const struct tally_keys *keys = &tally->trace->keys;
	struct tally_row key = key_of(tally, hit, scratch);
	struct counter counter = { .row = row_for(tally, &key), .bucket = -1 };

	for (enum measure measure = 0; measure < MEASURES; measure++) {
		if (!keys->measures[measure])
			continue;

		const struct datum *value = &hit->values.items.at[measure_position(keys, measure)];

		counter.is_known[measure] = take_kind(value, &tally->kinds[measure]);
		counter.is_signed[measure] = value->kind == DATUM_SIGNED;
		if (measure != MEASURE_HISTOGRAM)
			take_number(&counter, measure,
				    sum_of_number(value->number, counter.is_signed[measure]));
		else if (counter.is_known[measure])
			counter.bucket = bucket_of(value);
	}
	vec_each (value, &key.key)
		counter.faulted |= has_fault(&value->datum);
	count(tally, &counter, 1);
	if (!hit->digest || tfind(hit->digest, &tally->counters_by_digest, compare_digests))
		return;
	counter.digest = *hit->digest;

	struct counter *kept = arena_copy(tally->arena, &counter, sizeof(counter));

	vec_push(tally->arena, &tally->counters, kept);
	allocated(tsearch(kept, &tally->counters_by_digest, compare_digests));
}

/* In hundredths, and only as exact as sorting needs. */
static double average_of(const struct tally_row *row)
{
	const struct measured *sum = &row->measured[MEASURE_AVERAGE];
	struct mean mean = { 0 };

	if (sum->lacking < row->count)
		mean = sum_mean(sum->number, row->count - sum->lacking);
	return (mean.is_negative ? -1 : 1) * (100.0 * (double)mean.whole + mean.hundredths);
}

/* A measure that is not asked for is 0 in all rows. */
static int compare_sizes(const void *first, const void *second)
{
	const struct tally_row *a = *(struct tally_row *const *)first,
			       *b = *(struct tally_row *const *)second;
	int order = sum_order(b->measured[MEASURE_SUM].number, a->measured[MEASURE_SUM].number);

	if (!order)
		order = sum_order(b->measured[MEASURE_MAXIMUM].number,
				  a->measured[MEASURE_MAXIMUM].number);
	if (!order && a->measured[MEASURE_AVERAGE].is_set | b->measured[MEASURE_AVERAGE].is_set)
		order = ORDER(average_of(b), average_of(a));
	if (!order)
		order = ORDER(b->count, a->count);
	return order ? order : compare_keys(a, b);
}

/* The kernel's numbers only grow, so none is lost between two intervals. */
static void collect(struct tally *tally, struct counter *counter)
{
	struct engine *engine = tally->trace->engine;
	struct bpf_tally now = engine->operations->counted(engine, &counter->digest);

	if (now.count <= counter->taken_count)
		return;
	count(tally, counter, now.count - counter->taken_count);
	counter->taken_count = now.count;

	/* The records that tell these may not have been read yet. */
	take_number(counter, MEASURE_MINIMUM,
		    sum_of_number(now.least, counter->is_signed[MEASURE_MINIMUM]));
	take_number(counter, MEASURE_MAXIMUM,
		    sum_of_number(now.most, counter->is_signed[MEASURE_MAXIMUM]));
	for (int kind = 0; kind < SUMS; kind++) {
		struct sum sum = sum_of_words(now.sums[kind], counter->is_signed[summed[kind]]);

		take_number(counter, summed[kind], sum_minus(sum, counter->taken_sums[kind]));
		counter->taken_sums[kind] = sum;
	}
}

row_pointer_vec tally_collect(struct tally *tally, struct arena *scratch)
{
	struct engine *engine = tally->trace->engine;
	const struct argument *const *measures = tally->trace->keys.measures;
	row_pointer_vec rows = { 0 };

	if (engine->operations->begin_interval &&
	    (measures[MEASURE_MINIMUM] || measures[MEASURE_MAXIMUM]))
		engine->operations->begin_interval(engine);
	vec_each (counter, &tally->counters)
		collect(tally, *counter);
	vec_each (row, &tally->rows)
		if ((*row)->count)
			vec_push(scratch, &rows, *row);
	vec_sort(&rows, compare_sizes);
	return rows;
}

int tally_percentile(const struct tally_row *row, unsigned percent)
{
	uint64_t all = 0, below = 0;
	int bucket = 0;

	for (int i = 0; i < BUCKETS; i++)
		all += row->buckets[i];
	while (bucket + 1 < BUCKETS && (below += row->buckets[bucket]) * 100 < all * percent)
		bucket++;
	return bucket;
}

void tally_reset(struct tally *tally)
{
	vec_each (row, &tally->rows) {
		(*row)->count = 0;
		memset((*row)->measured, 0, sizeof((*row)->measured));
		if ((*row)->buckets)
			memset((*row)->buckets, 0, BUCKETS * sizeof(uint64_t));
	}
}
