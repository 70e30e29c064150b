/*
 * The tree is walked from its leaves up, and each node changes the type and the storage:
 *
 *	skb		struct sk_buff *	the term REGISTER 5
 *	skb->dev	struct net_device *	memory at REGISTER 5 + 16
 *	skb->dev->name	char[16]		memory at LOAD(REGISTER 5 + 16) + 304
 */
#include "query/expr/resolve.h"

#include "query/expr/access.h"
#include "query/expr/byte_order.h"
#include "query/expr/entry.h"
#include "query/expr/kernel_forms.h"
#include "query/expr/literals.h"
#include "query/expr/names.h"
#include "query/expr/network.h"
#include "query/expr/passed.h"
#include "query/expr/results.h"
#include "query/expr/text_room.h"
#include "query/scope/macros.h"
#include "query/scope/tracepoints.h"
#include "query/syntax/tokens.h"
#include "schema/base/text.h"

static struct operation operation_at(const struct resolver *resolver, const struct expression *node)
{
	return (struct operation){ resolver->question, resolver->site, resolver->text,
				   node->spelling };
}

/* An object at address 0, for what asks only about its type and layout. */
static struct value object_at_zero(struct question *question, struct typed typed, const char *name)
{
	return (struct value){ .typed = typed,
			       .storage = { .kind = STORAGE_MEMORY,
					    .term = term_new(question->arena, (struct term){ 0 }) },
			       .name = name };
}

static bool resolve_name(struct resolver *resolver, const char *name, struct value *value)
{
	struct question *question = resolver->question;
	const struct named_value *named = NULL;

	vec_each (each, &resolver->names)
		if (!named && text_is(each->name, name))
			named = each;
	if (named && named->why_not)
		return fail(question->error, ERROR_UNAVAILABLE, "%s", named->why_not);
	if (named) {
		*value = named->value;
	} else if (!name_value(question, resolver->site, name, value)) {
		resolver->unknown = question->error->code == ERROR_NOT_FOUND ? name : NULL;
		return false;
	}
	if (resolver->unevaluated && value_has_type(value))
		value->storage = object_at_zero(question, value->typed, name).storage;
	return true;
}

static bool resolve_type(const struct resolver *resolver, const struct type_name *name,
			 struct typed *typed)
{
	const struct site *site = resolver->site;

	*typed = (struct typed){ 0 };
	return site->module
		       ? type_named(resolver->question, name, site->module, site_unit(site), typed)
		       : question_has_index(resolver->question);
}

/* As in C, a variable hides a typedef. */
static bool is_typedef(const void *context, const char *name)
{
	const struct resolver *resolver = context;
	struct question *question = resolver->question;
	const struct site *site = resolver->site;

	vec_each (named, &resolver->names)
		if (text_is(named->name, name))
			return false;
	if (!site->module)
		return type_name_looks_like_typedef(name);
	if (site_has_local(question, site, name) || unit_global(site, name))
		return false;
	return type_exists(question, site->module, name);
}

const struct expression *resolve_casts(const struct resolver *resolver,
				       const struct expression *expression)
{
	struct question *question = resolver->question;

	if (!expression->guessed)
		return expression;
	return expression_reparse(expression, (struct typedefs){ is_typedef, resolver },
				  question->arena, question->error);
}

static bool resolve_sizeof(struct resolver *resolver, const struct expression *node,
			   struct value *value)
{
	struct question *question = resolver->question;
	const struct expression *operand = node->left ? expression_ungrouped(node->left) : NULL;
	struct operation operation = operation_at(resolver, node);
	struct resolver inner = *resolver;

	*value = (struct value){ .name = node->spelling };
	inner.unevaluated = true;
	if (operand ? !resolve_expression(&inner, operand, value)
		    : !resolve_type(resolver, &node->type, &value->typed)) {
		struct error error = *question->error;

		/* A single name may be a typedef. */
		if (!operand || !inner.unknown || operand->kind != EXPRESSION_NAME ||
		    !resolve_type(resolver, &(struct type_name){ "", operand->name, 0 },
				  &value->typed)) {
			*question->error = error;
			resolver->unknown = inner.unknown;
			return false;
		}
	}

