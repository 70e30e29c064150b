/* perf probe's layouts for variables and source lines, and ours for an address. */
#ifndef QUERY_OUTPUT_LISTINGS_H
#define QUERY_OUTPUT_LISTINGS_H

#include <stdio.h>

#include "query/events/visible.h"
#include "query/sites/line_facts.h"
#include "query/sites/position.h"
#include "query/sites/source.h"

struct listed_variable {
	struct visible_variable visible;
	bool global;
	range_vec ranges; /* with --range, of a local */
};

typedef VEC(struct listed_variable) listed_vec;

/* Prints one site of -V, with its variables sorted. */
void print_variables(FILE *out, struct question *question, const struct site *site,
		     const listed_vec *variables, bool with_ranges);

struct source_listing {
	const char *function;		  /* or NULL */
	const char *path;		  /* in the source tree */
	const struct source_text *source; /* its lines may be none */
	uint32_t base, first, last;	  /* lines are numbered from `base` */
	u64_vec probeable;
	line_fact_vec facts; /* they are printed in place of text that is lacking */
};

/* The lines from `line` on that are listed though they have no text, rising. */
u64_vec listing_bare_lines(const struct source_listing *listing, uint32_t line,
			   struct arena *arena);

void print_source(FILE *out, struct arena *arena, const struct source_listing *listing);

/* Prints a line for each frame, with a tab and the mark before it. */
void print_source_frames(FILE *out, const struct position *position, const char *mark);

void print_position(FILE *out, const struct position *position);

#endif
