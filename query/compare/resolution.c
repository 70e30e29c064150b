#include "query/compare/resolution.h"

#include "query/events/define.h"
#include "query/expr/resolve.h"
#include "query/filter/condition.h"
#include "query/sites/breakpoints.h"
#include "schema/base/text.h"

static bool starts_from_local(struct question *question, const struct site *site,
			      const struct expression *expression)
{
	const struct expression *root = expression_root(expression);

	return root->kind == EXPRESSION_NAME && site_has_local(question, site, root->name);
}

static void add_value(struct resolution *resolution, const struct event *event,
		      struct meant_value value)
{
	if (event->of_glob)
		value.text = arena_printf(resolution->question->arena, "%s in %s", value.text,
					  event->probes.at->site.function);
	vec_each (other, &resolution->values)
		if (text_is(other->text, value.text))
			return;
	vec_push(resolution->question->arena, &resolution->values, value);
}

/* $argN stands for whichever parameter is in that place. */
static void add_numbered(struct resolution *resolution, const struct event *event,
			 const struct expression *form)
{
	struct question *question = resolution->question;
	const struct site *site = &event->probes.at->site;
	uint64_t wanted = 0;

	parse_number(form->name + strlen("arg"), 10, &wanted);
	vec_each (variable, &site_function(site)->variables)
		if (variable->flags & VARIABLE_PARAMETER && --wanted == 0)
			add_value(resolution, event,
				  (struct meant_value){
					  arena_join(question->arena, "the parameter in ",
						     form->spelling),
					  arena_printf(
						  question->arena, "%s %s",
						  type_spelling(question,
								site_typed(site, variable->type)),
						  variable->name),
					  false, true });
}

/* The typed value of part of an expression, if it means something by itself. */
static bool value_of_part(struct resolution *resolution, const struct event *event,
			  const struct expression *node, struct value *value)
{
	struct resolver resolver = { resolution->question, &event->probes.at->site, node->spelling,
				     .unevaluated = true };

	return resolve_expression(&resolver, node, value) && value_has_type(value);
}

/* As in ((u64 *)file)[3], whose number only one layout gives a sense. */
static bool steps_into_struct(struct resolution *resolution, const struct event *event,
			      const struct expression *node)
{
	bool adds = node->kind == EXPRESSION_BINARY && node->right->kind == EXPRESSION_NUMBER &&
		    (node->op == OPERATOR_ADD || node->op == OPERATOR_SUBTRACT);
	struct value value;

	if (!adds && node->kind != EXPRESSION_INDEX && node->kind != EXPRESSION_DEREF)
		return false;

	const struct expression *cast = expression_ungrouped(node->left);

	if (cast->kind != EXPRESSION_CAST || !value_of_part(resolution, event, cast->left, &value))
		return false;

	struct shape shape = type_shape(resolution->question, value.typed);

	return shape.kind == TYPE_POINTER &&
	       type_shape(resolution->question, shape.target).kind == TYPE_STRUCT &&
	       (adds || !*cast->type.keyword);
}

/* A number that an enum is compared with stands for an enumerator. */
static void add_enumerator(struct resolution *resolution, const struct event *event,
			   const struct expression *operand, const struct expression *number)
{
	struct question *question = resolution->question;
	const char *name = "no enumerator";
	struct value value;

	if (number->kind != EXPRESSION_NUMBER || !value_of_part(resolution, event, operand, &value))
		return;

	struct shape shape = type_shape(question, value.typed);

	if (shape.kind != TYPE_ENUM)
		return;
	vec_each (member, &shape.type->members) {
		if (member->value == number->number) {
			name = member->name;
			break;
		}
	}
	add_value(resolution, event,
		  (struct meant_value){ arena_printf(question->arena, "%s in %s", number->spelling,
						     operand->spelling),
					name, false, true });
}

static void add_first(struct resolution *resolution, const struct event *event,
		      const struct expression *first)
{
	const struct expression *node = first;
	struct value value;

	while (node->kind == EXPRESSION_FIRST && node->right &&
	       !value_of_part(resolution, event, node->left, &value))
		node = node->right;
	vec_push(resolution->question->arena, &resolution->choices,
		 (struct choice_made){ first->spelling, node->left->spelling });
}

