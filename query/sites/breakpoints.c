#include "query/sites/breakpoints.h"

#include "query/sites/calls.h"
#include "query/sites/symbols.h"
#include "query/syntax/name_filter.h"
#include "schema/base/text.h"

unsigned registers_left(struct question *question)
{
	struct debug_registers *registers = question->options.registers;

	if (!registers->counted) {
		registers->counted = true;
		registers->free = registers->count_free(registers->context, question);
		registers->why_none = arena_strdup(question->arena, question->error->message);
	}
	if (registers->used == registers->free)
		error_set(question->error, ERROR_KERNEL, "%s",
			  registers->free ? "this trace has taken all the debug registers"
					  : registers->why_none);
	return registers->free - registers->used;
}

/* This code delivers breakpoints, runs BPF and probes, or runs while a CPU cannot take a trap. */
static bool is_protected(const struct site *site)
{
	static const char *const files[] = {
		"kernel/bpf/*",
		"kernel/events/*",
		"kernel/trace/*",
		"kernel/kprobes.c",
		"kernel/notifier.c",
		"kernel/entry/*",
		"mm/maccess.c",
		"arch/x86/entry/*",
		"arch/x86/power/*",
		"arch/x86/realmode/*",
		"arch/x86/platform/*",
		"arch/x86/lib/retpoline.S",
		"arch/x86/kernel/*.S",
		"arch/x86/kernel/kprobes/*",
		"arch/x86/kernel/alternative.c",
		"arch/x86/kernel/ftrace.c",
		"arch/x86/kernel/hw_breakpoint.c",
		"arch/x86/kernel/nmi.c",
		"arch/x86/kernel/rethook.c",
		"arch/x86/kernel/traps.c",
		"arch/x86/kernel/unwind_*",
	};
	const char *symbol = address_symbol(site->module, site->at.address, NULL).symbol;

	/* Code that no file is known for may be any of that. */
	if (!site->body || !symbol)
		return true;

	const char *path = store_path_of(
		site->module->store, store_unit(site->module, site->body->scopes.at->unit)->file);

	if (ANY_GLOB_MATCHES(files, path))
		return !starts_with(symbol, "__do_sys_");
	return strstr(symbol, "debugreg") || starts_with(symbol, "__bpf_trace_") ||
	       starts_with(symbol, "perf_trace_");
}

bool site_suits_breakpoint(const struct site *site)
{
	return store_nokprobe(site->module, site->at.address) == NOKPROBE_NOTRACE &&
	       !is_protected(site);
}

bool site_takes_breakpoint(struct question *question, const struct site *site)
{
	/* A breakpoint needs its address now. */
	return question->options.registers && site_suits_breakpoint(site) &&
	       (is_vmlinux(site->module) || module_is_loaded(question, site->module));
}

bool breakpoint_addresses(struct question *question, const struct site *site, u64_vec *addresses)
{
	if (!site->on_return) {
		vec_push(question->arena, addresses, site->at.address);
		return true;
	}

	/* The kernel rewrites much of its assembly as it boots. */
	if (!*site_function(site)->name ||
	    store_unit(site->module, site_unit(site))->flags & UNIT_ASSEMBLY)
		error_set(question->error, ERROR_UNPROBEABLE, "it is written in assembly");
	else if (returns_of(question, site->module, site->at.address, addresses))
		return true;
	return fail(question->error, ERROR_UNPROBEABLE,
		    "a debug register cannot catch the return of %s: %s", site->function,
		    question->error->message);
}

typedef VEC(struct breakpoint) breakpoint_vec;

static void add_new(struct arena *arena, breakpoint_vec *all, struct breakpoint breakpoint)
{
	for (uint32_t i = all->count; i--;)
		if (all->at[i].module == breakpoint.module &&
		    all->at[i].address == breakpoint.address && all->at[i].role == breakpoint.role)
			return;
	vec_push(arena, all, breakpoint);
}

bool breakpoints_claim(struct question *question, const site_vec *sites, bool entries)
{
	struct debug_registers *registers = question->options.registers;
	breakpoint_vec all = { registers->taken, registers->used, 0 };

	vec_detach(question->arena, &all);
	vec_each (site, sites) {
		u64_vec addresses = { 0 };

		if (site->attachment != ATTACH_BREAKPOINT)
			continue;
		if (!breakpoint_addresses(question, site, &addresses))
			return false;
		vec_each (address, &addresses)
			add_new(question->arena, &all,
				(struct breakpoint){ site->module, *address,
						     site->on_return ? BREAK_AT_RETURN
								     : BREAK_AT_SITE });
		if (site->on_return && entries)
			add_new(question->arena, &all,
				(struct breakpoint){ site->module, site->at.address,
						     BREAK_AT_ENTRY });
	}

	unsigned needed = all.count - registers->used, left = needed ? registers_left(question) : 0;

	if (needed > left && !left)
		return fail(question->error, ERROR_LIMIT,
			    "notrace sites need debug registers, but %s", question->error->message);
	if (needed > left)
		return fail(
			question->error, ERROR_LIMIT,
			"the notrace sites need %u debug registers, and %u %s free; to use those, narrow the point with @FILE, a line, --no-inlines or SYMBOL+OFFSET",
			needed, left, left == 1 ? "is" : "are");
	memcpy(registers->taken, all.at, all.count * sizeof(*all.at));
	registers->used = all.count;
	vec_each (site, sites)
		if (site->attachment == ATTACH_BREAKPOINT)
			question_note(question, "%s is notrace, so it gets a debug register",
				      site_name(question, site));
	return true;
}
