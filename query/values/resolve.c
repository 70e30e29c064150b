/*
 * The tree is walked from its leaves up, and each node changes the type and the storage:
 *
 *	skb		struct sk_buff *	the term REGISTER 5
 *	skb->dev	struct net_device *	memory at REGISTER 5 + 16
 *	skb->dev->name	char[16]		memory at LOAD(REGISTER 5 + 16) + 304
 */
#include "query/values/resolve.h"

#include <inttypes.h>

#include "query/sites/symbols.h"
#include "query/values/kernel_forms.h"
#include "schema/base/text.h"

static bool mismatch(const struct resolver *resolver, const struct value *value,
		     const char *complaint)
{
	struct question *question = resolver->question;

	if (!value_has_type(value))
		return fail(question->error, ERROR_NOT_FOUND,
			    "%s: %s has no type; cast it, as in ((struct file *)%s)->f_mode",
			    resolver->text, value->name, value->name);
	return fail(question->error, ERROR_NOT_FOUND, "%s: %s %s", resolver->text,
		    type_spelling(question, value->typed), complaint);
}

static bool take_member(const struct resolver *resolver, const char *name, struct value *value)
{
	struct subobject member;

	if (!type_member(resolver->question, value->typed, name, &member))
		return false;
	*value = value_subobject(*value, member);
	return true;
}

/* For [N], * and ->, which C allows on arrays and pointers alike. */
static bool take_element(const struct resolver *resolver, int64_t index, struct value *value)
{
	struct question *question = resolver->question;
	struct shape shape = type_shape(question, value->typed);
	uint64_t size = index ? type_shape(question, shape.target).size : 0;

	if (index && !size)
		return mismatch(resolver, value, "has elements of unknown size; cast it");
	if (size && (uint64_t)(index < 0 ? -index : index) > INT32_MAX / size)
		return fail(question->error, ERROR_LIMIT, "%s: the kernel's offsets have 32 bits",
			    resolver->text);
	if (shape.kind == TYPE_ARRAY && shape.type->size && (uint64_t)index >= shape.type->size)
		return fail(question->error, ERROR_NOT_FOUND,
			    "%s: index %" PRId64 " is outside an array of %" PRIu64, resolver->text,
			    index, shape.type->size);
	if (shape.kind == TYPE_POINTER && !value_deref(question, resolver->site, value))
		return false;
	value->typed = shape.target;
	value->bit_offset += (uint64_t)index * size * 8;
	return true;
}

static struct value untyped(const struct question *question, const struct term *term,
			    const char *name)
{
	return (struct value){ .storage = { .kind = STORAGE_TERM, .term = term },
			       .whole_bits = UINT64_C(8) * question->indexes->word,
			       .name = name };
}

static bool take_cast(const struct resolver *resolver, const struct type_name *type,
		      struct value *value)
{
	struct question *question = resolver->question;
	const struct site *site = resolver->site;
	uint32_t word = question->indexes->word;
	struct shape shape = value_has_type(value) ? type_shape(question, value->typed)
						   : (struct shape){ .size = word };

	/* An array stands for its address. */
	if (shape.kind == TYPE_ARRAY) {
		const struct term *address =
			value_address(question, value, 0, "has no address here");

		if (!address)
			return false;
		*value = untyped(question, address, value->name);
	} else if (shape.size != word || value->bit_size) {
		return mismatch(resolver, value, "does not have the size of a pointer");
	}
	return type_named(question, type, site->module, site_unit(site), &value->typed);
}

/* A member, an element, or what a pointer points to. */
static bool take_part(const struct resolver *resolver, const struct expression *step,
		      struct value *value)
{
	if (!value_has_type(value))
		return mismatch(resolver, value, "");

	enum type_kind kind = type_shape(resolver->question, value->typed).kind;
	bool points = kind == TYPE_POINTER || kind == TYPE_ARRAY;

	if (step->kind == EXPRESSION_MEMBER)
		return points ? mismatch(resolver, value, "is a pointer or array; use -> or [N]")
			      : take_member(resolver, step->name, value);
	if (!points)
		return mismatch(resolver, value,
				step->kind == EXPRESSION_ARROW
					? "is no pointer; use . for its members"
					: "is no pointer or array");
	return take_element(resolver, step->number, value) &&
	       (step->kind != EXPRESSION_ARROW || take_member(resolver, step->name, value));
}

