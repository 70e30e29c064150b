/* The sites of source lines: one for each place where an execution of a line starts. */
#ifndef QUERY_SITES_LINES_H
#define QUERY_SITES_LINES_H

#include "query/sites/files.h"
#include "query/sites/functions.h"
#include "query/sites/source.h"

/* Lines of one file, and the code to look for them in. */
struct line_scope {
	const struct module *module;
	const char *path;
	uint32_t file;
	uint32_t base; /* the line that the user counts from: a function's first, or 0 */
	const struct named_function *function; /* only its own lines; or NULL, and: */
	const struct file *uses;
	bool ignores_doubts; /* its sites need not say whether they are unsure */
};

typedef VEC(struct line_scope) line_scope_vec;

/* Adds a scope for each definition of a function of this name. Fails if DWARF has none. */
bool line_scopes_of_function(struct question *question, const struct named_function *function,
			     line_scope_vec *scopes);

/* Gives a file's scope, in the module that has code between two of its lines. */
bool line_scope_of_file(struct question *question, const struct probe_point *point, uint32_t last,
			struct line_scope *scope);

/* Adds the sites of lines `first` to `last`. They are not yet checked or merged. */
void line_sites(struct question *question, const struct line_scope *scope, uint32_t first,
		uint32_t last, site_vec *sites);

/* The same within one body. */
void line_sites_in_body(struct question *question, const struct line_scope *scope,
			const struct body *body, uint32_t first, uint32_t last, site_vec *sites);

/* The lines between two that can take a probe, in order. */
u64_vec lines_probeable(struct question *question, const struct line_scope *scope, uint32_t first,
			uint32_t last);

#endif
