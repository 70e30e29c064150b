#include "query/values/condition.h"

#include "query/values/comparison.h"
#include "query/values/logic.h"
#include "query/values/names.h"
#include "query/values/resolve.h"
#include "query/values/words.h"
#include "schema/base/text.h"

struct filter_resolver {
	struct resolver resolver;
	const struct filter_scope *scope;
};

const struct shown *shown_named(const shown_vec *arguments, const char *name)
{
	vec_each (argument, arguments)
		if (text_is(argument->name, name))
			return argument;
	return NULL;
}

/* Whether a name that is no argument here means what the kernel knows of every hit. */
static bool is_of_task(struct question *question, const struct filter_scope *scope,
		       const char *name)
{
	struct found_variable found;

	vec_each (other, scope->taken)
		if (text_is(*other, name))
			return false;
	if (scope->variables_first && scope->site->module &&
	    variable_find_local(question, scope->site, name, &found))
		return false;
	return text_is(name, "pid") || starts_with(name, "common_") || !strcasecmp(name, "cpu") ||
	       !strcasecmp(name, "comm");
}

/* An argument's name means its value as it is shown: in its format, and in the host's order. */
static struct named_value shown_value(struct question *question, const struct shown *argument)
{
	const struct display *display = argument->display;
	struct named_value named = { .name = argument->name };

	if (!display) {
		named.why_not =
			arena_printf(question->arena, "%s has no value there", argument->name);
	} else if (display->style >= STYLE_TEXT) {
		named.why_not = arena_printf(
			question->arena,
			"%s has a length, so only NAME == \"TEXT\", != and ~ can compare it",
			argument->name);
	} else if (display->kind == DISPLAY_STRING) {
		named.value = value_of_term(display->address, (struct typed){ 0 },
					    question->indexes->word, argument->name);
	} else if (display->kind == DISPLAY_NUMBER &&
		   (display->swapped ||
		    (argument->formatted->format.kind && display->style != STYLE_SYMBOL &&
		     !(value_has_type(&argument->formatted->value) &&
		       type_shape(question, argument->formatted->value.typed).kind ==
			       TYPE_POINTER)))) {
		named.value = value_of_integer(question, display_number(question->arena, display),
					       argument->name);
		named.stored = &argument->formatted->value;
		if (display->swapped)
			named.value.unswapped = named.stored;
	} else {
		named.value = argument->formatted->value;
	}
	return named;
}

static named_value_vec names_in(struct question *question, const struct filter_scope *scope,
				const struct expression *filter)
{
	struct arena *arena = question->arena;
	named_value_vec names = { 0 };

	vec_each (argument, scope->arguments)
		if (expression_mentions(filter, argument->name))
			vec_push(arena, &names, shown_value(question, argument));
	vec_each (name, scope->taken)
		if (expression_mentions(filter, *name))
			vec_push(arena, &names,
				 (struct named_value){
					 .name = *name,
					 .why_not = arena_printf(
						 arena, "%s is not among its arguments", *name) });
	if (is_of_task(question, scope, "pid"))
		vec_push(arena, &names,
			 (struct named_value){
				 .name = "pid",
				 .value = context_value(question, CONTEXT_PID, "pid") });
	if (is_of_task(question, scope, "cpu"))
		vec_push(arena, &names,
			 (struct named_value){
				 .name = "cpu",
				 .value = context_value(question, CONTEXT_CPU, "cpu") });
	if (is_of_task(question, scope, "comm"))
		vec_push(arena, &names,
			 (struct named_value){
				 .name = "comm",
				 .value = value_of_term(
					 term_new(arena, (struct term){ .kind = TERM_COMM,
									.name = "comm" }),
					 (struct typed){ 0 }, question->indexes->word, "comm") });
	return names;
}