static bool resolve_result(const struct resolver *resolver, struct value *value)
{
	struct question *question = resolver->question;
	const struct site *site = resolver->site;

	*value = untyped(question, term_new(question->arena, (struct term){ .kind = TERM_RESULT }),
			 "$retval");
	if (!site->on_return)
		return fail(question->error, ERROR_UNAVAILABLE, NO_RESULT_HERE);
	if (!site->module || !*site_function(site)->name ||
	    store_unit(site->module, site_unit(site))->flags)
		return true;

	const struct function *function = site_function(site);
	const char *symbol = address_symbol(site->module, site->at.address, site->function).symbol;
	struct typed typed = { site->module->store, function->return_type,
			       ref_make(site->module->number, site_unit(site)), 0 };
	struct shape shape = type_shape(question, typed);

	if (shape.kind == TYPE_VOID)
		return fail(question->error, ERROR_UNAVAILABLE,
			    "%s returns void, so there is no $retval", function->name);

	/* Only some ABIs return a small struct in the register, and none of ours a float. */
	if (shape.size > question->indexes->word ||
	    (shape_is_aggregate(&shape) && !question->indexes->arch->returns_small_structs) ||
	    (shape.kind == TYPE_BASE && shape.type->encoding == ENCODING_FLOAT))
		return fail(
			question->error, ERROR_UNAVAILABLE,
			"%s returns %s, which $retval does not hold; read the registers that do",
			function->name, type_spelling(question, typed));
	if (symbol && (strstr(symbol, ".isra") || strstr(symbol, ".part")))
		question_warn(question,
			      "the compiler changed the signature of %s; if its callers do not use "
			      "its result, $retval means nothing",
			      symbol);
	value->typed = typed;
	value->whole_bits = 8 * shape.size;
	return true;
}

/* A return probe's site is the function's entry, so the DWARF says where things were then. */
static struct storage storage_at_entry(struct question *question, struct storage storage,
				       uint64_t bits)
{
	const struct arch *arch = question->indexes->arch;

	if (storage.kind == STORAGE_PIECES) {
		vec_detach(question->arena, &storage.pieces);
		vec_each (piece, &storage.pieces)
			*piece = storage_at_entry(question, *piece, piece->bits);
	}
	if (storage.kind == STORAGE_MEMORY && term_uses_stack(storage.term, arch)) {
		if (bits % 8 || !is_width(bits / 8) || bits > UINT64_C(8) * arch->word)
			return (struct storage){ .why = NOT_IN_REGISTER, .bits = storage.bits };
		storage.kind = STORAGE_TERM;
		storage.term = term_load(question->arena, storage.term, (uint32_t)bits / 8, false);
	}
	storage.term = term_at_entry(question->arena, storage.term, arch);
	return storage;
}

struct value resolve_variable(struct question *question, const struct site *site,
			      const struct found_variable *found)
{
	struct value value = value_of_variable(question, found);

	if (!site->on_return)
		return value;
	if (!found->local ||
	    found->variable->flags & (VARIABLE_PARAMETER | VARIABLE_FIXED | VARIABLE_DECLARED))
		value.storage = storage_at_entry(question, value.storage, value.whole_bits);
	else if (text_is(value.name, "retval"))
		value.storage =
			no_storage("is gone when the function has returned; its result is $retval");
	else
		value.storage = no_storage("is gone when the function has returned");
	return value;
}

static bool resolve_name(struct resolver *resolver, const char *name, struct value *value)
{
	struct question *question = resolver->question;
	const struct site *site = resolver->site;
	struct found_variable found;

	/* bpftrace spells the result without the dollar. */
	if (site->on_return && text_is(name, "retval") &&
	    !variable_find_local(question, site, name, &found) && !unit_global(site, name))
		return resolve_result(resolver, value);
	if (!variable_find(question, site, name, &found)) {
		resolver->unknown = question->error->code == ERROR_NOT_FOUND ? name : NULL;
		return false;
	}
	*value = resolve_variable(question, site, &found);
	return true;
}

static bool resolve_kernel_form(const struct resolver *resolver, const struct expression *form,
				struct value *value)
{
	if (expression_is_special(form, "retval"))
		return resolve_result(resolver, value);

	const struct term *term = kernel_form_term(resolver->question, resolver->site, form);

	*value = untyped(resolver->question, term, form->spelling);
	return term;
}

bool resolve_expression(struct resolver *resolver, const struct expression *expression,
			struct value *value)
{
	if (expression->kind == EXPRESSION_NAME)
		return resolve_name(resolver, expression->name, value);
	if (expression_is_kernel_form(expression))
		return resolve_kernel_form(resolver, expression, value);
	if (!resolve_expression(resolver, expression->left, value))
		return false;
	if (expression->kind == EXPRESSION_GROUP)
		return true;
	if (!value_has_type(value) && term_is_text(value->storage.term))
		return fail(resolver->question->error, ERROR_UNAVAILABLE, TEXT_IS_NO_ADDRESS,
			    value->name);
	return expression->kind == EXPRESSION_CAST ? take_cast(resolver, &expression->type, value)
						   : take_part(resolver, expression, value);
}
