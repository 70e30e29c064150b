#include "query/expr/names.h"

#include <inttypes.h>

#include "query/expr/access.h"
#include "query/expr/kernel_forms.h"
#include "query/expr/results.h"
#include "query/scope/enumerators.h"
#include "query/scope/macros.h"
#include "query/term/errnos.h"
#include "schema/base/text.h"

static struct value untyped(const struct question *question, const struct term *term,
			    const char *name)
{
	return value_of_term(term, (struct typed){ 0 }, question->indexes->word, name);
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

struct value variable_value(struct question *question, const struct site *site,
			    const struct found_variable *found)
{
	struct value value = value_of_variable(question, found);

	access_this_cpu(question, &value);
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

static const struct term *context_term(struct question *question, enum context context)
{
	return term_new(question->arena, (struct term){ .kind = TERM_CONTEXT, .number = context });
}

struct value context_value(struct question *question, enum context context, const char *name)
{
	return value_of_integer(
		question,
		(struct integer){ context_term(question, context),
				  context == CONTEXT_CGROUP ? 8 : 4,
				  context != CONTEXT_UID && context != CONTEXT_CGROUP },
		name);
}

static bool current_value(struct question *question, const struct site *site, const char *name,
			  struct value *value)
{
	static const struct type_name task = { "struct", "task_struct", 1 };

	*value = untyped(question, context_term(question, CONTEXT_TASK), name);
	return !site->module ||
	       type_named(question, &task, site->module, site_unit(site), &value->typed);
}

/* As in C, an enumerator is an int if it fits into one. */
static struct value enumerator_value(struct question *question, const struct enumerator *enumerator,
				     const char *name)
{
	struct shape shape = type_shape(question, enumerator->enumeration);
	bool is_signed = shape_has_sign(&shape);
	bool fits =
		enumerator->value <= INT32_MAX && enumerator->value >= (is_signed ? INT32_MIN : 0);

	return value_of_integer(question,
				integer_constant(question->arena, (uint64_t)enumerator->value,
						 fits || shape.size <= 4 ? 4 : 8,
						 fits || is_signed),
				name);
}

/* Resolves a name that is no variable. The error stays as it is if it is no constant either. */
static bool constant_value(struct question *question, const struct site *site, const char *name,
			   struct value *value)
{
	struct error no_variable = *question->error;
	uint64_t number = errno_named(name);
	struct enumerator enumerator;

	if (text_is(name, "NULL")) {
		*value = value_of_term(term_new(question->arena, (struct term){ 0 }),
				       (struct typed){ .store = site->module->store, .stars = 1 },
				       question->indexes->word, name);
		return true;
	}

	const struct macro *macro = macro_find(question, name);

	macro = macro && macro->kind == MACRO_CONSTANT ? macro : NULL;
	if (enumerator_find(question, site, name, &enumerator)) {
		if (macro && macro->value != (uint64_t)enumerator.value && !enumerator.is_own)
			return fail(question->error, ERROR_AMBIGUOUS,
				    "%s is %" PRId64 " as an enumerator, and %" PRId64
				    " as a macro of the headers; write the number that you mean",
				    name, enumerator.value, (int64_t)macro->value);
		*value = enumerator_value(question, &enumerator, name);
		return true;
	}
	if (question->error->code != ERROR_NOT_FOUND)
		return false;
	*question->error = no_variable;
	if (macro && !number) {
		*value =
			value_of_integer(question,
					 integer_constant(question->arena, macro->value,
							  macro->size, macro->flags & MACRO_SIGNED),
					 name);
		return macro_applies(question, site, name);
	}
	if (text_is(name, "true"))
		number = 1;
	*value = value_of_integer(question, integer_constant(question->arena, number, 4, true),
				  name);
	return number || text_is(name, "false");
}

/* bpftrace spells the result without the dollar. */
bool name_is_result(struct question *question, const struct site *site, const char *name)
{
	return site->module && (site->on_return || site_is_after_call(site)) &&
	       text_is(name, "retval") && !site_has_local(question, site, name) &&
	       !unit_global(site, name);
}

bool name_value(struct question *question, const struct site *site, const char *name,
		struct value *value)
{
	struct found_variable found;

	if (!site->module) {
		*value = value_of_integer(
			question, integer_constant(question->arena, errno_named(name), 4, true),
			name);
		return errno_named(name) || question_has_index(question);
	}
	if (name_is_result(question, site, name))
		return result_value(question, site, false, value);
	if (text_is(name, "current") && !site_has_local(question, site, name))
		return current_value(question, site, name, value);
	if (!variable_find(question, site, name, &found))
		return question->error->code == ERROR_NOT_FOUND &&
		       constant_value(question, site, name, value);
	*value = variable_value(question, site, &found);
	return true;
}

bool function_value(struct question *question, const struct site *site, const char *name,
		    struct value *value)
{
	struct term address = { .kind = TERM_ADDRESS };
	int best = 0, count = 0;

	vec_each (store, &question->indexes->stores) {
		u64_vec symbols = store_name(*store, name, question->arena).refs[NAMED_CODE];

		vec_each (ref, &symbols) {
			const struct module *module = store_module(*store, ref_object(*ref));
			int merit = module_nearness(site, module);

			if (merit < best || !symbol_named_at(module, ref_number(*ref), name))
				continue;
			count = merit > best ? 1 : count + 1;
			best = merit;
			address.module = module;
			address.number = ref_number(*ref);
		}
	}
	if (count > 1)
		return fail(question->error, ERROR_AMBIGUOUS,
			    "%d functions are named %s, so that is no one address", count, name);
	*value = value_of_term(term_new(question->arena, address),
			       (struct typed){ .store = site->module->store, .stars = 1 },
			       question->indexes->word, name);
	return count;
}

static bool function_is_private(struct question *question, const struct site *site,
				const struct value *function)
{
	const struct term *address = function->storage.term;
	const struct symbol *symbol =
		symbol_named_at(address->module, address->number, function->name);
	const struct body *body = site_at_address(question, address->module, address->number).body;

	if (!symbol || symbol->flags & SYMBOL_GLOBAL || !site_hides_private_names(site))
		return false;
	return address->module != site->module || !body || body->scopes.at->unit != site_unit(site);
}

bool function_suits(struct question *question, const struct site *site,
		    const struct value *function, const struct value *other)
{
	if (!value_has_type(other))
		return true;

	struct shape shape = type_shape(question, other->typed);

	if (shape.kind == TYPE_POINTER) {
		enum type_kind target = type_shape(question, shape.target).kind;

		if (target == TYPE_FUNCTION || target == TYPE_VOID)
			return true;
	}
	if (shape.size == question->indexes->word && !function_is_private(question, site, function))
		return true;
	return fail(
		question->error, ERROR_UNAVAILABLE,
		"%s is no variable here, but a function; to compare with its address, write &%s",
		function->name, function->name);
}

bool duration_value(struct question *question, const struct site *site, enum event_role role,
		    struct value *value)
{
	struct integer now = { context_term(question, CONTEXT_TIME), 8, false };
	struct term then = { .kind = TERM_CARRIED };

	if (role != ROLE_SPAN_END) {
		if (site->tracepoint)
			return fail(
				question->error, ERROR_UNAVAILABLE,
				"$duration needs a start; give this tracepoint to --to, and an earlier one such as sys_enter_NAME to --from");
		if (!site->on_return)
			return fail(
				question->error, ERROR_UNAVAILABLE,
				"$duration exists only in a return probe, and at --to; add %%return to the function");
		then = (struct term){ .kind = TERM_ENTRY, .size = 8, .left = now.term };
	}

	struct integer start = { term_new(question->arena, then), 8, false };

	*value = value_of_term(integer_operate(question->arena, OP_MINUS, now, start).term,
			       type_duration(), 8, "$duration");
	return true;
}

bool kernel_form_value(struct question *question, const struct site *site,
		       const struct expression *form, bool in_per_cpu, struct value *value)
{
	static const char *const contexts[] = { [CONTEXT_PID] = "pid",
						[CONTEXT_TGID] = "tgid",
						[CONTEXT_UID] = "uid",
						[CONTEXT_CGROUP] = "cgroup",
						[CONTEXT_CPU] = "cpu" };

	if (expression_is_special(form, "retval"))
		return result_value(question, site, false, value);
	if (expression_is_special(form, "current"))
		return current_value(question, site, form->spelling, value);
	for (enum context context = CONTEXT_PID; context < COUNT_OF(contexts); context++) {
		if (expression_is_special(form, contexts[context])) {
			*value = context_value(question, context, form->spelling);
			return true;
		}
	}

	bool has_many_returns = site->attachment == ATTACH_MANY_RETURNS;
	const struct term *term;

	if (has_many_returns && expression_is_special(form, "function"))
		term = context_term(question, CONTEXT_FUNCTION);
	else if (has_many_returns && expression_is_special(form, "previous"))
		term = term_new(question->arena, (struct term){ .kind = TERM_CARRIED });
	else
		term = kernel_form_term(question, site, form, in_per_cpu);
	*value = untyped(question, term, form->spelling);
	return term;
}
