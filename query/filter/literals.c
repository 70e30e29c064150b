#include <strings.h>

#include "query/expr/names.h"
#include "query/expr/text_room.h"
#include "query/filter/shorthand.h"
#include "query/scope/macros.h"
#include "query/term/errnos.h"
#include "schema/base/text.h"

/* A comparison that is being resolved. Its rules may replace its right operand, or add names. */
struct comparison {
	struct resolver resolver;
	struct expression node;
	struct traced_argument left; /* as a trace would show it */
	const char *left_spelling;   /* for an argument's name, that of the argument */
	struct test *test;	     /* has no truth until a rule or C gives it one */
};

/* The value that C gives a constant, and the width of its type. */
struct constant {
	uint64_t magnitude;
	bool negative;
	unsigned bits;
};

static bool constant_of(const struct resolver *resolver, const struct expression *node,
			struct constant *constant)
{
	struct resolver own = *resolver;
	struct scalar scalar;
	uint64_t number;

	if (!resolve_scalar(&own, node, &scalar) || !integer_is_constant(scalar.integer, &number))
		return false;

	bool negative = scalar.integer.is_signed && (int64_t)number < 0;

	*constant =
		(struct constant){ negative ? -number : number, negative, 8 * scalar.integer.size };
	return true;
}

/* C reads flags == A|B as (flags == A) | B, which nobody means if B is a constant. */
static struct expression with_flags_joined(const struct resolver *resolver,
					   const struct expression *node)
{
	if (node->kind != EXPRESSION_BINARY || node->op != OPERATOR_OR)
		return *node;

	struct expression joined = with_flags_joined(resolver, node->left), flags = *node;

	if (joined.kind != EXPRESSION_BINARY || !operator_equates(joined.op) ||
	    !constant_of(resolver, node->right, &(struct constant){ 0 }))
		return *node;
	flags.left = joined.right;
	joined.right = arena_copy(resolver->question->arena, &flags, sizeof(flags));
	joined.spelling = node->spelling;
	return joined;
}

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

/* Many tasks are named after their functions, so those count only beside a pointer. */
static bool names_something(const struct resolver *resolver, const struct expression *node,
			    bool with_functions)
{
	struct question *question = resolver->question;
	struct resolver own = *resolver;
	struct value value;

	if (!node)
		return false;
	if (node->kind != EXPRESSION_NAME)
		return names_something(resolver, node->left, with_functions) ||
		       names_something(resolver, node->right, with_functions);
	if (resolve_expression(&own, node, &value))
		return true;
	if (!resolver->site->module)
		return question->error->code == ERROR_UNAVAILABLE;
	return !own.unknown || macro_find(question, node->name) ||
	       (with_functions && function_value(question, resolver->site, node->name, &value));
}

static bool is_bare_text(const struct comparison *comparison, bool is_pointer)
{
	const struct expression *word = comparison->node.right;
	const char *spelling = word->spelling;
	bool glob = comparison->node.op == OPERATOR_MATCH;

	if (strpbrk(spelling, BLANKS) || strstr(spelling, "->") || !could_be_word(word, glob))
		return false;
	if (word->kind == EXPRESSION_WORD || (glob && strpbrk(spelling, "*?[")))
		return true;
	if (expression_mentions(word, NULL))
		return !names_something(&comparison->resolver, word, is_pointer && !glob);

	/* A number is text where it cannot be meant as an address. */
	return glob || (!is_pointer && *spelling >= '1' && *spelling <= '9');
}

/* Whether the right operand can be meant as an address, as a count or an enumerator cannot. */
static bool is_address(const struct comparison *comparison)
{
	const struct expression *right = comparison->node.right;
	struct resolver own = comparison->resolver;
	struct operation operation = { own.question, own.site, own.text, right->spelling };
	struct scalar scalar;
	struct value value;
	uint64_t number;

	/* If it has no value, resolving the whole test says why. */
	if (!resolve_expression(&own, right, &value) ||
	    !scalar_of_value(&operation, &value, &scalar))
		return true;
	if (scalar.is_pointer || !value_has_type(&value))
		return true;
	return integer_is_constant(scalar.integer, &number) &&
	       (!number || -number <= MAX_ERRNO || !strncasecmp(right->spelling, "0x", 2));
}

/* Gives TYPE_POINTER or TYPE_ARRAY if the left operand is that in C too, and else TYPE_VOID. */
static enum type_kind kind_of_text(const struct comparison *comparison)
{
	const struct formatted *left = comparison->left.formatted;

	if (left->format.kind == FORMAT_PATH || display_is_buffer(comparison->left.display))
		return TYPE_VOID;
	return type_shape(comparison->resolver.question, left->value.typed).kind;
}

