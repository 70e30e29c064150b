#include "query/explain/results.h"

#include <errno.h>

#include "query/sites/symbols.h"
#include "query/syntax/name_filter.h"
#include "query/term/errnos.h"
#include "query/types/types.h"
#include "schema/base/text.h"

bool is_left_alone(const char *symbol)
{
	static const char *const patterns[] = { "__switch_to*",
						"arch_cpu_idle*",
						"default_idle*",
						"cpuidle_enter*",
						"__ftrace_invalid_address*",
						"*cond_resched*",
						"_raw_*",
						"rcu_*",
						"__rcu_*",
						"*.cold",
						"*.cold.*",
						"__SCT__*",
						"*_sys_call",
						"*is_endbr" };

	return ANY_GLOB_MATCHES(patterns, symbol);
}

static struct typed result_type(struct store *store, const struct function *function)
{
	return (struct typed){ .store = store, .type = function->return_type, .unit = MAX_ADDRESS };
}

static enum result_kind result_of(struct question *question, struct store *store,
				  const struct function *function)
{
	struct shape shape = type_shape(question, result_type(store, function));

	if (!*function->name || shape.kind == TYPE_TAG)
		return RESULT_UNTOLD;
	if (shape.size < 4 || shape_is_aggregate(&shape))
		return RESULT_NO_ERROR;
	return shape.size == 4 ? RESULT_SHORT : RESULT_LONG;
}

enum result_kind result_of_site(struct question *question, const struct site *site)
{
	return !site->body || store_unit(site->module, site_unit(site))->flags
		       ? RESULT_UNTOLD
		       : result_of(question, site->module->store, site_function(site));
}

static struct site body_site(struct question *question, const struct module *module,
			     uint64_t address)
{
	struct site site = site_at_address(question, module, address);

	site.scope = 0;
	return site;
}

enum result_kind result_at(struct question *question, const struct position *position)
{
	void *mark = arena_mark(question->arena);
	struct site site = position->owner ? body_site(question, position->owner, position->address)
					   : (struct site){ 0 };
	enum result_kind kind = result_of_site(question, &site);

	arena_rewind(question->arena, mark);
	return kind;
}

/* A function that returns an int leaves anything in the upper half. */
int error_in_result(struct question *question, const struct position *function, uint64_t result)
{
	uint32_t error = -(uint32_t)result;

	if (!error || error > MAX_ERRNO)
		return 0;

	enum result_kind kind = result_at(question, function);

	if (kind == RESULT_NO_ERROR || (kind == RESULT_LONG && -result != error))
		return 0;
	return (int)error;
}

/* For example, sock_alloc_send_skb() returns NULL, and stores its error through a parameter. */
static bool takes_error_pointer(struct question *question, const struct site *site)
{
	vec_each (variable, &site_function(site)->variables) {
		if (!(variable->flags & VARIABLE_PARAMETER) || !starts_with(variable->name, "err"))
			continue;

		struct shape shape =
			type_shape(question, (struct typed){ .store = site->module->store,
							     .type = variable->type,
							     .unit = MAX_ADDRESS });

		if (shape.kind == TYPE_POINTER && type_is_called(shape.target, "int"))
			return true;
	}
	return false;
}

bool call_may_fail(struct question *question, const struct call *call, int error, bool is_probed)
{
	static const char *const only_fault[] = { "strncpy_from_user", "strnlen_user",
						  "check_zeroed_user", "_copy_*_user",
						  "__???_user_*" };
	static const char *const never[] = {
		"str*cmp",   "memcmp",	    "bcmp",	 "*printf*",
		"*printk*",  "*scanf",	    "xa*_load",	 "radix_tree_lookup*",
		"rb_*",	     "__sw_*",	    "_atomic_*", "__list_*",
		"lockref_*", "___ratelimit"
	};

	if (!call->module || is_left_alone(call->callee) || ANY_GLOB_MATCHES(never, call->callee) ||
	    (error != EFAULT && ANY_GLOB_MATCHES(only_fault, call->callee)))
		return false;

	struct site site = body_site(question, call->module, call->target);
	enum result_kind kind = result_of_site(question, &site);

	if (kind == RESULT_UNTOLD)
		return call->tail && !is_probed;
	if (takes_error_pointer(question, &site))
		return true;

	struct shape shape =
		type_shape(question, result_type(site.module->store, site_function(&site)));

	/* Sizes, and pointers to bytes, are what the library's functions return. */
	return !is_probed && kind != RESULT_NO_ERROR &&
	       (call->tail || shape_is_signed(&shape) ||
		(shape.kind == TYPE_POINTER && type_shape(question, shape.target).size != 1 &&
		 type_shape(question, shape.target).kind != TYPE_VOID));
}

/* Goes by the function's name alone, since decoding every body would take too long. */
bool is_worth_probing(struct question *question, const char *symbol)
{
	const char *function = function_of_symbol(question->arena, symbol);
	bool known = false;

	vec_each (store, &question->indexes->stores) {
		struct name name = store_name(*store, function, question->arena);

		vec_each (ref, &name.refs[NAMED_CODE])
			if (store_nokprobe(store_module(*store, ref_object(*ref)),
					   ref_number(*ref)) == NOKPROBE_BLACKLIST)
				return false;
		vec_each (number, &name.refs[NAMED_FUNCTION]) {
			if (result_of(question, *store, store_function(*store, *number)) !=
			    RESULT_NO_ERROR)
				return true;
			known = true;
		}
	}
	return !known;
}