	uint64_t size = value->bit_size ? 0 : type_shape(question, value->typed).size;

	if (!size)
		return operation_mismatch(&operation, value, "has no size that is known here");
	*value = value_of_integer(
		question, integer_constant(question->arena, size, question->indexes->word, false),
		node->spelling);
	return true;
}

/* Applies the members and indexes of offsetof's last operand to an object. */
static bool designate(struct resolver *resolver, const struct expression *node,
		      struct value *object)
{
	struct operation operation = operation_at(resolver, node);
	struct value index;

	if (node->kind != EXPRESSION_NAME && !designate(resolver, node->left, object))
		return false;
	if (node->kind == EXPRESSION_INDEX)
		return resolve_expression(resolver, node->right, &index) &&
		       byte_order_check(&operation, node->right, &index) &&
		       access_element(&operation, &index, object);
	if (node->kind == EXPRESSION_ARROW)
		return fail(resolver->question->error, ERROR_SYNTAX,
			    "%s: a member's offset cannot go through ->", resolver->text);
	return access_member(&operation, node->name, object);
}

/* Resolves offsetof, and container_of, which subtracts that offset from a pointer. */
static bool resolve_offset(struct resolver *resolver, const struct expression *node,
			   struct value *value)
{
	struct question *question = resolver->question;
	struct operation operation = operation_at(resolver, node);
	struct scalar offset, member;
	struct typed type;

	if (!resolve_type(resolver, &node->type, &type))
		return false;
	*value = object_at_zero(question, type, node->spelling);
	if (!designate(resolver, node->right, value) || !access_address(&operation, value) ||
	    !scalar_of_value(&operation, value, &offset))
		return false;
	if (node->kind == EXPRESSION_OFFSETOF) {
		*value = value_of_integer(question, offset.integer, node->spelling);
		return true;
	}
	if (!resolve_expression(resolver, node->left, value) ||
	    !scalar_of_value(&operation, value, &member))
		return false;
	if (member.integer.size != question->indexes->word)
		return operation_mismatch(&operation, value, "does not have the size of a pointer");
	type.stars++;
	*value = value_of_term(
		integer_operate(question->arena, OP_MINUS, member.integer, offset.integer).term,
		type, question->indexes->word, value->name);
	return true;
}

static bool resolve_entry(struct resolver *resolver, const struct expression *node,
			  struct value *value)
{
	struct question *question = resolver->question;
	struct operation operation = operation_at(resolver, node);
	struct site entry = *resolver->site;
	struct resolver inner = { question, &entry, resolver->text,
				  .unevaluated = resolver->unevaluated };

	if (!entry.on_return)
		return fail(question->error, ERROR_UNAVAILABLE,
			    "$entry exists only in a return probe; add %%return to the function");
	entry.on_return = false;

	bool ok = resolve_expression(&inner, node->left, value);

	resolver->unknown = inner.unknown;
	return ok && entry_save(&operation, value);
}

/* What exists but has no value here is not passed over, since the next may mean something else. */
static bool resolve_first(struct resolver *resolver, const struct expression *node,
			  struct value *value)
{
	struct question *question = resolver->question;
	struct trial trial = trial_begin(question);

	question->options.omits_suggestions = true;
	if (resolve_expression(resolver, node->left, value)) {
		trial_keep(&trial);
		question_note(question, "%s is %s in this kernel", node->spelling,
			      node->left->spelling);
		return true;
	}
	trial_undo(&trial);

	struct error first = *question->error;

	if (first.code != ERROR_NOT_FOUND)
		return false;
	resolver->unknown = NULL;
	if (resolve_expression(resolver, node->right, value)) {
		if (node->right->kind != EXPRESSION_FIRST)
			question_note(question, "%s is %s in this kernel", node->spelling,
				      node->right->left->spelling);
		return true;
	}
	if (question->error->code == ERROR_NOT_FOUND)
		error_set(question->error, ERROR_NOT_FOUND, "%s, and %s", first.message,
			  question->error->message);
	return false;
}