/* NULL unless the test is NAME OPERATOR WORD, with the name of an argument or of the task's. */
static struct comparison *word_comparison(struct question *question,
					  const struct filter_scope *scope,
					  const struct expression *test)
{
	if (!test->compares_word)
		return NULL;

	const struct expression *left = test->left;
	struct comparison comparison = { .op = test->op, .word = test->right->spelling };

	if (left->kind == EXPRESSION_MEMBER &&
	    (text_is(left->name, "function") || text_is(left->name, "ustring"))) {
		comparison.suffix = left->name;
		left = left->left;
	}
	comparison.name = left->name;
	comparison.subject = shown_named(scope->arguments, left->name);
	if (left->kind != EXPRESSION_NAME ||
	    (!comparison.subject && !is_of_task(question, scope, left->name)) ||
	    (comparison.suffix && comparison.subject && comparison.subject->display &&
	     comparison.subject->display->kind == DISPLAY_RECORD))
		return NULL;
	return arena_copy(question->arena, &comparison, sizeof(comparison));
}

bool shown_finish(struct question *question, const struct site *site, const struct value *value,
		  struct shown *shown)
{
	struct formatted *formatted = arena_new(question->arena, struct formatted);
	struct display *display = arena_new(question->arena, struct display);

	if (!format_apply(question, site, value, shown->argument, formatted) ||
	    !display_of(question, site, formatted, display))
		return false;
	shown->formatted = formatted;
	shown->display = display;
	return true;
}

/*
 * What a test compares, as if it were an argument. NULL if it could not be one. C computes with the
 * bytes as they are in memory, and so does the kernel with a format.
 */
static const struct shown *subject_of(struct filter_resolver *filter,
				      const struct expression *expression, bool beside_converted)
{
	struct question *question = filter->resolver.question;
	struct argument *argument = arena_new(question->arena, struct argument);
	struct shown subject = { .name = expression->spelling, .argument = argument };
	struct value value;

	*argument = (struct argument){ .text = expression->spelling, .expression = expression };
	if (!resolve_expression(&filter->resolver, expression, &value))
		return NULL;
	if (beside_converted && value.unswapped)
		value = *value.unswapped;
	if (value_has_type(&value) && type_is_swapped(question, value.typed))
		argument->format.kind = FORMAT_HEX;
	if (!shown_finish(question, filter->scope->site, &value, &subject))
		return NULL;
	return arena_copy(question->arena, &subject, sizeof(subject));
}

/*
 * A test in C that the kernel's filters can make too: of one value, with text or a small constant.
 */
static const struct comparison *as_comparison(struct filter_resolver *filter,
					      const struct expression *test)
{
	struct question *question = filter->resolver.question;
	bool binary = test->kind == EXPRESSION_BINARY && test->op >= OPERATOR_AND;
	const struct expression *right = binary ? expression_ungrouped(test->right) : NULL;
	bool has_number = right && right->kind != EXPRESSION_TEXT;
	struct operation operation = { question, filter->scope->site, test->spelling,
				       test->spelling };
	struct comparison comparison = { .op = binary ? test->op : OPERATOR_UNEQUAL,
					 .word = right ? right->spelling : "0" };
	struct value operand = { 0 };
	const struct term *term;
	struct scalar constant;
	uint64_t number;

	if (has_number && !resolve_expression(&filter->resolver, right, &operand))
		return NULL;
	comparison.subject = subject_of(filter, binary ? test->left : test, operand.converted);
	if (!comparison.subject)
		return NULL;
	comparison.name = comparison.subject->name;
	if (has_number) {
		if (operand.unswapped || !scalar_of_value(&operation, &operand, &constant) ||
		    !integer_is_constant(constant.integer, &number))
			return NULL;

		/* C would convert one side, unless the constant is a plain int that the value can
		 * be. */
		const struct display *display = comparison.subject->display;
		bool negative = constant.integer.is_signed && (int64_t)number < 0;

		if ((negative && !display->is_signed && display->style != STYLE_POINTER) ||
		    (!constant.integer.is_signed && display->is_signed) ||
		    (!negative && display->is_signed && display->parts.count &&
		     number >> (display->parts.at->bits - 1)))
			return NULL;
		comparison.word =
			!number ? "0"
				: arena_printf(question->arena, "%s%#llx", negative ? "-" : "",
					       (unsigned long long)(negative ? -number : number));
	}
	if (comparison_understand(question, &comparison, &term) != WORD_UNDERSTOOD ||
	    !comparison.text != (!right || right->kind != EXPRESSION_TEXT))
		return NULL;
	return arena_copy(question->arena, &comparison, sizeof(comparison));
}