/* The right operand is no text, so this fails unless C's comparison of addresses can be meant. */
static bool check_addresses(const struct comparison *comparison)
{
	const struct expression *node = &comparison->node;
	const char *name = node->left->spelling, *word = node->right->spelling;
	struct error *error = comparison->resolver.question->error;
	enum type_kind kind = kind_of_text(comparison);
	bool has_address =
		kind == TYPE_POINTER || (kind == TYPE_ARRAY && !could_be_word(node->right, false));

	if (!has_address || node->op == OPERATOR_MATCH)
		return fail(
			error, ERROR_AMBIGUOUS,
			"%s: %s is text, which is compared only with a constant text, and %s means something in C; for that text, write \"%s\"",
			node->spelling, name, word, word);
	return is_address(comparison) ||
	       fail(error, ERROR_AMBIGUOUS,
		    "%s: %s points to text, and %s is a number; write \"%s\" to compare the text, or (long)%s to compare the address",
		    node->spelling, name, word, word, name);
}

/* An argument's format can make text of what is none in C, as :path and :text do. */
static void match_formatted(struct comparison *comparison, const char *escaped)
{
	struct question *question = comparison->resolver.question;
	const struct display *display = comparison->left.display;
	const struct expression *node = &comparison->node;
	struct bytes text = bytes_unescaped(question->arena, escaped, node->op == OPERATOR_MATCH);
	struct text_span span = { .address = display->address, .user = display->user };

	if (display_is_buffer(display)) {
		span.address = display->items.at[BUFFER_CHARS].address;
		span.length = display->items.at[BUFFER_LENGTH].parts.at->term;
	}
	text_warn_if_too_long(question, &comparison->left.formatted->value,
			      comparison->left_spelling, node->op, (const char *)text.at);
	comparison->test->truth = text_matches(question->arena, node->op, span, text);
}

static bool compare_text(struct comparison *comparison)
{
	const struct expression *right = expression_ungrouped(comparison->node.right);
	const struct display *display = comparison->left.display;
	bool is_quoted = right->kind == EXPRESSION_TEXT ||
			 (right->kind == EXPRESSION_NUMBER && *right->spelling == '\'');

	if (!is_quoted && !is_bare_text(comparison, kind_of_text(comparison) == TYPE_POINTER))
		return check_addresses(comparison);

	struct expression text = { .kind = EXPRESSION_TEXT,
				   .spelling = right->spelling,
				   .name = is_quoted ? right->name : right->spelling };

	comparison->node.right =
		arena_copy(comparison->resolver.question->arena, &text, sizeof(text));
	if (operator_orders(comparison->node.op))
		return fail(comparison->resolver.question->error, ERROR_SYNTAX,
			    "%s is text; compare it with ==, != or ~",
			    comparison->node.left->spelling);
	if (display->kind == DISPLAY_STRING || display_is_buffer(display))
		match_formatted(comparison, text.name);
	return true;
}

static void name_integer(struct comparison *comparison, const char *name, struct integer integer)
{
	struct question *question = comparison->resolver.question;
	struct named_value named = { .name = name,
				     .value = value_of_integer(question, integer, name) };

	vec_detach(question->arena, &comparison->resolver.names);
	vec_push(question->arena, &comparison->resolver.names, named);
}

/* Beside an enum, its enumerators are known by name, unless a local variable hides one. */
static void name_enumerator(struct comparison *comparison)
{
	struct question *question = comparison->resolver.question;
	const struct display *display = comparison->left.display;
	const struct expression *right = comparison->node.right;

	if (!display->enumeration || right->kind != EXPRESSION_NAME ||
	    site_has_local(question, comparison->resolver.site, right->name))
		return;
	vec_each (member, &display->enumeration->members)
		if (text_is(member->name, right->name))
			name_integer(comparison, right->name,
				     integer_constant(question->arena, (uint64_t)member->value,
						      display->bits / 8,
						      display_is_signed(display)));
}

/* Replaces a pointer on the left with the integer that a trace shows for it. */
static void pointer_to_number(struct comparison *comparison)
{
	struct question *question = comparison->resolver.question;
	struct expression bits = { .kind = EXPRESSION_NAME,
				   .spelling = comparison->node.left->spelling,
				   .name = "$bits" };

	if (type_shape(question, comparison->left.formatted->value.typed).kind != TYPE_POINTER)
		return;
	name_integer(comparison, bits.name,
		     display_number(question->arena, comparison->left.display));
	comparison->node.left = arena_copy(question->arena, &bits, sizeof(bits));
}

/* Reads a right operand N or -N, where N is a literal, NULL or the name of an error. */
static bool read_number(const struct comparison *comparison, struct constant *number)
{
	const struct expression *right = comparison->node.right;
	const struct expression *bare = right->kind == EXPRESSION_MINUS ? right->left : right;
	bool is_named = bare->kind == EXPRESSION_NAME &&
			(errno_named(bare->name) || text_is(bare->name, "NULL"));

	return (is_named || bare->kind == EXPRESSION_NUMBER) &&
	       constant_of(&comparison->resolver, right, number);
}

static bool tests_sign_of_pointer(const struct comparison *comparison)
{
	struct constant number;

	return comparison->left.display->style == STYLE_POINTER &&
	       operator_orders(comparison->node.op) && read_number(comparison, &number) &&
	       !number.magnitude;
}

