#include "query/sites/calls.h"

#include <elf.h>

#include "query/sites/symbols.h"
#include "schema/base/text.h"

#define STATIC_CALL_PREFIX "__SCT__"

/* Fails, saying to index again, if the index lacks a module's calls. */
static bool module_has_calls(struct question *question, const struct module *module)
{
	const struct arch *arch = store_arch(module->store);

	if (store_has_calls(module))
		return true;
	if (arch->machine != EM_X86_64 && arch->machine != EM_386 && arch->machine != EM_AARCH64)
		return fail(question->error, ERROR_UNSUPPORTED,
			    "calls are indexed only for x86 and arm64, and this kernel is for %s",
			    arch->name);
	return fail(
		question->error, ERROR_NOT_FOUND,
		"%s has no calls of %s; index it again with this release's probedex-index, from files that have the machine code and not only the DWARF",
		store_path(module->store), module->object.name);
}

/* How likely a module is to be the one that the kernel takes a global symbol from. */
static unsigned claim_to(struct question *question, const struct module *module, const char *name)
{
	struct name export = store_name(
		module->store, arena_join(question->arena, "__ksymtab_", name), question->arena);
	unsigned claim = refs_within(&export.refs[NAMED_DATA], module).count ? 2 : 0;

	return is_vmlinux(module) || module_is_loaded(question, module) ? claim + 1 : claim;
}

/* Leaves the call without a module if several have the same claim. */
static void find_import(struct question *question, struct call *call)
{
	call_vec found = { 0 };
	unsigned best = 0;

	vec_each (store, &question->indexes->stores) {
		u64_vec refs = store_name(*store, call->callee, question->arena).refs[NAMED_CODE];

		vec_each (ref, &refs) {
			const struct module *module = store_module(*store, ref_object(*ref));
			const struct symbol *symbol =
				symbol_named_at(module, ref_number(*ref), call->callee);

			if (symbol && symbol->flags & SYMBOL_GLOBAL)
				vec_push(question->arena, &found,
					 (struct call){ .module = module,
							.target = ref_number(*ref) });
		}
	}
	vec_each (one, &found) {
		unsigned claim =
			1 + (found.count > 1 ? claim_to(question, one->module, call->callee) : 0);

		if (claim < best)
			continue;
		call->module = claim > best ? one->module : NULL;
		call->target = claim > best ? one->target : 0;
		best = claim;
	}
}

static struct call call_from_page(struct question *question, const struct module *module,
				  const struct call_page *page, const struct stored_call *stored)
{
	struct call indirect = { .address = stored->address,
				 .tail = stored->tail,
				 .indirect = true };
	struct call call = { .address = stored->address, .tail = stored->tail };

	if (!stored->callee)
		return indirect;

	uint64_t callee = page->callees.at[stored->callee - 1];

	if (callee == CALLEE_RETURN) {
		call.returns = true;
		return call;
	}
	if (callee >= CALLEE_IMPORTED) {
		call.callee = store_name_text(module->store, (uint32_t)(callee - CALLEE_IMPORTED));
	} else {
		call.callee = address_symbol(module, callee, NULL).symbol;
		call.module = module;
		call.target = callee;
	}
	if (!call.callee) /* only in a damaged index */
		return indirect;

	/* The kernel rewrites a call of such a trampoline to whatever the static call leads to. */
	if (starts_with(call.callee, STATIC_CALL_PREFIX)) {
		indirect.static_call = call.callee + strlen(STATIC_CALL_PREFIX);
		return indirect;
	}
	if (!call.module)
		find_import(question, &call);
	return call;
}

static void add_calls(struct question *question, const struct module *module, struct range range,
		      call_vec *calls)
{
	struct call_walk walk = { .module = module, .start = range.start, .end = range.end };
	struct arena scratch;

	arena_init(&scratch);
	DEFER(arena_free, &scratch);
	while (store_previous_calls(&walk, &scratch))
		for (uint32_t i = vec_rank(&walk.page.calls, address, range.start);
		     i < walk.page.calls.count && walk.page.calls.at[i].address < range.end; i++)
			vec_push(question->arena, calls,
				 call_from_page(question, module, &walk.page,
						&walk.page.calls.at[i]));
}

/* A bare label reaches to the next symbol. */
static struct range extent_of(const struct module *module, const struct aliases *aliases)
{
	const struct section *section = object_section(&module->object, aliases->address);
	struct range range = { aliases->address, aliases->address + aliases->symbols.at->size };

	if (range.start < range.end || !section)
		return range;
	range.end = section->address + section->size;
	for (uint64_t within = range.start; range.end - within > 1;) {
		uint64_t middle = within + (range.end - within) / 2;

		if (store_aliases(module, middle) == aliases)
			within = middle;
		else
			range.end = middle;
	}
	return range;
}

