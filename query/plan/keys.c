#include "query/plan/keys.h"

#include "query/events/names.h"
#include "query/scope/tracepoints.h"
#include "schema/base/text.h"

const char *measure_name(enum measure measure)
{
	static const char *const names[MEASURES] = { "sum", "min", "avg", "max", "hist" };

	return names[measure];
}

static bool is_argument_or_field(struct question *question, const traced_site_vec *sites,
				 const char *name)
{
	vec_each (site, sites)
		if (traced_argument_named(&site->arguments, name) ||
		    (!role_prepares(site->event->role) &&
		     tracepoint_has_plain_field(question, &site->probe->site, name)))
			return true;
	return false;
}

static enum key_kind kind_of(struct question *question, const traced_site_vec *sites,
			     const struct argument *argument)
{
	static const char *const names[] = { [KEY_TASK_NAME] = "comm",
					     [KEY_THREAD] = "pid",
					     [KEY_CPU] = "cpu",
					     [KEY_SITE] = "site",
					     [KEY_CALLER] = "caller",
					     [KEY_CALLERS] = "callers",
					     [KEY_FROM_CALLER] = "from_caller",
					     [KEY_FROM_CALLERS] = "from_callers" };

	if (argument->format.kind)
		return KEY_VALUE;
	for (enum key_kind kind = 0; kind < COUNT_OF(names); kind++) {
		if (!names[kind])
			continue;
		if (expression_is_special(argument->expression, names[kind]))
			return kind;
		if (!key_is_of_places(kind) && text_is(argument->text, names[kind]) &&
		    !is_argument_or_field(question, sites, names[kind]))
			return kind;
	}
	return KEY_VALUE;
}

static bool parse_list(struct question *question, const char *option, const char *list,
		       argument_vec *arguments)
{
	if (!arguments_parse(list, question->arena, arguments, question->error))
		return fail(question->error, question->error->code, "%s: %s", option,
			    question->error->message);
	vec_each (argument, arguments)
		if (argument->kind != ARGUMENT_VALUE)
			return fail(question->error, ERROR_SYNTAX,
				    "%s takes single values, and %s stands for several", option,
				    argument->text);
	return true;
}

static bool parse_keys(struct question *question, const struct tally_options *options,
		       const traced_site_vec *sites, struct tally_keys *keys)
{
	argument_vec arguments = { 0 };

	vec_each (list, &options->by)
		if (!parse_list(question, "--by", *list, &arguments))
			return false;

	bool needs_stack = options->without_lines;

	vec_each (argument, &arguments)
		needs_stack &= !key_is_stack(kind_of(question, sites, argument));
	if ((options->by_callers || needs_stack) &&
	    !parse_list(question, "--stack", "$callers", &arguments))
		return false;
	vec_each (argument, &arguments) {
		enum key_kind kind = kind_of(question, sites, argument);
		const char *stem = argument->name ? argument->name
						  : argument_natural_name(question, argument,
									  keys->keys.count);

		if (kind != KEY_VALUE && tally_keys_have(keys, kind))
			continue;
		argument->name = stem;
		vec_each (other, &keys->keys)
			if (text_is(other->argument->name, argument->name))
				argument->name = name_numbered(question->arena, stem,
							       keys->keys.count, MAX_ARGUMENT_NAME);
		vec_push(question->arena, &keys->keys, (struct tally_key){ kind, argument });
	}
	return true;
}

static bool parse_measure(struct question *question, const char *option, const char *text,
			  const struct argument **measure)
{
	argument_vec arguments = { 0 };

	if (!parse_list(question, option, text, &arguments))
		return false;
	arguments.at->name = arguments.at->text;
	*measure = arguments.at;
	return arguments.count == 1 ||
	       fail(question->error, ERROR_USAGE, "%s takes one expression", option);
}