/* operate_binary() takes < 0 and >= 0 for tests of IS_ERR(). The other two have no such meaning. */
static bool check_sign_of_pointer(const struct comparison *comparison)
{
	enum binary_operator op = comparison->node.op;

	return op == OPERATOR_LESS || op == OPERATOR_GREATER_OR_EQUAL ||
	       fail(comparison->resolver.question->error, ERROR_UNSUPPORTED,
		    "%s is a pointer; < 0 finds its errors, >= 0 the rest, and == NULL no pointer",
		    comparison->node.left->spelling);
}

static bool can_be(const struct display *display, enum binary_operator op, struct constant number)
{
	unsigned bits = display_width(display);
	uint64_t most = low_bits(UINT64_MAX, bits), half = most / 2 + 1,
		 magnitude = number.magnitude;

	/* C converts a constant that is no wider than the value, so either sign gives its bits. */
	if (bits >= number.bits && (operator_equates(op) || display->style == STYLE_POINTER))
		return magnitude <= (number.negative ? half : most);
	if (display_is_signed(display))
		return number.negative ? magnitude <= half : magnitude < half;
	if (!magnitude)
		return op != OPERATOR_LESS;
	return !number.negative && magnitude <= most;
}

static bool compare_number(struct comparison *comparison)
{
	struct question *question = comparison->resolver.question;
	const struct display *display = comparison->left.display;
	const struct expression *node = &comparison->node;
	struct constant number;

	if (node->op == OPERATOR_MATCH)
		return display->style == STYLE_POINTER ||
		       !value_has_type(&comparison->left.formatted->value) ||
		       fail(question->error, ERROR_SYNTAX, "%s is a number, and ~ matches text",
			    node->left->spelling);
	name_enumerator(comparison);
	if (!read_number(comparison, &number))
		return true;
	if (comparison->left.formatted->format.kind)
		pointer_to_number(comparison);
	if (!can_be(display, node->op, number))
		comparison->test->why_futile =
			arena_printf(question->arena, "%s has %u bits %s sign, so it is never %s%s",
				     node->left->spelling, display_width(display),
				     display_is_signed(display) ? "with a" : "and no",
				     number.magnitude ? "" : "below ", node->right->spelling);
	return true;
}

/* Whether C compares the bytes of the text with an address. That is warned of for a plain char. */
static bool compares_network_address(const struct comparison *comparison)
{
	struct question *question = comparison->resolver.question;
	const struct formatted *left = comparison->left.formatted;
	const char *word = comparison->node.right->spelling;

	if (kind_of_text(comparison) == TYPE_VOID || left->format.kind ||
	    network_address_read(word, &(struct network_address){ 0 }) != strlen(word))
		return false;
	if (type_is_called(type_shape(question, left->value.typed).target, "char"))
		question_warn(
			question,
			"%s compares the bytes of an address; to compare the text, write \"%s\"",
			comparison->node.spelling, word);
	return true;
}

static bool apply_rules(const struct filter_scope *scope, struct comparison *comparison)
{
	const struct expression *left = expression_ungrouped(comparison->node.left);
	struct argument argument = { .text = left->spelling, .expression = left };

	if (!shorthand_argument(scope,
				arena_copy(scope->question->arena, &argument, sizeof(argument)),
				&comparison->left))
		return true;

	const struct display *display = comparison->left.display;
	const struct traced_argument *named =
		traced_argument_named(scope->arguments, left->spelling);

	comparison->left_spelling = (named ? named->argument->expression : left)->spelling;
	if (comparison->node.op == OPERATOR_AND) {
		name_enumerator(comparison);

		/* C has no & for a pointer, but the kernel keeps flags in the low bits of many. */
		if (display->kind == DISPLAY_NUMBER)
			pointer_to_number(comparison);
		return true;
	}
	if (tests_sign_of_pointer(comparison))
		return check_sign_of_pointer(comparison);
	if (display->kind == DISPLAY_NUMBER && !display->items.count)
		return compare_number(comparison);
	if (display_is_bulky(display) && display->style != STYLE_TEXT)
		return true;

	/* What is left is text, or a pointer to text. */
	return compares_network_address(comparison) || compare_text(comparison);
}

bool shorthand_test(const struct filter_scope *scope, const struct resolver *resolver,
		    const struct expression *node, struct test *test)
{
	struct comparison comparison = { .resolver = *resolver,
					 .node = with_flags_joined(resolver, node),
					 .test = test };
	enum binary_operator op = comparison.node.op;
	bool has_rules = comparison.node.kind == EXPRESSION_BINARY &&
			 (operator_compares(op) || op == OPERATOR_AND);
	struct scalar scalar;

	*test = (struct test){ 0 };
	if (has_rules && !apply_rules(scope, &comparison))
		return false;
	if (test->truth.term)
		return true;
	if (!resolve_scalar(&comparison.resolver, &comparison.node, &scalar)) {
		shorthand_explain(&comparison.resolver);
		return false;
	}
	test->truth = integer_truth(scope->question->arena, scalar.integer);
	return true;
}