static bool resolve_passed(struct resolver *resolver, const struct expression *node,
			   struct value *value)
{
	if (!passed_value(resolver->question, resolver->site, node->name, value))
		return false;
	if (resolver->unevaluated)
		value->storage =
			object_at_zero(resolver->question, value->typed, node->name).storage;
	return true;
}

/* As in C, an accessor takes a pointer to its own struct or to void. It takes a register too. */
static bool pass_argument(const struct resolver *resolver, const struct expression *call,
			  const char *takes, struct value *value)
{
	struct question *question = resolver->question;
	struct operation operation = operation_at(resolver, call);
	struct typed parameter;

	if (!value_has_type(value) && term_is_text(value->storage.term))
		return fail(question->error, ERROR_UNAVAILABLE, TEXT_IS_NO_ADDRESS, value->name);
	if (value_has_type(value)) {
		struct shape shape = type_shape(question, value->typed);

		if (shape.kind == TYPE_POINTER && type_is_called(shape.target, takes))
			return true;
		if (shape.kind != TYPE_POINTER ||
		    type_shape(question, shape.target).kind != TYPE_VOID)
			return operation_mismatch(
				&operation, value,
				arena_printf(question->arena, "is not the struct %s* that %s takes",
					     takes, call->name));
	}
	return resolve_type(resolver, &(struct type_name){ "struct", takes, 1 }, &parameter) &&
	       operate_cast(&operation, parameter, value);
}

static bool resolve_call(struct resolver *resolver, const struct expression *node,
			 struct value *value)
{
	struct question *question = resolver->question;
	struct operation operation = operation_at(resolver, node);
	struct named_value argument = { .name = ACCESSOR_PARAMETER };
	struct resolver inner = { question,
				  resolver->site,
				  resolver->text,
				  { &argument, 1, 1 },
				  .unevaluated = resolver->unevaluated };
	const char *takes;

	if (!question_has_index(question))
		return false;
	if (byte_order_has_call(node->name))
		return resolve_expression(resolver, node->left, value) &&
		       byte_order_call(&operation, node->name, value);

	const struct expression *formula =
		macro_accessor(question, resolver->text, node->name, &takes);

	if (!formula || !resolve_expression(resolver, node->left, &argument.value) ||
	    !pass_argument(resolver, node, takes, &argument.value) ||
	    !resolve_expression(&inner, formula, value))
		return false;
	value->name = node->spelling;
	return true;
}

static bool compare_address(struct resolver *resolver, const struct expression *node,
			    const struct network_address *address, struct value *value)
{
	struct operation operation = operation_at(resolver, node);
	const struct expression *left = expression_ungrouped(node->left);

	/* The byte order of what has been computed is anyone's guess. */
	if (expression_computes(left) || (left->kind == EXPRESSION_CAST && !left->type.stars))
		return fail(
			resolver->question->error, ERROR_SYNTAX,
			"%s: an address is compared with one as the kernel stores it; for a subnet, write it as 10.1.0.0/16",
			resolver->text);
	if (!resolve_expression(resolver, left, value))
		return false;
	vec_each (named, &resolver->names)
		if (left->kind == EXPRESSION_NAME && named->stored &&
		    text_is(named->name, left->name))
			*value = *named->stored;
	return network_compare(&operation, node->op, value, address);
}

/*
 * In a comparison, a function's name is its address. Elsewhere it is more likely a mistake. `bare`
 * is set if it is such a name without an &.
 */
static bool resolve_operand(struct resolver *resolver, const struct expression *node,
			    const struct expression *operand, struct value *value, bool *bare)
{
	const struct expression *name =
		operand->kind == EXPRESSION_ADDRESS ? operand->left : operand;

	*bare = false;
	if (resolve_expression(resolver, operand, value))
		return true;
	if (!operator_equates(node->op) || name->kind != EXPRESSION_NAME || !resolver->unknown ||
	    !function_value(resolver->question, resolver->site, name->name, value))
		return false;
	resolver->unknown = NULL;
	*bare = name == operand;
	return true;
}

static bool compare_text(const struct resolver *resolver, const struct expression *node,
			 const struct expression *subject, const struct expression *text,
			 struct value *value)
{
	struct question *question = resolver->question;
	struct operation operation = operation_at(resolver, node);
	const char *plain =
		text_unescaped(question->arena, text->name ? text->name : text->spelling,
			       node->op == OPERATOR_MATCH);

