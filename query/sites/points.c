/* Settles what a point means in this kernel: which of its alternatives, and what A:B is. */
#include "query/sites/points.h"

#include "query/sites/code_points.h"
#include "query/sites/tracepoints.h"
#include "schema/base/text.h"

static bool is_lacking(const struct error *error)
{
	return error->code == ERROR_SYNTAX || error->code == ERROR_NOT_FOUND;
}

static bool names_function(struct question *question, const char *name)
{
	vec_each (store, &question->indexes->stores)
		if (store_name(*store, name, question->arena).refs[NAMED_BODY].count)
			return true;
	return false;
}

/* The error stays as it is unless the point can be FUNC:LABEL. */
static bool try_as_label(struct question *question, struct probe_point *point, enum purpose purpose,
			 site_vec *sites)
{
	struct probe_point label = { .kind = POINT_LABEL,
				     .function = point->module,
				     .glob = strpbrk(point->module, "*?"),
				     .file = point->file,
				     .inner = point->function };
	struct error as_module = *question->error;

	if (point->glob || (!label.glob && !names_function(question, label.function)))
		return false;
	if (point->kind == POINT_RETURN &&
	    !indexes_module(question->indexes, point->module, question->arena) && !label.glob)
		return fail(
			question->error, ERROR_NOT_FOUND,
			"%s is a function, and a label of it has no return; write %s%%return, or %s/%s%%return for a call",
			label.function, label.function, label.function, label.inner);
	if (point->kind != POINT_ENTRY)
		return false;
	if (code_sites(question, &label, purpose, sites)) {
		*point = label;
		return true;
	}
	if (is_lacking(question->error) &&
	    indexes_module(question->indexes, point->module, question->arena))
		*question->error = as_module;
	return false;
}

/* In A:B, a module's function comes first, then a tracepoint, and then a function's label. */
static bool sites_of_one(struct question *question, struct probe_point *point, enum purpose purpose,
			 site_vec *sites)
{
	site_vec tracepoints = { 0 };

	if (point->tracepoint || (point->module && text_is(point->module, "syscalls")))
		return tracepoint_sites(question, point, sites);

	bool found = code_sites(question, point, purpose, sites);

	if (!point->module || !point->function || point->inner || (found && !is_traced(question)))
		return found;
	tracepoints_find(question, point->module, point->function, &tracepoints);
	if (!tracepoints.count) {
		if (found ||
		    (is_lacking(question->error) && try_as_label(question, point, purpose, sites)))
			return true;

		const char *other =
			point->glob ? NULL : tracepoint_of_function(question, point->function);

		if (other)
			error_set(question->error, question->error->code,
				  "%s; there is a tracepoint %s", question->error->message, other);
		return false;
	}
	if (!found && is_lacking(question->error))
		return tracepoint_sites(question, point, sites);
	question_warn(question,
		      "%s:%s means the module's functions; for the tracepoints, write t:%s:%s",
		      point->module, point->function, point->module, point->function);
	return found;
}

bool point_sites(struct question *question, struct probe_point *point, enum purpose purpose,
		 site_vec *sites)
{
	string_vec lacking = { 0 };

	if (!point->otherwise)
		return sites_of_one(question, point, purpose, sites);
	for (const struct probe_point *next = point; next; next = next->otherwise) {
		struct probe_point one = *next;
		struct trial trial = trial_begin(question);

		one.otherwise = NULL;
		question->options.omits_suggestions = true;
		if (sites_of_one(question, &one, purpose, sites)) {
			trial_keep(&trial);
			question_note(question,
				      "%s is the first of the points that this kernel has",
				      point_in_full(&one, question->arena));
			*point = one;
			return true;
		}
		trial_undo(&trial);
		if (!is_lacking(question->error))
			return false;
		vec_push(question->arena, &lacking,
			 arena_strdup(question->arena, question->error->message));
	}
	return fail(question->error, ERROR_NOT_FOUND, "this kernel has none of the points: %s",
		    strings_join(question->arena, &lacking, "; ", lacking.count));
}
