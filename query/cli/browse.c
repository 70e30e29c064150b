/* -V and -L: what there is to probe. */
#include "query/bpf/machine.h"
#include "query/cli/commands.h"
#include "query/output/objects.h"
#include "query/sites/lines.h"
#include "query/sites/points.h"
#include "query/syntax/name_filter.h"
#include "schema/base/text.h"

/* This filter leaves out the names that the linker and the export macros make. */
#define NO_LINKER_NOISE                                                                            \
	"!(__ksymtab_*|__kcrctab_*|__kstrtab*|__crc_*|__pcpu_scope_*|__pcpu_unique_*|__UNIQUE_ID_" \
	"*|__addressable_*|__initcall_*|_kbl_addr_*|_eil_addr_*)"

/* Lists each local that can be fetched here or anywhere else in the site's function. */
static void list_with_ranges(struct session *session, const struct site *site,
			     const visible_vec *in_scope, listed_vec *listed)
{
	struct question *question = &session->question;
	string_vec names = variable_names(question, site, SET_LOCALS);

	vec_each (name, &names) {
		const struct visible_variable *here = visible_named(in_scope, *name);
		struct listed_variable variable = { 0 };

		variable.visible =
			here ? *here : (struct visible_variable){ .name = *name, .why_not = "" };
		variable.ranges = variable_ranges(question, site, *name, &variable.visible.c_type);

		/* What holds as of the site's statement may not hold for any whole instruction. */
		if (!variable.ranges.count && !variable.visible.why_not)
			vec_push(question->arena, &variable.ranges,
				 (struct range){ site->at.address, site->at.address });
		if (variable.ranges.count || here)
			vec_push(question->arena, listed, variable);
	}
}

static void list_site(struct session *session, const struct site *site,
		      const struct name_filter *filter)
{
	const struct options *options = session->options;
	struct question *question = &session->question;
	visible_vec locals = visible_variables(question, site, SET_LOCALS);
	visible_vec globals = options->externs ? visible_variables(question, site, SET_GLOBALS)
					       : (visible_vec){ 0 };
	visible_vec of_call = visible_of_call(question, site);
	listed_vec all = { 0 }, listed = { 0 };

	if (options->ranges)
		list_with_ranges(session, site, &locals, &all);
	else
		vec_each (visible, &locals)
			vec_push(question->arena, &all,
				 (struct listed_variable){ .visible = *visible });
	vec_each (visible, &of_call)
		vec_push(question->arena, &all, (struct listed_variable){ .visible = *visible });
	vec_each (visible, &globals)
		vec_push(question->arena, &all,
			 (struct listed_variable){ .visible = *visible, .global = true });
	vec_each (variable, &all)
		if ((!variable->visible.why_not || variable->ranges.count || options->verbose) &&
		    (!filter || name_filter_matches(filter, variable->visible.name)))
			vec_push(question->arena, &listed, *variable);
	if (options->json)
		print_site_object(session->out, question, site, &listed);
	else
		print_variables(session->out, question, site, &listed, options->ranges);
}

bool command_vars(struct session *session)
{
	const struct options *options = session->options;
	struct question *question = &session->question;
	const char *pattern =
		options->externs && !options->filter ? NO_LINKER_NOISE : options->filter;
	const struct name_filter *filter =
		pattern ? name_filter_parse(pattern, question->arena, question->error) : NULL;

	if (pattern && !filter)
		return false;
	vec_each (subject, &options->subjects) {
		struct definition definition;
		site_vec sites;

		if (!definition_parse(subject->text, question->arena, &definition, question->error))
			return false;
		if (definition.arguments.count || definition.filter)
			return fail(question->error, ERROR_USAGE,
				    "-V takes a point without arguments or a filter");
		if (!point_sites(question, &definition.point, FOR_LISTING, &sites))
			return false;
		if (!options->json)
			print_line(session->out, "Available variables at %s",
				   point_text(&definition.point, question->arena));

		/* Only a trace reads a tracepoint. */
		struct trial trial = trial_begin(question);

		if (sites.at->tracepoint && bpf_machine_of(question->indexes->arch))
			question->options.backend = BACKEND_BPF;
		vec_each (site, &sites)
			list_site(session, site, filter);
		trial_keep(&trial);
	}
	return true;
}

