#include "query/sites/refused.h"

#include "query/sites/breakpoints.h"
#include "query/sites/edges.h"
#include "query/sites/symbols.h"
#include "query/sites/tracepoints.h"
#include "query/syntax/name_filter.h"
#include "schema/base/text.h"

/* A module's init text is freed once it has run, so it takes probes until the module is loaded. */
static const struct refusal *site_refusal(struct question *question, const struct site *site)
{
	const struct module *module = site->module;

	if (store_nokprobe(module, site->at.address) != NOKPROBE_INIT || is_vmlinux(module) ||
	    !question->options.live || !question->indexes->is_loaded ||
	    module_is_loaded(question, module))
		return address_refusal(module, site->at.address);
	if (!site_is_call_entry(question, site))
		question_warn(
			question,
			"the kernel checks a probe within init text only as it loads %s, and tells of a refusal only in dmesg",
			module->object.name);
	return NULL;
}

bool sites_are_notrace(const site_vec *sites)
{
	vec_each (site, sites)
		if (store_nokprobe(site->module, site->at.address) != NOKPROBE_NOTRACE)
			return false;
	return true;
}

static const char *refusal_advice(struct question *question, const struct site *site,
				  const struct named_function *function,
				  const struct refusal *refusal)
{
	const char *tracepoint = starts_with(site->function, "trace_")
					 ? tracepoint_of_function(question, site->function)
					 : NULL;

	if (tracepoint)
		return arena_printf(question->arena, "its tracepoint, with --trace -a %s",
				    tracepoint);
	if (refusal->narrow)
		return "a neighbouring line";

	const char *neighbours = function ? probeable_neighbours(question, function) : NULL;
	const char *advice = neighbours ? neighbours : "a function that calls it or that it calls";

	if (!site_suits_breakpoint(site) || !text_is(question->indexes->arch->name, "x86_64"))
		return advice;
	return arena_join(
		question->arena, advice,
		". On the running kernel, --trace with BPF has debug registers for a few such sites");
}

bool sites_drop_refused(struct question *question, const char *what,
			const struct named_function *function, site_vec *sites)
{
	const struct refusal *refusal = NULL;
	uint32_t kept = 0, all = sites->count;
	string_vec reasons = { 0 }, skipped = { 0 };

	vec_each (site, sites) {
		if (site_takes_breakpoint(question, site))
			site->attachment = ATTACH_BREAKPOINT;

		const struct refusal *own =
			site->attachment == ATTACH_BREAKPOINT ? NULL : site_refusal(question, site);

		if (!own) {
			sites->at[kept++] = *site;
			continue;
		}
		refusal = own;
		vec_push(question->arena, &reasons, refusal->name);
		vec_push(question->arena, &skipped,
			 arena_printf(question->arena, "%s (%s)", site_name(question, site),
				      refusal->name));
		question_note(question, "skipped %s: %s", *vec_last(&skipped), refusal->meaning);
	}
	sites->count = kept;
	if (!refusal)
		return true;
	strings_sort_unique(&reasons);

	const char *names = strings_join(question->arena, &reasons, ", ", NOKPROBE_END);

	if (!kept)
		return fail(question->error, ERROR_UNPROBEABLE,
			    "%s cannot be probed (%s%s%s); try %s", what, names,
			    reasons.count == 1 ? ": " : "",
			    reasons.count == 1 ? refusal->meaning : "",
			    refusal_advice(question, sites->at,
					   text_is(names, "notrace") ? function : NULL, refusal));
	if (skipped.count > 3)
		question_warn(
			question,
			"%s: %u of %u sites cannot be probed (%s), so their hits are missed; -v lists them",
			what, all - kept, all, names);
	else
		question_warn(question,
			      "%s: %u of %u sites cannot be probed, so their hits are missed: %s",
			      what, all - kept, all,
			      strings_join(question->arena, &skipped, ", ", 3));
	return true;
}

/*
 * Before Linux 5.11, a return probe takes one of 64 locks at the entry, and holds it while its
 * program runs. That program may wait for a map's lock. If the map's holder enters a function with
 * a return probe, each of the two CPUs can wait for the other.
 */
bool return_may_deadlock(struct question *question, const struct site *site, const char *symbol)
{
	static const char *const names[] = { "_raw_spin_*", "do_raw_spin_*", "*queued_spin_*",
					     "pv_hash*",    "kvm_wait",	     "kvm_kick_cpu",
					     "xen_qlock_*", "hv_qlock_*",    "*vcpu_is_preempted" };
	static const char *const files[] = { "*kernel/bpf/ringbuf.c", "*kernel/bpf/hashtab.c",
					     "*kernel/bpf/bpf_lru_list.[ch]",
					     "*kernel/bpf/percpu_freelist.c" };
	struct store *store = site->module->store;

	if (!is_vmlinux(site->module) ||
	    (!ANY_GLOB_MATCHES(names, symbol) &&
	     !(site->file && ANY_GLOB_MATCHES(files, store_path_of(store, site->file)))))
		return false;
	return store_name(store, "kretprobe_table_locks", question->arena).refs[NAMED_DATA].count;
}