	if (value->saved_address)
		return fail(question->error, ERROR_AMBIGUOUS, TEXT_IS_NOT_SAVED, subject->spelling,
			    subject->spelling);
	text_warn_if_too_long(question, value, subject->spelling, node->op, plain);
	return operate_match(&operation, node->op, value, plain);
}

static bool resolve_binary(struct resolver *resolver, const struct expression *node,
			   struct value *value)
{
	struct operation operation = operation_at(resolver, node);
	const struct expression *left = expression_ungrouped(node->left),
				*right = expression_ungrouped(node->right);
	const struct expression *text =
		left->kind == EXPRESSION_TEXT && node->op != OPERATOR_MATCH ? left : right;
	const struct expression *subject = text == left ? right : left;
	bool left_is_function, right_is_function;
	struct network_address address;
	struct value other;

	if (right->kind == EXPRESSION_WORD && node->op != OPERATOR_MATCH &&
	    network_address_read(right->spelling, &address) == strlen(right->spelling))
		return compare_address(resolver, node, &address, value);
	if (!resolve_operand(resolver, node, subject, value, &left_is_function))
		return false;
	if (text->kind == EXPRESSION_TEXT ||
	    (text->kind == EXPRESSION_WORD && node->op == OPERATOR_MATCH))
		return compare_text(resolver, node, subject, text, value);
	if (!resolve_operand(resolver, node, right, &other, &right_is_function) ||
	    (left_is_function &&
	     !function_suits(resolver->question, resolver->site, value, &other)) ||
	    (right_is_function &&
	     !function_suits(resolver->question, resolver->site, &other, value)))
		return false;
	if (resolver->unevaluated)
		return operate_binary(&operation, node->op, value, &other);
	return byte_order_binary(&operation, node, value, &other);
}

/* Arithmetic on the operand, or an index that is one, must not be in the other byte order. */
static bool check_order(const struct resolver *resolver, const struct expression *node,
			const struct value *left, const struct value *right)
{
	struct operation operation = operation_at(resolver, node);

	if (resolver->unevaluated)
		return true;
	if (node->kind == EXPRESSION_COMPLEMENT || node->kind == EXPRESSION_MINUS ||
	    node->kind == EXPRESSION_PLUS)
		return byte_order_check(&operation, node->left, left);
	if (node->right && node->kind != EXPRESSION_CHOICE)
		return byte_order_check(&operation, node->right, right);
	return true;
}

/* Applies a node's operator to its left operand, which is in `value`. */
static bool apply(struct resolver *resolver, const struct expression *node, struct value *value)
{
	struct operation operation = operation_at(resolver, node);
	struct value right, third;
	struct typed type;

	if (!value_has_type(value) && term_is_text(value->storage.term))
		return fail(resolver->question->error, ERROR_UNAVAILABLE, TEXT_IS_NO_ADDRESS,
			    value->name);
	if ((node->right && !resolve_expression(resolver, node->right, &right)) ||
	    (node->third && !resolve_expression(resolver, node->third, &third)) ||
	    !check_order(resolver, node, value, &right))
		return false;

	bool converted = value->converted;

	value->converted = value->saved_address = false;
	value->unswapped = NULL;
	switch (node->kind) {
	case EXPRESSION_MEMBER:
		return access_member(&operation, node->name, value);
	case EXPRESSION_ARROW:
		return access_arrow(&operation, node->name, value);
	case EXPRESSION_INDEX:
	case EXPRESSION_DEREF:
		return access_element(&operation, node->right ? &right : NULL, value);
	case EXPRESSION_ADDRESS:
		return access_address(&operation, value);
	case EXPRESSION_CAST:
		return resolve_type(resolver, &node->type, &type) &&
		       operate_cast(&operation, type, value);
	case EXPRESSION_CHOICE:
		if (resolver->unevaluated)
			return operate_choice(&operation, value, &right, &third);
		return byte_order_choice(&operation, node, value, &right, &third);
	case EXPRESSION_PER_CPU:
		return access_per_cpu(&operation, node->right ? &right : NULL, value);
	case EXPRESSION_PER_CPU_PTR:
		return access_per_cpu_pointer(&operation, node->right ? &right : NULL, value);
	default:
		if (!operate_unary(&operation, node->kind, value))
			return false;
		value->converted = converted && node->kind == EXPRESSION_COMPLEMENT;
		return true;
	}
}