/* Makes the argument one number of 64 bits, as a trace would print it. */
static bool make_measure(struct question *question, struct traced_argument *traced)
{
	const struct display *display = traced->display;

	if (display->kind != DISPLAY_NUMBER)
		return fail(question->error, ERROR_NOT_FOUND, "%s is no number; name a member",
			    traced->argument->text);

	bool is_signed = display_is_signed(display);
	struct display measure = { .kind = DISPLAY_NUMBER,
				   .variable = display->variable,
				   .measured = true,
				   .bits = 64,
				   .is_signed = is_signed,
				   .style = is_signed ? STYLE_SIGNED : STYLE_UNSIGNED };

	if (display->style == STYLE_DURATION)
		measure.style = STYLE_DURATION;

	struct integer number = display_number(question->arena, display);

	number = integer_convert(question->arena, number, 8, is_signed);
	vec_push(question->arena, &measure.parts, (struct part){ number.term, 0, 64 });
	traced->display = arena_copy(question->arena, &measure, sizeof(measure));
	return true;
}

/* `values` has a list for each site. A site that lacks the value gets no display for it. */
static bool add_value(struct question *question, const char *option, bool is_measure,
		      const struct argument *argument, const traced_site_vec *sites,
		      traced_argument_vec *values)
{
	const char *why_not = NULL, *where = NULL;
	uint32_t given = 0;

	vec_each (site, sites) {
		struct filter_scope scope = traced_site_scope(question, site, true);
		struct traced_argument traced;

		if (role_prepares(site->event->role) || site->dropped)
			continue;
		if (shorthand_argument(&scope, argument, &traced) &&
		    (!is_measure || make_measure(question, &traced))) {
			given++;
		} else if (question->error->code != ERROR_UNAVAILABLE) {
			return fail(question->error, question->error->code, "%s %s: %s", option,
				    argument->text, question->error->message);
		} else if (!why_not) {
			why_not = arena_strdup(question->arena, question->error->message);
			where = site->event->point;
		}
		vec_push(question->arena, &values[site - sites->at], traced);
	}
	if (why_not && (!given || question->options.missing == MISSING_ERROR))
		return fail(question->error, ERROR_UNAVAILABLE, "%s: cannot apply %s %s: %s", where,
			    option, argument->text, why_not);
	if (why_not)
		question_warn(question, "%s: %s %s has no value at some sites: %s", where, option,
			      argument->text, why_not);
	return true;
}

bool tally_keys_plan(struct question *question, const struct tally_options *options,
		     traced_site_vec *sites, struct tally_keys *keys)
{
	traced_argument_vec *values =
		arena_array(question->arena, traced_argument_vec, sites->count);

	if (!parse_keys(question, options, sites, keys))
		return false;
	vec_each (site, sites)
		if (site->event->role == ROLE_HIT && tally_keys_have_start(keys))
			return fail(question->error, ERROR_USAGE,
				    "$from_caller and $from_callers go with --from and --to alone");
	vec_each (key, &keys->keys)
		if (key->kind == KEY_VALUE &&
		    !add_value(question, "--by", false, key->argument, sites, values))
			return false;
	for (enum measure measure = 0; measure < MEASURES; measure++) {
		const char *option = arena_join(question->arena, "--", measure_name(measure));
		const char *text = options->measures[measure];

		if (!text)
			continue;
		if (!parse_measure(question, option, text, &keys->measures[measure]) ||
		    !add_value(question, option, true, keys->measures[measure], sites, values))
			return false;
	}
	vec_each (site, sites)
		site->arguments = values[site - sites->at];
	return true;
}

bool tally_keys_have(const struct tally_keys *keys, enum key_kind kind)
{
	vec_each (key, &keys->keys)
		if (key->kind == kind)
			return true;
	return false;
}

bool tally_keys_have_start(const struct tally_keys *keys)
{
	return tally_keys_have(keys, KEY_FROM_CALLER) || tally_keys_have(keys, KEY_FROM_CALLERS);
}

uint32_t measure_position(const struct tally_keys *keys, enum measure measure)
{
	uint32_t position = 0;

	vec_each (key, &keys->keys)
		if (key->kind == KEY_VALUE)
			position++;
	for (enum measure earlier = 0; earlier < measure; earlier++)
		if (keys->measures[earlier])
			position++;
	return position;
}