/* A trace shows flags as A|B, so `flags == A|B` means that, and not (flags == A) | B. Else NULL. */
static const struct expression *flags_comparison(struct filter_resolver *filter,
						 const struct expression *test)
{
	struct arena *arena = filter->resolver.question->arena;

	if (test->kind != EXPRESSION_BINARY)
		return NULL;
	if (test->op == OPERATOR_EQUAL || test->op == OPERATOR_UNEQUAL) {
		const struct shown *argument =
			test->left->kind == EXPRESSION_NAME
				? shown_named(filter->scope->arguments, test->left->name)
				: NULL;

		return argument && argument->display && argument->display->style == STYLE_FLAGS
			       ? test
			       : NULL;
	}

	const struct expression *inner =
		test->op == OPERATOR_OR ? flags_comparison(filter, test->left) : NULL;

	if (!inner)
		return NULL;

	struct expression *comparison = arena_copy(arena, inner, sizeof(*inner)),
			  *both = arena_copy(arena, test, sizeof(*test));

	both->left = inner->right;
	comparison->right = both;
	comparison->compares_word = false;
	return comparison;
}

static void explain_unknown(const struct resolver *resolver)
{
	if (resolver->unknown)
		error_set(resolver->question->error, ERROR_UNAVAILABLE,
			  "%s is not among its arguments, and no variable there%s",
			  resolver->unknown,
			  variable_suggestions(resolver->question, resolver->site,
					       resolver->unknown));
}

static bool resolve_test(struct filter_resolver *filter, const struct expression *test,
			 struct condition *condition)
{
	struct resolver *resolver = &filter->resolver;
	struct question *question = resolver->question;
	struct comparison *comparison = word_comparison(question, filter->scope, test);

	if (comparison && comparison_is_of_text(comparison)) {
		enum word_reading reading = word_read(resolver, test, comparison->subject);

		if (reading == READ_AS_NEITHER)
			return false;
		if (reading == READ_AS_C)
			comparison = NULL;
	}

	enum word_meaning meaning =
		comparison ? comparison_understand(question, comparison, &condition->term)
			   : WORD_IS_NO_VALUE;
	struct error no_value = *question->error;
	struct scalar truth;

	condition->comparison = comparison;
	if (meaning != WORD_IS_NO_VALUE)
		return meaning == WORD_UNDERSTOOD;
	resolver->unknown = NULL;
	if (resolve_scalar(resolver, test, &truth)) {
		condition->term = integer_truth(question->arena, truth.integer).term;
		condition->comparison = as_comparison(filter, test);
		return true;
	}
	if (!comparison || question->error->code == ERROR_UNAVAILABLE ||
	    question->error->code == ERROR_AMBIGUOUS)
		explain_unknown(resolver);
	else
		error_set(question->error, no_value.code, "%s%s", no_value.message,
			  resolver->unknown ? variable_suggestions(question, resolver->site,
								   resolver->unknown)
					    : "");
	return false;
}

static enum condition_kind kind_of(const struct expression *node)
{
	if (node->kind == EXPRESSION_BINARY && node->op <= OPERATOR_AND_ALSO)
		return node->op == OPERATOR_AND_ALSO ? CONDITION_BOTH : CONDITION_EITHER;
	return node->kind == EXPRESSION_GROUP ? CONDITION_GROUP
	       : node->kind == EXPRESSION_NOT ? CONDITION_NOT
					      : CONDITION_TEST;
}