/* Without DWARF, only their names say that two symbols are one function. */
static void add_calls_of_symbol(struct question *question, const struct module *module,
				const struct aliases *aliases, call_vec *calls)
{
	const char *name = aliases->symbols.at->name, *suffix = strstr(name, ".cold");
	const char *other = suffix ? arena_strndup(question->arena, name, (size_t)(suffix - name))
				   : arena_join(question->arena, name, ".cold");
	struct name own = store_name(module->store, name, question->arena),
		    named = store_name(module->store, other, question->arena);
	u64_vec twins = refs_within(&named.refs[NAMED_CODE], module);
	bool paired = twins.count == 1 && refs_within(&own.refs[NAMED_CODE], module).count == 1;
	const struct aliases *twin = paired ? store_aliases(module, ref_number(*twins.at)) : NULL;

	add_calls(question, module, extent_of(module, aliases), calls);
	if (twin)
		add_calls(question, module, extent_of(module, twin), calls);
}

static int compare_calls(const void *a, const void *b)
{
	return ORDER(((const struct call *)a)->address, ((const struct call *)b)->address);
}

static bool calls_and_returns(struct question *question, const struct site *site, call_vec *calls)
{
	const struct module *module = site->module;
	const struct body *body = site->body;
	const struct aliases *aliases = store_aliases(module, site->at.address);

	if (!module_has_calls(question, module))
		return false;
	if (body)
		vec_each (range, &body->scopes.at->ranges)
			add_calls(question, module, *range, calls);
	else if (aliases)
		add_calls_of_symbol(question, module, aliases, calls);
	vec_sort(calls, compare_calls);
	return true;
}

bool calls_in(struct question *question, const struct site *site, call_vec *calls)
{
	call_vec all = { 0 };

	if (!calls_and_returns(question, site, &all))
		return false;
	vec_each (call, &all)
		if (!call->returns)
			vec_push(question->arena, calls, *call);
	return true;
}

bool calls_of(struct question *question, const struct module *module, uint64_t address,
	      call_vec *calls)
{
	struct site site = site_at_address(question, module, address);

	return calls_in(question, &site, calls);
}

bool returns_of(struct question *question, const struct module *module, uint64_t address,
		u64_vec *returns)
{
	struct site site = site_at_address(question, module, address);
	call_vec all = { 0 };

	if (!calls_and_returns(question, &site, &all))
		return false;
	vec_each (call, &all) {
		if (call->returns)
			vec_push(question->arena, returns, call->address);
		else if (call->tail)
			return fail(question->error, ERROR_UNPROBEABLE,
				    "it may end by jumping to %s",
				    call->callee ? call->callee : "another function");
	}
	return returns->count || fail(question->error, ERROR_UNPROBEABLE, "it never returns");
}

bool can_be_imported(const struct module *module, const u64_vec *targets)
{
	vec_each (target, targets) {
		const struct aliases *aliases = store_aliases(module, *target);

		for (uint32_t i = 0; aliases && i < aliases->symbols.count; i++)
			if (aliases->symbols.at[i].flags & SYMBOL_GLOBAL)
				return true;
	}
	return false;
}

/* Gives the numbers by which another module's pages of calls would list the targets. */
static u64_vec as_imports(struct question *question, struct store *store,
			  const struct module *owner, const u64_vec *targets)
{
	u64_vec callees = { 0 };

	vec_each (target, targets) {
		const struct aliases *aliases = store_aliases(owner, *target);

		for (uint32_t i = 0; aliases && i < aliases->symbols.count; i++)
			vec_push(question->arena, &callees,
				 CALLEE_IMPORTED +
					 store_name_number(store, aliases->symbols.at[i].name));
	}
	u64s_sort_unique(&callees);
	return callees;
}

bool calls_to(struct question *question, const struct module *module, const struct module *owner,
	      const u64_vec *targets, call_vec *calls)
{
	u64_vec wanted =
		module == owner ? *targets : as_imports(question, module->store, owner, targets);
	struct call_walk walk = { .module = module, .end = MAX_ADDRESS + 1, .callees = &wanted };
	struct arena scratch;

	arena_init(&scratch);
	DEFER(arena_free, &scratch);
	if (!module_has_calls(question, module))
		return false;
	while (store_previous_calls(&walk, &scratch)) {
		vec_each (stored, &walk.page.calls) {
			if (!stored->callee ||
			    !u64s_have(&wanted, walk.page.callees.at[stored->callee - 1]))
				continue;

			struct call call = call_from_page(question, module, &walk.page, stored);

			/* If several modules export the name, the call may lead to this one. */
			if (call.module == owner || (!call.module && !call.indirect))
				vec_push(question->arena, calls, call);
		}
	}
	return true;
}

bool site_may_call(struct question *question, const struct site *site)
{
	call_vec calls = { 0 };

	if (!calls_of(question, site->module, site->at.address, &calls))
		return true;
	vec_each (call, &calls)
		if (call->address == site->at.address)
			return true;
	return false;
}