static bool list_lines(struct session *session, const struct line_scope *scope,
		       const struct source_text *source, const struct line_range *range)
{
	struct question *question = &session->question;
	uint64_t last = scope->base + range->last;
	struct source_listing listing = { .function =
						  scope->function ? scope->function->name : NULL,
					  .path = scope->path,
					  .source = source,
					  .base = scope->base,
					  .first = scope->base + (uint32_t)range->point.number,
					  .last = last < UINT32_MAX ? (uint32_t)last : UINT32_MAX };

	if (!listing.first)
		listing.first = 1;
	listing.probeable = lines_probeable(question, scope, listing.first, listing.last);

	uint32_t last_probeable =
		listing.probeable.count ? (uint32_t)*vec_last(&listing.probeable) : 0;

	if (scope->function && range->last == UINT32_MAX)
		listing.last = source_function_end(source, last_probeable, scope->base);
	if (!last_probeable &&
	    (listing.first > source->lines.count || listing.last < listing.first))
		return false;
	if (session->options->json || !source->lines.count)
		listing.facts = line_facts(question, scope, listing.first, listing.last);
	(session->options->json ? print_line_objects : print_source)(session->out, question->arena,
								     &listing);
	return true;
}

/* A:B is a label if there is no module A. The range then starts at that label's first line. */
static bool start_at_label(struct question *question, struct line_range *range)
{
	struct probe_point point = range->point;
	site_vec sites = { 0 };

	if (!point.module || point.kind != POINT_ENTRY ||
	    indexes_module(question->indexes, point.module, question->arena))
		return true;
	if (!point_sites(question, &point, FOR_LISTING, &sites))
		return question->error->code == ERROR_SYNTAX;
	if (point.kind == POINT_LABEL)
		range->point = (struct probe_point){ .kind = POINT_LINE,
						     .function = point.function,
						     .file = point.file,
						     .number = sites.at->line - 1 -
							       site_function(sites.at)->line };
	return true;
}

static bool find_scopes(struct question *question, const struct line_range *range,
			line_scope_vec *scopes)
{
	function_vec functions = { 0 };

	if (!range->point.function) {
		vec_make(question->arena, scopes, 1);
		return line_scope_of_file(question, &range->point, (uint32_t)range->last,
					  scopes->at);
	}
	if (!functions_find(question, &range->point, &functions))
		return false;
	vec_each (function, &functions)
		line_scopes_of_function(question, function, scopes);
	return scopes->count;
}

bool command_lines(struct session *session)
{
	struct question *question = &session->question;

	vec_each (subject, &session->options->subjects) {
		line_scope_vec scopes = { 0 };
		struct line_range range;
		bool listed = false;
		site_vec sites;

		if (!line_range_parse(subject->text, question->arena, &range, question->error) ||
		    !start_at_label(question, &range) || !find_scopes(question, &range, &scopes))
			return false;
		vec_each (scope, &scopes) {
			struct source_text source;

			if (!source_read(question, scope->module->store, scope->file, &source)) {
				if (source_is_refused(question, &source))
					return false;
				question_warn(question, "only line numbers are shown: %s",
					      question->error->message);
			}
			listed |= list_lines(session, scope, &source, &range);
		}
		if (listed)
			continue;

		/* Asking for the first line's sites gives the reason. */
		question->diagnostics.warnings.count = 0;
		range.point.kind = POINT_LINE;
		return point_sites(question, &range.point, FOR_HITS, &sites) &&
		       fail(question->error, ERROR_NOT_FOUND, "no line of %s takes a probe",
			    subject->text);
	}
	return true;
}