static const struct condition *resolve(struct filter_resolver *filter,
				       const struct expression *node)
{
	struct arena *arena = filter->resolver.question->arena;
	struct condition condition = { .kind = kind_of(node), .spelling = node->spelling };

	const struct expression *of_flags = flags_comparison(filter, node);

	if (condition.kind == CONDITION_TEST) {
		const struct error *error = filter->resolver.question->error;

		if (resolve_test(filter, of_flags ? of_flags : node, &condition))
			return arena_copy(arena, &condition, sizeof(condition));
		if (error->code != ERROR_UNAVAILABLE)
			return NULL;
		return condition_lacking(arena, node->spelling, error->message);
	}
	if (!(condition.left = resolve(filter, node->left)) ||
	    (node->right && !(condition.right = resolve(filter, node->right))))
		return NULL;
	return condition_combine(arena, condition);
}

/* Within $entry() and in a member's designator, a name is never an argument's. */
static bool uses_name(const struct expression *node, const char *name)
{
	if (!node || node->kind == EXPRESSION_ENTRY || node->kind == EXPRESSION_OFFSETOF)
		return false;
	if (node->kind == EXPRESSION_NAME)
		return text_is(node->name, name);
	if (node->kind == EXPRESSION_CONTAINER)
		return uses_name(node->left, name);
	return uses_name(node->left, name) || uses_name(node->right, name) ||
	       uses_name(node->third, name);
}

/*
 * In `*pos if pos != NULL`, the argument has been named pos without a word from the user. Where
 * variables come first, that name has two meanings.
 */
static bool check_hidden(struct question *question, const struct filter_scope *scope,
			 const struct expression *filter)
{
	vec_each (argument, scope->arguments) {
		const char *name = argument->name, *text = argument->argument->text;
		const struct expression *own = expression_ungrouped(argument->argument->expression);
		struct found_variable found;

		if (own->kind == EXPRESSION_ENTRY)
			own = expression_ungrouped(own->left);
		if (argument->argument->name || own->kind == EXPRESSION_NAME ||
		    own->kind == EXPRESSION_SPECIAL || !uses_name(filter, name))
			continue;

		bool hides_local = scope->site->module &&
				   variable_find_local(question, scope->site, name, &found);

		if (hides_local && scope->variables_first)
			return fail(question->error, ERROR_AMBIGUOUS,
				    "in the filter, %s could be the variable or the argument %s; "
				    "write %s=%s to mean the argument, or give that another name",
				    name, text, name, text);
		if (hides_local || text_is(name, "comm") || text_is(name, "pid") ||
		    text_is(name, "cpu"))
			question_warn(question,
				      "in the filter, %s means the argument %s; to mean the other "
				      "%s, give the argument a name, as in x=%s",
				      name, text, name, text);
	}
	return true;
}

const struct condition *condition_resolve(struct question *question,
					  const struct filter_scope *scope,
					  const struct expression *filter)
{
	struct filter_resolver resolver = { .resolver = { .question = question,
							  .site = scope->site,
							  .text = filter->spelling,
							  .names = names_in(question, scope,
									    filter) },
					    .scope = scope };

	filter = resolve_casts(&resolver.resolver, filter);
	if (!filter || !check_hidden(question, scope, filter))
		return NULL;

	const struct condition *condition = resolve(&resolver, filter);

	return condition ? condition_settle(question->arena, condition) : NULL;
}

bool shown_resolve(struct question *question, const struct filter_scope *scope,
		   const struct argument *argument, struct shown *shown)
{
	const struct expression *expression = argument->expression;
	const struct shown *named = expression->kind == EXPRESSION_NAME
					    ? shown_named(scope->arguments, expression->name)
					    : NULL;
	struct resolver resolver = { question,	     scope->site,
				     argument->text, names_in(question, scope, expression),
				     NULL,	     false };
	struct value value;

	*shown = (struct shown){ .name = argument->name, .argument = argument };
	if (named && named->display && !argument->format.kind) {
		shown->formatted = named->formatted;
		shown->display = named->display;
		return true;
	}
	if (named && named->display)
		return shown_finish(question, scope->site, &named->formatted->value, shown);
	if (resolve_argument(&resolver, argument, &value))
		return shown_finish(question, scope->site, &value, shown);
	explain_unknown(&resolver);
	return false;
}
