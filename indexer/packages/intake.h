/* Sorts the packages among a run's inputs by what they hold, and unpacks what is needed of each. */
#ifndef INDEXER_PACKAGES_INTAKE_H
#define INDEXER_PACKAGES_INTAKE_H

#include "indexer/indexing.h"
#include "indexer/packages/scratch.h"

/*
 * Takes the packages of headers and of source out of the options' paths. The headers are unpacked,
 * and the source is added to the trees as it is.
 */
bool intake_sort(struct indexing_options *options, struct scratch *scratch, struct arena *arena,
		 struct error *error);

/* Replaces each package among the paths with the directory of its debug files. */
bool intake_unpack_debug(string_vec *paths, struct scratch *scratch, struct arena *arena,
			 struct error *error);

/* Replaces each package among the trees with a tree that has only the wanted files. */
bool intake_unpack_source(string_vec *trees, const string_vec *wanted, struct scratch *scratch,
			  struct arena *arena, struct error *error);

#endif
