#include "query/values/words.h"

#include "query/values/macros.h"
#include "query/values/names.h"
#include "schema/base/text.h"

/* The name of a task or a file may happen to parse as C, as a.out and kworker/0 do. */
static bool could_be_word(const struct expression *node, bool glob)
{
	if (!node)
		return true;
	switch (node->kind) {
	case EXPRESSION_NAME:
	case EXPRESSION_NUMBER:
	case EXPRESSION_WORD:
		return true;
	case EXPRESSION_MEMBER:
	case EXPRESSION_MINUS:
	case EXPRESSION_BINARY:
		break;
	case EXPRESSION_DEREF:
	case EXPRESSION_INDEX:
	case EXPRESSION_NOT:
		if (!glob)
			return false;
		break;
	default:
		return false;
	}
	return could_be_word(node->left, glob) && could_be_word(node->right, glob);
}

static bool is_known(const struct resolver *resolver, const struct expression *name,
		     bool is_pointer)
{
	struct question *question = resolver->question;
	struct resolver trial = *resolver;
	struct value value;

	if (resolve_expression(&trial, name, &value))
		return true;
	if (!resolver->site->module)
		return question->error->code == ERROR_UNAVAILABLE;
	if (!trial.unknown || macro_find(question, name->name))
		return true;

	/* Many tasks are named after their functions, and only a pointer can be a function's
	 * address. */
	return is_pointer && function_value(question, resolver->site, name->name, &value);
}

static bool names_something(const struct resolver *resolver, const struct expression *node,
			    bool is_pointer)
{
	if (!node)
		return false;
	if (node->kind == EXPRESSION_NAME)
		return is_known(resolver, node, is_pointer);
	return names_something(resolver, node->left, is_pointer) ||
	       names_something(resolver, node->right, is_pointer);
}

static bool is_text(const struct resolver *resolver, const struct expression *test, bool is_pointer)
{
	const struct expression *word = test->right;
	const char *spelling = word->spelling;
	bool glob = test->op == OPERATOR_MATCH;

	if (*spelling == '"' || *spelling == '\'')
		return true;
	if (strstr(spelling, "->") || !could_be_word(word, glob))
		return false;
	if (word->kind == EXPRESSION_WORD || (glob && strpbrk(spelling, "*?[")))
		return true;
	if (expression_mentions(word, NULL))
		return !names_something(resolver, word, is_pointer && !glob);

	/* A number is text where it cannot be meant as an address. */
	return glob || (!is_pointer && *spelling >= '1' && *spelling <= '9');
}

/* Whether C would compare it with a pointer, as it would not a count or an enumerator. */
static bool is_address(const struct value *value, struct scalar scalar, const char *spelling)
{
	uint64_t number;

	if (scalar.is_pointer || !value_has_type(value))
		return true;
	return integer_is_constant(scalar.integer, &number) &&
	       (!number || starts_with(spelling, "0X"));
}

static bool has_address(struct question *question, const struct shown *subject)
{
	if (!subject || subject->formatted->format.kind == FORMAT_PATH ||
	    display_is_joint(subject->display))
		return false;
	return value_has_type(&subject->formatted->value) &&
	       type_shape(question, subject->formatted->value.typed).kind == TYPE_POINTER;
}

enum word_reading word_read(struct resolver *resolver, const struct expression *test,
			    const struct shown *subject)
{
	struct question *question = resolver->question;
	const char *name = test->left->spelling, *word = test->right->spelling;
	struct operation operation = { question, resolver->site, resolver->text, word };
	bool is_pointer = has_address(question, subject);
	struct scalar scalar;
	struct value value;

	if (is_text(resolver, test, is_pointer))
		return READ_AS_TEXT;
	if (!is_pointer || test->op == OPERATOR_MATCH) {
		error_set(question->error, ERROR_AMBIGUOUS,
			  "%s: %s is text, which is compared only with a constant text, and %s "
			  "means something in C; for that text, write \"%s\"",
			  test->spelling, name, word, word);
		return READ_AS_NEITHER;
	}

	/* If it has no value, resolving the whole test says why. */
	if (!resolve_expression(resolver, test->right, &value) ||
	    !scalar_of_value(&operation, &value, &scalar) || is_address(&value, scalar, word))
		return READ_AS_C;
	error_set(question->error, ERROR_AMBIGUOUS,
		  "%s: %s points to text, and %s is a number; write \"%s\" to compare the text, or "
		  "(long)%s to compare the address",
		  test->spelling, name, word, word, name);
	return READ_AS_NEITHER;
}
