/* perf probe's layouts for variables and source lines, and ours for an address. */
#ifndef QUERY_OUTPUT_LISTINGS_H
#define QUERY_OUTPUT_LISTINGS_H

#include <stdio.h>

#include "query/resolve/availability.h"
#include "query/resolve/describe.h"
#include "query/resolve/files.h"

struct listed_variable {
	struct offer offer;
	const char *ranges; /* with --range; else NULL */
};

typedef VEC(struct listed_variable) listed_vec;

/* One site of -V. Sorts the variables. */
void print_variables(FILE *out, struct arena *arena, const char *site, listed_vec *variables);

/* @<SYMBOL+[FROM-TO,...]>, for each symbol that the ranges are in. */
const char *ranges_text(struct query *query, const struct site *site, const range_vec *ranges);

struct source_listing {
	const char *function;		  /* or NULL */
	const struct source_text *source; /* its lines may be none */
	uint32_t base, first, last;	  /* lines are numbered from `base` */
	u64_vec probeable;
};

void print_source(FILE *out, const struct source_listing *listing);

void print_address(FILE *out, const char *symbol, uint64_t offset, const char *module,
		   const frame_vec *frames);

#endif
