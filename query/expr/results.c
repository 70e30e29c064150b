/*
 * If no caller uses a static function's result, GCC may make a clone that does not compute it. The
 * clone's DWARF still has the return type, and only its name, as in f.isra.0, tells that something
 * has changed. clang does the same without a new name, which the indexer notes. But a caller may
 * show that the result is still there: one of its variables is then in the result's register from
 * the instruction after the call on.
 */
#include "query/expr/results.h"

#include "query/expr/kernel_forms.h"
#include "query/sites/calls.h"
#include "query/sites/symbols.h"

enum { MOST_CALLERS_ASKED = 16 };

static bool reads_result_register(const struct location *location)
{
	struct cursor in = cursor_over(location->expression);
	struct op op = op_decode(&in);

	op_widen(&op);
	return !in.bad && (op.code == OP_REGX || op.code == OP_BREGX) &&
	       op.number == RESULT_REGISTER;
}

/* If the register keeps a variable all through the call, the callee has put no result there. */
static bool takes_result(const struct body *caller, uint64_t after_call)
{
	bool taken = false;

	vec_each (binding, &caller->bindings) {
		vec_each (location, &binding->locations) {
			if (binding->everywhere || location->start.address > after_call ||
			    location->end.address < after_call || !reads_result_register(location))
				continue;
			if (location->start.address < after_call)
				return false;
			taken = true;
		}
	}
	return taken;
}

static bool some_caller_takes_result(struct question *question, const struct module *module,
				     uint64_t entry)
{
	unsigned size = call_size(question->indexes->arch);
	call_vec calls = { 0 };

	if (!calls_to(question, module, module, &(u64_vec){ &entry, 1, 1 }, &calls))
		return false;
	for (uint32_t i = 0; i < calls.count && i < MOST_CALLERS_ASKED; i++) {
		const struct call *call = &calls.at[i];
		const struct body *caller = site_at_address(question, module, call->address).body;

		if (caller && !call->tail && takes_result(caller, call->address + size))
			return true;
	}
	return false;
}

/* A return probe takes an old clang's word, since it would else refuse most static functions. */
static bool may_lack_result(const struct site *site, const char *symbol, bool is_at_call)
{
	return strstr(symbol, ".isra") || strstr(symbol, ".part") ||
	       site_has_own_convention(site) ||
	       (is_at_call &&
		address_has_hazard(site->module, site->at.address, HAZARD_UNTOLD_CONVENTION));
}

static bool check_clone(struct question *question, const struct site *site, bool is_at_call)
{
	struct symbolic at = address_symbol(site->module, site->at.address, site->function);

	if (!at.symbol || !may_lack_result(site, at.symbol, is_at_call) ||
	    some_caller_takes_result(question, site->module, site->at.address - at.offset))
		return true;
	return fail(
		question->error, ERROR_UNAVAILABLE,
		"the compiler may have dropped the result of %s; give a format, as in $retval:x, for whatever is in the register",
		at.symbol);
}

bool result_value(struct question *question, const struct site *site, bool raw, struct value *value)
{
	*value = value_of_term(term_new(question->arena, (struct term){ .kind = TERM_RESULT }),
			       (struct typed){ 0 }, question->indexes->word, "$retval");
	if (site_is_after_call(site)) {
		if (site->unsure && !is_traced(question) && !raw)
			return fail(
				question->error, ERROR_UNAVAILABLE,
				"other paths join the one from %s here, so an added event cannot tell its result; --trace can",
				site->call->callee);
		if (!raw && (!site->call->entry.module ||
			     site_result(question, &site->call->entry) == RESULT_UNKNOWN))
			return fail(
				question->error, ERROR_UNAVAILABLE,
				"no index says what %s returns; give a format, as in $retval:x, for whatever is in the register",
				site->call->callee);
		site = &site->call->entry;
	} else if (!site->on_return) {
		return site->tracepoint
			       ? fail(question->error, ERROR_UNAVAILABLE,
				      "a tracepoint has no $retval; a system call's is ret, at sys_exit_NAME")
			       : fail(question->error, ERROR_UNAVAILABLE, NO_RESULT_HERE);
	}
	if (!site->module || !*site_function(site)->name ||
	    store_unit(site->module, site_unit(site))->flags)
		return true;

	const struct function *function = site_function(site);
	struct typed typed = site_typed(site, function->return_type);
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
	value->typed = typed;
	value->whole_bits = 8 * shape.size;
	return raw || check_clone(question, site, !site->on_return);
}
