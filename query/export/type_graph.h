/*
 * Which DIE stands for a type, and which unit has it.
 *
 * In the index a reference stops at a tag, and each unit decides what the tag means. In DWARF it
 * leads to one definition. Most tags have only one in an object, and the types that lead to no
 *other tag have one DIE each, in a unit that all share. For the rest, a reference is resolved as
 *those units see it that have what refers:
 *
 *	a.c   struct item { int id; };    struct list { struct item *first; } list;
 *	b.c   struct item { char *name; } *current;
 *
 * `current` points to b.c's item, and `first` to a.c's, since only a.c has that list. If the units
 * disagree, or none of them has a definition, the reference leads to a declaration.
 */
#ifndef QUERY_EXPORT_TYPE_GRAPH_H
#define QUERY_EXPORT_TYPE_GRAPH_H

#include "query/export/die.h"

/* The units that ask what a tag means, as rising references. With none, all of the object's do. */
typedef u64_vec unit_refs;

/* One DIE. */
struct type_node {
	uint32_t tag;	  /* or 0 */
	uint32_t type;	  /* for a tag, its definition; or 0 for a declaration */
	uint64_t choices; /* a hash of what the tags that it leads to mean */
	unit_refs askers; /* for the types that it refers to */
	uint32_t label;
	uint32_t definition; /* its position among the tag's */
	bool is_local;	     /* only a function has it, so it must not be found by its name */
};

typedef VEC(struct type_node *) node_vec;

/* A unit has the definitions that are rivals of others, so that a debugger prefers those there. */
struct unit_types {
	node_vec own;
	node_vec imported; /* those of other units that it has too, where that may matter */
};

struct type_graph {
	struct output *output;
	struct store *store;
	const struct object_detail *detail; /* or NULL */
	GHashTable *nodes;
	struct type_facts *facts; /* by type */
	uint32_t types;
	VEC(struct unit_types) units;
	node_vec shared; /* grows as more are referred to */
};

void type_graph_make(struct type_graph *graph, struct output *output, uint32_t units);
void type_graph_free(struct type_graph *graph);

/* NO_LABEL for void. */
uint32_t type_label(struct type_graph *graph, uint32_t type, unit_refs askers);

/* The same for what a node's type refers to. */
uint32_t type_label_within(struct type_graph *graph, const struct type_node *node, uint32_t type);

/* Adds the object's types that nothing has referred to. Call it when all its units are written. */
void type_graph_complete(struct type_graph *graph);

#endif
