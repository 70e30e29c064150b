/*
 * The calling convention does not say where a parameter is, since the compiler changes it for
 * clones and static functions. The callee's DWARF does, for its entry. Between the call and that
 * entry no register changes but the stack pointer, and the one that gets the return address.
 */
#include "query/expr/passed.h"

#include "schema/base/text.h"

#define NOT_PASSED "is not known before the callee has begun"

enum { MOST_VISITS = 256 };

struct translation {
	struct arena *arena;
	const struct arch *arch;
	int64_t pushed;	    /* the bytes that the call puts on the stack */
	bool has_own_slots; /* the callee is not optimised, and has parameters where it will store
			       them */
	unsigned visits;
	bool failed;
};

static bool is_argument_register(const struct arch *arch, uint64_t number)
{
	for (unsigned i = 0; i < arch->argument_count; i++)
		if (arch->arguments[i] == number)
			return true;
	return false;
}

static const struct term *term_before_call(struct translation *translation, const struct term *term)
{
	if (!term || translation->failed)
		return term;
	if (++translation->visits > MOST_VISITS)
		translation->failed = true;
	if (term->kind == TERM_ENTRY)
		return term_plus(translation->arena, term_before_call(translation, term->left),
				 term->offset);

	struct term copy = *term;

	if (term->kind == TERM_REGISTER && term->number == translation->arch->stack_pointer) {
		copy.offset -= translation->pushed;
		translation->failed |= copy.offset < 0 || translation->has_own_slots;
	} else if (term->kind == TERM_REGISTER) {
		translation->failed |= !is_argument_register(translation->arch, term->number);
	}
	copy.left = term_before_call(translation, term->left);
	copy.right = term_before_call(translation, term->right);
	return term_new(translation->arena, copy);
}

static struct storage storage_before_call(struct translation translation, struct storage storage)
{
	if (storage.kind == STORAGE_PIECES) {
		vec_detach(translation.arena, &storage.pieces);
		vec_each (piece, &storage.pieces)
			*piece = storage_before_call(translation, *piece);
	}
	storage.term = term_before_call(&translation, storage.term);
	if (translation.failed || storage.kind == STORAGE_POINTER)
		return (struct storage){ .why = NOT_PASSED, .bits = storage.bits };
	return storage;
}

static bool fail_for_name(struct question *question, const struct site_call *call, const char *name)
{
	string_vec names = call->entry.module
				   ? variable_names(question, &call->entry, SET_PARAMETERS)
				   : (string_vec){ 0 };

	if (names.count)
		return fail(question->error, ERROR_NOT_FOUND, "%s has no parameter %s, but only %s",
			    call->callee, name,
			    strings_join(question->arena, &names, ", ", names.count));
	if (!call->entry.module)
		return fail(question->error, ERROR_UNAVAILABLE,
			    "no index has the parameters of %s; index its module", call->callee);
	return fail(question->error, ERROR_NOT_FOUND,
		    "the debug information has no parameters for %s; name a register",
		    call->callee);
}

bool passed_value(struct question *question, const struct site *site, const char *name,
		  struct value *value)
{
	const struct site_call *call = site->call;
	struct found_variable found;

	if (!call)
		return fail(question->error, ERROR_UNAVAILABLE,
			    "$call.%s exists only at a call; write the point as CALLER/CALLEE",
			    name);
	if (!call->entry.module || !variable_find_local(question, &call->entry, name, &found) ||
	    !(found.variable->flags & VARIABLE_PARAMETER))
		return fail_for_name(question, call, name);
	*value = value_of_variable(question, &found);
	value->name = arena_join(question->arena, "$call.", name);

	const struct arch *arch = store_arch(site->module->store);
	struct translation translation = { .arena = question->arena,
					   .arch = arch,
					   .has_own_slots = !body_is_optimised(call->entry.body) };

	if (!call->tail && arch->machine != EM_AARCH64)
		translation.pushed = arch->word;
	if (call->has_returned)
		value->storage =
			no_storage("is gone when the call has returned; probe the call too");
	else if (call->is_late)
		value->storage = no_storage("may have been changed where this path is first seen");
	else if (!call->inlined)
		value->storage = storage_before_call(translation, value->storage);
	return true;
}
