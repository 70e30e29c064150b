/* What the files that write one unit's DWARF share. */
#ifndef QUERY_EXPORT_UNIT_H
#define QUERY_EXPORT_UNIT_H

#include "query/export/plan.h"
#include "query/export/type_graph.h"

/* A unit's line table, whose header can be written only when its files are known. */
struct line_table {
	GHashTable *numbers; /* of the paths */
	string_vec paths;    /* files 1, 2, ... */
	struct chunk program;
	uint32_t last_file, last_number; /* the latest that was looked up by the index's number */
};

struct range_list {
	const struct range *ranges;
	uint32_t count;
	uint32_t offset; /* in .debug_rnglists */
};

struct unit_writer {
	struct output *output;
	struct store *store;
	const struct plan *plan;
	struct type_graph *types;
	struct arena *scratch;
	const char *directory; /* that paths are relative to */
	struct line_table lines;

	/* These are set anew for each unit. */
	const struct unit_plan *unit;
	uint32_t number;
	uint32_t start;		       /* of its header in .debug_info */
	uint64_t base;		       /* the address that its lists count from */
	const struct section *section; /* of that address, or NULL if the unit has no code */
	uint32_t *value_types;	       /* the offset in the unit of each of the plan's */

	/* And these for each body. */
	const struct body *body;
	const struct section *near; /* the section of its entry */
	uint32_t first_binding;	    /* the label of the DIE of its binding 0 */
	struct range_list last_ranges;
};

/* lines.c */

/* A file's number in the unit's line table. */
uint32_t file_of_path(struct unit_writer *writer, const char *path);
uint32_t file_of_index(struct unit_writer *writer, uint32_t file);

/* Adds the rows of the writer's body, which has that number. */
void lines_add_body(struct unit_writer *writer, uint32_t number);

/* Writes the table, and empties it for the next unit. */
void lines_finish(struct unit_writer *writer, const char *unit_name);

/* expressions.c */

/* Whether DWARF can say what the expression does, at least of some piece. */
bool expression_is_exportable(const struct unit_writer *writer, struct bytes expression);

/* Writes its length and its operations. */
void put_expression(struct unit_writer *writer, struct chunk *to, struct bytes expression);

/* locations.c: each of these adds attributes to a DIE, unless there is nothing to say. */

void die_ranges(struct unit_writer *writer, struct die *die, const struct range *ranges,
		uint32_t count);
void die_fixed_location(struct unit_writer *writer, struct die *die, struct bytes expression);
void die_locations(struct unit_writer *writer, struct die *die, unsigned name,
		   const struct binding *binding);

/* types.c */

void die_type(struct unit_writer *writer, struct die *die, uint32_t type, uint32_t unit);

/* Writes the nodes of a list, which may grow meanwhile, from `first` on. */
void types_write(struct unit_writer *writer, const node_vec *nodes, uint32_t first);

/* The base type that a typed operation of a location names. */
void value_type_write(struct unit_writer *writer, uint64_t value_type);

/* functions.c */

/* Writes one of the globals of the writer's unit. */
void global_write(struct unit_writer *writer, const struct unit *unit, uint32_t position);
void abstract_function_write(struct unit_writer *writer, const struct unit_function *known);

/* Writes the writer's body, if it has a function. */
void body_write(struct unit_writer *writer);

#endif
