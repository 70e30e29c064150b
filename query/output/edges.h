/* The listings of --callers and --callees. Each sorts the edges. */
#ifndef QUERY_OUTPUT_EDGES_H
#define QUERY_OUTPUT_EDGES_H

#include <stdio.h>

#include "query/sites/edges.h"

/* Copies of a call that would read the same are printed once. */
void callers_print(FILE *out, edge_vec *edges, struct arena *arena);
void callees_print(FILE *out, edge_vec *edges, struct arena *arena);

void edges_print_objects(FILE *out, edge_vec *edges);

#endif
