#include "query/values/condition.h"

#include <ctype.h>

#include "query/values/errnos.h"
#include "schema/base/text.h"

/* Without its quotes, and with the escapes that a trace prints undone. A glob keeps its own. */
static const char *unquoted(struct arena *arena, const char *operand, bool glob)
{
	static const char letters[] = "nrt\"'\\", meanings[] = "\n\r\t\"'\\";
	bool quoted = *operand == '"' || *operand == '\'';
	char *text = arena_strndup(arena, operand + quoted, strlen(operand) - (quoted ? 2 : 0)),
	     *out = text;

	for (const char *in = text; *in; in++) {
		const char *letter = *in == '\\' && in[1] ? strchr(letters, in[1]) : NULL;

		if (letter) {
			if (glob && *letter == '\\')
				*out++ = '\\';
			*out++ = meanings[letter - letters];
			in++;
		} else if (*in == '\\' && in[1] == 'x' && isxdigit((unsigned char)in[2]) &&
			   isxdigit((unsigned char)in[3])) {
			*out++ = (char)strtol((char[]){ in[2], in[3], '\0' }, NULL, 16);
			in += 3;
		} else {
			*out++ = *in;
		}
	}
	*out = '\0';
	return text;
}

/* A pointer to text is compared as a pointer only with what cannot be meant as text. */
static bool compares_text(const struct display *display, const char *word)
{
	if (display->kind != DISPLAY_NUMBER)
		return display->kind == DISPLAY_CHARS || display->kind == DISPLAY_STRING;
	return display->items.count && !text_is(word, "NULL") && !text_is(word, "0") &&
	       !starts_with(word, "0x") && !starts_with(word, "-E");
}

static bool take_text(struct question *question, struct comparison *comparison)
{
	enum binary_operator op = comparison->op;

	comparison->text = unquoted(question->arena, comparison->word, op == OPERATOR_MATCH);
	return op == OPERATOR_MATCH || op == OPERATOR_EQUAL || op == OPERATOR_UNEQUAL ||
	       fail(question->error, ERROR_SYNTAX,
		    "--where: %s is text; compare it with ==, != or ~", comparison->name);
}

/* A number as a trace shows it. */
static bool take_number(struct arena *arena, const struct display *display,
			struct comparison *comparison)
{
	const char *word = comparison->word;
	uint64_t *number = &comparison->magnitude;

	for (uint32_t i = 0; display->enumeration && i < display->enumeration->members.count; i++) {
		const struct member *member = &display->enumeration->members.at[i];

		comparison->negative = display->is_signed && member->value < 0;
		*number = comparison->negative ? -(uint64_t)member->value
					       : low_bits((uint64_t)member->value, display->bits);
		if (text_is(member->name, word))
			return true;
	}
	comparison->negative = *word == '-';
	*number = text_is(word, "true");
	if (*number || text_is(word, "false") || text_is(word, "NULL"))
		return true;
	if (*word == '\'')
		return strlen(word = unquoted(arena, word, false)) == 1 &&
		       (*number = (uint8_t)*word);
	return (comparison->negative && (*number = errno_named(word + 1))) ||
	       parse_number(word + comparison->negative, 0, number);
}

static bool compare_argument(struct question *question, struct comparison *comparison)
{
	const struct display *display = comparison->subject->display;

	if (!display)
		return fail(question->error, ERROR_UNAVAILABLE, "%s has no value there",
			    comparison->name);
	if (compares_text(display, comparison->word))
		return take_text(question, comparison);
	if (display->kind != DISPLAY_NUMBER)
		return fail(question->error, ERROR_UNSUPPORTED,
			    "--where: %s is a struct or array; give a member as an argument, and "
			    "compare that",
			    comparison->name);
	comparison->is_number = !comparison->suffix;
	if (comparison->is_number && !take_number(question->arena, display, comparison))
		return fail(question->error, ERROR_SYNTAX,
			    "--where: %s is no value of %s, which the kernel compares as a number",
			    comparison->word, comparison->name);
	return comparison->op != OPERATOR_MATCH ||
	       fail(question->error, ERROR_SYNTAX, "--where: %s is a number, and ~ matches text",
		    comparison->name);
}

static bool resolve_name(struct question *question, const struct filter_scope *scope,
			 struct comparison *comparison)
{
	const char *name = comparison->name;
	bool taken = false;

	vec_each (argument, scope->arguments) {
		if (text_is(argument->name, name)) {
			comparison->subject = argument;
			return compare_argument(question, comparison);
		}
	}
	vec_each (other, scope->taken)
		taken |= text_is(*other, name);
	if (!taken && strcasecmp(name, "comm") == 0)
		return take_text(question, comparison);
	return (!taken && (text_is(name, "pid") || starts_with(name, "common_") ||
			   strcasecmp(name, "cpu") == 0)) ||
	       fail(question->error, ERROR_UNAVAILABLE, "%s is not among its arguments", name);
}

static const struct comparison *resolve_comparison(struct question *question,
						   const struct filter_scope *scope,
						   const struct expression *expression)
{
	struct comparison *comparison = arena_new(question->arena, struct comparison);
	const struct expression *left =
		expression->kind == EXPRESSION_BINARY ? expression->left : NULL;

	if (left && left->kind == EXPRESSION_MEMBER &&
	    (text_is(left->name, "function") || text_is(left->name, "ustring"))) {
		comparison->suffix = left->name;
		left = left->left;
	}
	if (!left || left->kind != EXPRESSION_NAME) {
		filter_needs_comparison(expression->spelling, question->error);
		return NULL;
	}
	comparison->name = left->name;
	comparison->op = expression->op;
	comparison->word = expression->right->spelling;
	return resolve_name(question, scope, comparison) ? comparison : NULL;
}

const struct condition *condition_resolve(struct question *question,
					  const struct filter_scope *scope,
					  const struct expression *filter)
{
	struct condition *condition = arena_new(question->arena, struct condition);
	bool joins = filter->kind == EXPRESSION_BINARY &&
		     (filter->op == OPERATOR_AND_ALSO || filter->op == OPERATOR_OR_ELSE);

	condition->expression = filter;
	if (!joins && filter->kind != EXPRESSION_GROUP && filter->kind != EXPRESSION_NOT)
		return (condition->comparison = resolve_comparison(question, scope, filter))
			       ? condition
			       : NULL;
	if (!(condition->left = condition_resolve(question, scope, filter->left)) ||
	    (joins && !(condition->right = condition_resolve(question, scope, filter->right))))
		return NULL;
	return condition;
}

bool filter_compares(const struct expression *filter, const char *name)
{
	return filter &&
	       (filter->kind == EXPRESSION_NAME ? text_is(filter->name, name)
						: filter_compares(filter->left, name) ||
							  filter_compares(filter->right, name));
}
