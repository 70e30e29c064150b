/* A tally: the hits of a trace, counted for each key. Both engines' hits end up here. */
#ifndef QUERY_TALLY_TALLY_H
#define QUERY_TALLY_TALLY_H

#include "query/tally/sums.h"
#include "query/trace/trace.h"

/* Bucket ZERO_BUCKET + N has the numbers of N bits, and ZERO_BUCKET - 1 - N their complements. */
enum { ZERO_BUCKET = 64, BUCKETS = 129 };

/* One part of a key. */
struct key_value {
	struct datum datum; /* only the name, if key_is_of_places() */
	frame_vec frames;   /* of such a key, from the inside out */
};

/* One measure of a row. For an average, it holds the sum. */
struct measured {
	struct sum number;
	uint64_t lacking; /* hits that had no value for it */
	bool is_set;
};

struct tally_row {
	const struct event *event;
	bool unsure; /* hits that may be another line's have rows of their own */
	VEC(struct key_value) key;
	uint64_t count;
	struct measured measured[MEASURE_HISTOGRAM];
	uint64_t *buckets; /* or NULL */
};

typedef VEC(struct tally_row *) row_pointer_vec;

/* The counts of the whole trace. */
struct tally_counts {
	uint64_t hits;
	uint64_t overflowed; /* in no row, as there were too many keys */
	uint64_t faulted;    /* under a key that faulted */
	uint64_t unmeasured; /* in a row's count, but not in one of its measures */
};

/* A tally must not be moved. */
struct tally {
	struct trace *trace;
	struct tally_counts counts;
	enum datum_kind kinds[MEASURES]; /* DATUM_UNSIGNED, _SIGNED or _DURATION */

	row_pointer_vec rows;
	VEC(struct counter *) counters;
	void *rows_by_key, *counters_by_digest; /* trees for tsearch() */
	struct arena arena[1];
};

/* Before the first hit is added, the trace must have been planned with a tally. */
void tally_init(struct tally *tally, struct trace *trace);
void tally_free(struct tally *tally);

void tally_add(struct tally *tally, const struct hit *hit, struct arena *scratch);

/* Takes in what the kernel has counted, and gives the rows that have hits, the largest first. */
row_pointer_vec tally_collect(struct tally *tally, struct arena *scratch);

/* The first bucket by whose end so many percent of a histogram's hits have come. */
int tally_percentile(const struct tally_row *row, unsigned percent);

/* Starts the rows again from zero. */
void tally_reset(struct tally *tally);

#endif
