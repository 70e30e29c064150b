#include "query/explain/suspects.h"

#include "query/sites/symbols.h"
#include "query/syntax/name_filter.h"

bool is_inlined_suspect(struct question *question, const struct examined_body *body, uint32_t scope)
{
	struct site site = { .module = body->module, .body = body->body, .scope = scope };
	const struct function *function = body_function(body, scope);

	return body->body->scopes.at[scope].kind == SCOPE_INLINE &&
	       can_be_error(result_of_site(question, &site)) &&
	       ends_with(store_path_of(body->module->store, function->file), ".c") &&
	       !starts_with(function->name, "__se_");
}

static bool reads_stored_error(const char *function)
{
	static const char *const readers[] = { "sock_error", "blk_status_to_errno", "errseq_check*",
					       "filemap_check_*", "*dio_complete" };

	return ANY_GLOB_MATCHES(readers, function);
}

static void add_callee(struct question *question, const struct call *call, int error,
		       const struct probed_returns *probed, struct suspects *suspects)
{
	struct position callee = { .symbol = call->callee,
				   .owner = call->module,
				   .address = call->target };
	bool is_seen = is_probed(probed, call->callee, call->module, call->target) ||
		       (probed->is_complete && call->module &&
			!address_refusal(call->module, call->target));

	if (!call_may_fail(question, call, error, is_seen))
		return;
	vec_push(question->arena, &suspects->unseen, call->callee);
	if (!is_seen)
		vec_push(question->arena, &suspects->unprobed, callee);
}

struct suspects suspects_of(struct question *question, const struct origin *origin,
			    const struct probed_returns *probed)
{
	const struct examined_body *body = origin->body;
	struct suspects suspects = { 0 };

	if (!body)
		return suspects;

	const struct placed_call *last =
		origin->call->last_call.symbol
			? body_call_before(body, origin->call->last_call.address)
			: NULL;

	suspects.last_callee = last ? last->call.callee : NULL;
	suspects.blind = body_hides_calls(body, origin->scope);
	vec_each (placed, &body->calls) {
		if (placed->call.indirect)
			suspects.indirect = !probed->is_complete;
		else
			add_callee(question, &placed->call, origin->call->error, probed, &suspects);
	}
	for (uint32_t scope = 0; scope < body->body->scopes.count; scope++) {
		suspects.stored |= reads_stored_error(body_function(body, scope)->name);
		if (is_inlined_suspect(question, body, scope))
			vec_push(question->arena, &suspects.inlined,
				 body_function(body, scope)->name);
	}
	strings_sort_unique(&suspects.unseen);
	strings_sort_unique(&suspects.inlined);
	return suspects;
}
