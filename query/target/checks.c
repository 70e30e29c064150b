#include "query/target/checks.h"

#include "query/sites/symbols.h"
#include "schema/base/file.h"
#include "schema/base/text.h"

/* The ftrace site may follow an instruction that marks the entry. */
enum { LAST_FTRACE_OFFSET = 4 };

bool check_modules(const struct kernel *kernel, struct question *question)
{
	vec_each (module, &question->diagnostics.modules) {
		enum module_state state =
			kernel_compare(kernel, *module, question->arena, question->error);

		if (state == MODULE_DIFFERS)
			return false;
		if (state == MODULE_ABSENT)
			question_warn(
				question,
				"%s; the probe takes effect when it is loaded, and is right only for the build that was indexed",
				question->error->message);
	}
	return true;
}

bool check_vmlinux(const struct kernel *kernel, struct question *question)
{
	const struct module *vmlinux = indexes_vmlinux(question->indexes);

	return !vmlinux ||
	       kernel_compare(kernel, vmlinux, question->arena, question->error) == MODULE_MATCHES;
}

/* A function that a livepatch replaces. */
struct patched {
	const char *patch, *object, *function;
};

typedef VEC(struct patched) patched_vec;

/* Each such function has a directory PATCH/OBJECT/FUNCTION,NUMBER. */
static patched_vec patched_functions(const struct kernel *kernel, struct arena *arena)
{
	const char *top = arena_join(arena, kernel->root, "/sys/kernel/livepatch/");
	patched_vec all = { 0 };
	string_vec paths = paths_matching(arena_join(arena, top, "*/*/*,*"), arena);

	vec_each (path, &paths) {
		char *rest = arena_strdup(arena, *path + strlen(top));
		struct patched patched;

		patched.patch = strsep(&rest, "/");
		patched.object = strsep(&rest, "/");
		patched.function = strsep(&rest, ",");
		vec_push(arena, &all, patched);
	}
	return all;
}

/*
 * A patch takes a call away at the function's entry, after the probes there have run. So those and
 * return probes still fire, and no others in the function or in its cold part do.
 */
static bool is_bypassed(const struct site *site, const struct patched *patched)
{
	if (!site->module ||
	    (site->attachment != ATTACH_KPROBE && site->attachment != ATTACH_BREAKPOINT) ||
	    !text_is(site->module->object.name, patched->object))
		return false;

	struct symbolic symbol = address_symbol(site->module, site->at.address, patched->function);

	if (!symbol.symbol || !starts_with(symbol.symbol, patched->function))
		return false;

	const char *suffix = symbol.symbol + strlen(patched->function);

	if (*suffix)
		return starts_with(suffix, ".cold");
	return symbol.offset > LAST_FTRACE_OFFSET;
}

bool check_livepatches(const struct kernel *kernel, struct question *question,
		       const event_vec *events)
{
	patched_vec functions = patched_functions(kernel, question->arena);

	vec_each (patched, &functions)
		vec_each (event, events)
			vec_each (probe, &event->probes)
				if (is_bypassed(&probe->site, patched))
					return fail(
						question->error, ERROR_UNPROBEABLE,
						"the livepatch %s has replaced %s, so its code at %s never runs; probe the function's entry or return, or index the module %s and probe its code",
						patched->patch, patched->function,
						site_name(question, &probe->site), patched->patch);
	return true;
}

static bool is_off(const struct kernel *kernel, const char *path, struct arena *arena)
{
	const char *setting = kernel_read(kernel, path, arena);

	return setting && *setting == '0';
}

const char *events_why_silent(const struct kernel *kernel, struct question *question,
			      const event_vec *events)
{
	bool at_entry = false;

	vec_each (event, events)
		vec_each (probe, &event->probes)
			if (!probe->site.module ||
			    address_symbol(probe->site.module, probe->site.at.address, NULL)
					    .offset <= LAST_FTRACE_OFFSET)
				at_entry = true;
	if (is_off(kernel, "/sys/kernel/debug/kprobes/enabled", question->arena))
		return "kprobes are switched off, so no probe fires; run: echo 1 >/sys/kernel/debug/kprobes/enabled";
	if (at_entry && question->indexes->capabilities & CAN_PROBE_FTRACE_SITE &&
	    is_off(kernel, "/proc/sys/kernel/ftrace_enabled", question->arena))
		return "ftrace is switched off, so no probe at a function's entry fires; run: sysctl kernel.ftrace_enabled=1";
	return NULL;
}
