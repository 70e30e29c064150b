/* The labels in the source of functions. Those that start with two underscores are left out. */
#ifndef SCHEMA_LABEL_H
#define SCHEMA_LABEL_H

#include "schema/codec.h"

struct source_label {
	uint64_t function;
	uint32_t line; /* in its function's file */
	const char *name;
};

typedef VEC(struct source_label) label_vec;

/*
 * A page has the labels of this many functions, in order of function and line, and is keyed by the
 * first function's number. It is there even if it is empty.
 */
enum { LABELLED_PER_PAGE = 512 };

void code_labels(struct codec *codec, label_vec *page);

#endif