/* Adds what the parts of an expression mean, beyond their types. */
static void add_forms(struct resolution *resolution, const struct event *event,
		      const struct expression *node)
{
	if (!node)
		return;
	if (node->kind == EXPRESSION_SPECIAL && starts_with(node->name, "arg"))
		add_numbered(resolution, event, node);
	if (node->kind == EXPRESSION_BINARY && operator_compares(node->op)) {
		add_enumerator(resolution, event, node->left, node->right);
		add_enumerator(resolution, event, node->right, node->left);
	}
	if (node->kind == EXPRESSION_FIRST) {
		add_first(resolution, event, node);
		for (; node && node->kind == EXPRESSION_FIRST; node = node->right)
			add_forms(resolution, event, node->left);
		add_forms(resolution, event, node ? node->left : NULL);
		return;
	}
	resolution->is_raw |= node->kind == EXPRESSION_REGISTER || node->kind == EXPRESSION_FETCH ||
			      (node->kind == EXPRESSION_AT && node->number) ||
			      (node->kind == EXPRESSION_SPECIAL &&
			       starts_with(node->name, "stack") && node->name[strlen("stack")]) ||
			      steps_into_struct(resolution, event, node);
	add_forms(resolution, event, node->left);
	add_forms(resolution, event, node->right);
	add_forms(resolution, event, node->third);
}

static void add_fields(struct resolution *resolution, const struct event *event)
{
	vec_each (field, &event->fields) {
		const struct expression *expression = field->argument->expression;
		struct meant_value value = { field->argument->text, field->c_type, false, true };

		vec_each (probe, &event->probes) {
			value.is_everywhere &= probe->values.at[field - event->fields.at] != NULL;
			value.is_local |=
				starts_from_local(resolution->question, &probe->site, expression);
		}
		add_value(resolution, event, value);
		add_forms(resolution, event, expression);
	}
}

/* What does not resolve by itself is an argument's name, a word of text, or the task's. */
static void add_operands(struct resolution *resolution, const struct event *event,
			 const struct expression *node)
{
	struct question *question = resolution->question;
	const struct site *site = &event->probes.at->site;

	node = expression_ungrouped(node);
	if (expression_computes(node)) {
		add_operands(resolution, event, node->left);
		if (node->right)
			add_operands(resolution, event, node->right);
		return;
	}

	bool is_local = starts_from_local(question, site, node);
	struct value value;

	if ((is_local || node->kind != EXPRESSION_NAME) && node->kind != EXPRESSION_NUMBER &&
	    value_of_part(resolution, event, node, &value))
		add_value(resolution, event,
			  (struct meant_value){ node->spelling,
						type_spelling(question, value.typed), is_local,
						true });
}

/* Fails unless some site can decide the filter. */
static bool add_filter(struct resolution *resolution, const struct event *event)
{
	struct question *question = resolution->question;
	const char *why_lacking = NULL;
	uint32_t decided = 0;

	vec_each (probe, &event->probes) {
		traced_argument_vec arguments = probe_arguments(question->arena, event, probe);
		struct filter_scope scope = { question, &probe->site, event->role, &arguments,
					      false };
		const struct condition *condition = condition_resolve(&scope, event->filter);

		if (!condition)
			return false;
		if (condition->why_lacking)
			why_lacking = condition->why_lacking;
		else
			decided++;
	}
	add_value(resolution, event, (struct meant_value){ "the filter", "", false, !why_lacking });
	add_operands(resolution, event, event->filter);
	add_forms(resolution, event, event->filter);
	return decided || event->of_glob ||
	       fail(question->error, ERROR_UNAVAILABLE, "if: %s", why_lacking);
}

bool resolution_find(struct question *question, const char *text, struct resolution *resolution)
{
	event_vec events = { 0 };

	*resolution = (struct resolution){ .question = question };
	if (!definition_parse(text, question->arena, &resolution->definition, question->error))
		return false;

	struct trial trial = trial_begin(question);

	/* Each definition is judged alone. */
	if (question->options.registers)
		question->options.registers->used = 0;

	bool has_alternatives = resolution->definition.point.otherwise;
	bool ok = events_define(question, &resolution->definition, &events);

	if (has_alternatives)
		vec_push(question->arena, &resolution->choices,
			 (struct choice_made){
				 "the point",
				 point_in_full(&resolution->definition.point, question->arena) });
	vec_each (event, &events) {
		vec_each (probe, &event->probes)
			vec_push(question->arena, &resolution->sites, probe->site);
		add_fields(resolution, event);
		ok = ok && (!event->filter || add_filter(resolution, event));
	}
	trial_undo(&trial);
	if (!ok) {
		resolution->why_not = arena_strdup(question->arena, question->error->message);
		resolution->code = question->error->code;
		resolution->sites.count = resolution->values.count = 0;
	}
	return true;
}
