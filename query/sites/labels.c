#include "query/sites/labels.h"

#include <sys/param.h>

#include "schema/base/text.h"

enum { MOST_LISTED = 12 };

/*
 * Gives the labels of a function's scope, by line. False if the index has no labels at all.
 * A header's function has a declaration for each set of types that it was compiled with.
 */
static bool labels_of_scope(struct question *question, const struct line_scope *scope,
			    label_vec *labels)
{
	struct store *store = scope->module->store;

	*labels = (label_vec){ 0 };
	vec_each (number, &scope->function->functions) {
		struct declaration declaration = store_declaration(store, *number);
		label_vec own;

		if (declaration.file != scope->file || declaration.line != scope->base)
			continue;
		if (!store_labels(store, *number, &own))
			return fail(
				question->error, ERROR_UNSUPPORTED,
				"%s has no labels; index the kernel again with this release's probedex-index",
				store_path(store));
		if (own.count > labels->count)
			*labels = own;
	}
	return true;
}

/* Whether a line between two has instructions, but no statement that a probe could take. */
static bool has_code_between(const struct site *site, uint32_t after, uint32_t before)
{
	vec_each (row, &site->body->rows)
		if (row->file == site->file && row->line > after && row->line < before)
			return true;
	return false;
}

/*
 * A statement on the label's own line may be the label's first, or only the way into it from above.
 * Then both that line and the next are probed, and all are unsure.
 */
static bool add_sites(struct question *question, const struct line_scope *scope,
		      const label_vec *labels, const struct source_label *label, site_vec *sites)
{
	const struct source_label *next = label < vec_last(labels) ? label + 1 : NULL;
	const char *function = scope->function->name;
	uint32_t first = UINT32_MAX;
	bool has_own_line = false;
	site_vec later = { 0 };

	line_sites(question, scope, MAX(label->line, scope->base + 1), UINT32_MAX, &later);
	vec_each (site, &later) {
		if (site->line == label->line)
			has_own_line = true;
		else
			first = MIN(first, site->line);
	}
	if (!later.count)
		return fail(
			question->error, ERROR_UNPROBEABLE,
			"no line of %s has code after its label %s; probe a line before it, or %s%%return",
			function, label->name, function);
	if (next && next->line <= first && next->line > label->line + 1)
		return fail(
			question->error, ERROR_UNPROBEABLE,
			"the compiler has left no statement between %s:%s and the next label; probe the lines that jump there (-L %s)",
			function, label->name, function);
	if (next && next->line <= first)
		return fail(
			question->error, ERROR_UNPROBEABLE,
			"%s:%s has no code before the next label, whose jumps would hit too; probe %s:%s",
			function, label->name, function, next->name);
	vec_each (site, &later) {
		if (site->line > first)
			continue;
		if (has_own_line || site_may_have_hazard(site, site->at.address, HAZARD_LABEL) ||
		    has_code_between(site, label->line, first)) {
			site->unsure = true;
			site->lead_in = 0;
		}
		vec_push(question->arena, sites, *site);
	}
	return true;
}

bool label_sites(struct question *question, const struct named_function *function, const char *name,
		 site_vec *sites)
{
	line_scope_vec scopes = { 0 };
	string_vec others = { 0 };
	uint32_t before = sites->count;

	if (!line_scopes_of_function(question, function, &scopes))
		return false;
	vec_each (scope, &scopes) {
		label_vec labels;

		if (!labels_of_scope(question, scope, &labels))
			return false;
		vec_each (label, &labels) {
			if (!text_is(label->name, name))
				vec_push(question->arena, &others, label->name);
			else if (!add_sites(question, scope, &labels, label, sites))
				return false;
		}
	}
	if (sites->count > before)
		return true;
	if (!others.count)
		return fail(question->error, ERROR_NOT_FOUND,
			    "%s has no label %s, nor any other; -L %s lists its lines",
			    function->name, name, function->name);
	return fail(question->error, ERROR_NOT_FOUND, "%s has no label %s, but only %s",
		    function->name, name,
		    strings_join(question->arena, &others, ", ", MOST_LISTED));
}