/* As in bpftrace, args.NAME and args->NAME are a tracepoint's field, whatever else has that name.
 */
static bool is_field_of_event(const struct resolver *resolver, const struct expression *node)
{
	if ((node->kind != EXPRESSION_MEMBER && node->kind != EXPRESSION_ARROW) ||
	    !resolver->site->tracepoint || node->left->kind != EXPRESSION_NAME ||
	    !text_is(node->left->name, "args"))
		return false;
	return node->kind == EXPRESSION_MEMBER ||
	       !tracepoint_parameter_find(resolver->question, resolver->site, "args",
					  &(struct found_variable){ 0 });
}

static bool resolve_field(struct resolver *resolver, const char *name, struct value *value)
{
	struct question *question = resolver->question;
	struct found_variable found;

	if (tracepoint_field_find(question, resolver->site, name, &found)) {
		*value = value_of_variable(question, &found);
		return true;
	}
	resolver->unknown = name;
	return fail(question->error, ERROR_NOT_FOUND, "no field %s", name);
}

bool resolve_expression(struct resolver *resolver, const struct expression *expression,
			struct value *value)
{
	struct question *question = resolver->question;
	const struct expression *node = resolve_casts(resolver, expression);

	if (!node)
		return false;
	node = expression_ungrouped(node);
	if (expression_is_special(node, "duration"))
		return duration_value(question, resolver->site, resolver->role, value);
	if (expression_is_kernel_form(node))
		return kernel_form_value(question, resolver->site, node, false, value);
	if (is_field_of_event(resolver, node))
		return resolve_field(resolver, node->name, value);
	switch (node->kind) {
	case EXPRESSION_NAME:
		return resolve_name(resolver, node->name, value);
	case EXPRESSION_NUMBER:
		return literal_value(question, resolver->site, node, value);
	case EXPRESSION_TEXT:
	case EXPRESSION_WORD:
		return fail(question->error, ERROR_SYNTAX,
			    "%s: %s is no number; text in quotes can be compared by ==, != and ~",
			    resolver->text, node->spelling);
	case EXPRESSION_BINARY:
		return resolve_binary(resolver, node, value);
	case EXPRESSION_SIZEOF:
		return resolve_sizeof(resolver, node, value);
	case EXPRESSION_OFFSETOF:
	case EXPRESSION_CONTAINER:
		return resolve_offset(resolver, node, value);
	case EXPRESSION_CALL:
		return resolve_call(resolver, node, value);
	case EXPRESSION_FIRST:
		return resolve_first(resolver, node, value);
	case EXPRESSION_PASSED:
		return resolve_passed(resolver, node, value);
	case EXPRESSION_ENTRY:
		return resolve_entry(resolver, node, value);
	default:
		if (node->kind == EXPRESSION_PER_CPU && node->left->kind == EXPRESSION_AT)
			return kernel_form_value(question, resolver->site, node->left, true,
						 value) &&
			       apply(resolver, node, value);
		return resolve_expression(resolver, node->left, value) &&
		       apply(resolver, node, value);
	}
}

bool resolve_argument(struct resolver *resolver, const struct argument *argument,
		      struct value *value)
{
	struct question *question = resolver->question;
	const struct expression *node = expression_ungrouped(argument->expression);
	bool is_result = expression_is_special(node, "retval") ||
			 (node->kind == EXPRESSION_NAME &&
			  name_is_result(question, resolver->site, node->name));

	if (is_result && argument->format.kind)
		return result_value(question, resolver->site, true, value);
	return resolve_expression(resolver, argument->expression, value);
}

bool resolve_scalar(struct resolver *resolver, const struct expression *expression,
		    struct scalar *scalar)
{
	struct operation operation = operation_at(resolver, expression);
	struct value value;

	return resolve_expression(resolver, expression, &value) &&
	       scalar_of_value(&operation, &value, scalar);
}
