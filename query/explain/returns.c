#include "query/explain/returns.h"

#include <errno.h>
#include <unistd.h>

#include "query/events/define.h"
#include "query/kprobe/anchors.h"
#include "query/sites/breakpoints.h"
#include "query/sites/refused.h"
#include "query/target/memory.h"
#include "query/tracefs/kprobe_events.h"
#include "schema/base/text.h"

#define FUNCTION_LIST "available_filter_functions_addrs"
#define VALUES "result=$retval:x64, stack=$stack:x64"

/* The kernel arms and removes each kprobe by itself, which is slow. */
enum { MOST_PROBED_SINGLY = 400 };

struct live_function {
	const char *symbol;
	uint64_t address;
};

static int compare_functions(const void *a, const void *b)
{
	return strcmp(((const struct live_function *)a)->symbol,
		      ((const struct live_function *)b)->symbol);
}

/* Each line is ADDRESS SYMBOL, and a module's goes on. The index is quickest to ask in order. */
static void choose_functions(struct question *question, char *list, bool with_modules,
			     const struct position *top, struct probed_returns *probed)
{
	VEC(struct live_function) all = { 0 };

	for (char *line; (line = strsep(&list, "\n"));) {
		uint64_t address = strtoull(strsep(&line, " "), NULL, 16);
		const char *symbol = strsep(&line, " ");

		if (!symbol || !address || (line && !with_modules) ||
		    (top && text_is(symbol, top->symbol)))
			continue;
		probed->holds_modules |= line != NULL;
		vec_push(question->arena, &all, (struct live_function){ symbol, address });
	}
	vec_sort(&all, compare_functions);
	vec_each (function, &all) {
		void *mark = arena_mark(question->arena);
		bool wanted = is_worth_probing(question, function->symbol) &&
			      !is_left_alone(function->symbol);

		arena_rewind(question->arena, mark);
		if (wanted) {
			vec_push(question->arena, &probed->symbols, function->symbol);
			vec_push(question->arena, &probed->addresses, function->address);
		}
	}
}

static bool add_event(struct question *question, const char *name, const char *arguments,
		      const probe_vec *probes, struct probed_returns *probed)
{
	struct definition definition = { .event = name,
					 .point = { .kind = POINT_RETURN, .function = name } };

	return arguments_parse(arguments, question->arena, &definition.arguments,
			       question->error) &&
	       events_define_at(question, &definition, probes, &probed->events);
}

static struct site return_site(struct question *question, const struct position *function)
{
	struct site site =
		site_at_address(question, function->owner, function->address - function->offset);

	site.scope = 0;
	site.function = function->symbol;
	site.on_return = true;
	return site;
}

bool return_probe_of(struct question *question, const struct position *function,
		     struct probe *probe)
{
	uint64_t start = function->address - function->offset;

	if (!function->owner || address_refusal(function->owner, start) ||
	    is_left_alone(function->symbol))
		return false;
	*probe = (struct probe){ .site = return_site(question, function),
				 .place = address_place(question, function->owner, start,
							function->symbol) };
	return probe->place.text && !return_may_deadlock(question, &probe->site, function->symbol);
}

static void add_probe(struct question *question, const struct position *function, probe_vec *probes,
		      struct probed_returns *probed)
{
	struct probe probe;

	if (!return_probe_of(question, function, &probe))
		return;
	vec_push(question->arena, probes, probe);
	vec_push(question->arena, &probed->symbols, function->symbol);
}

/* Adds the events of the link, if it has addresses, and of the probes. */
static bool add_events(struct question *question, const probe_vec *probes,
		       struct probed_returns *probed)
{
	struct probe link = { .site = { .module = indexes_vmlinux(question->indexes),
					.function = "",
					.on_return = true,
					.attachment = ATTACH_MANY_RETURNS },
			      .place.text = "many functions" };

	strings_sort_unique(&probed->symbols);
	u64s_sort_unique(&probed->addresses);
	if (probed->addresses.count &&
	    !add_event(question, "linked",
		       VALUES ", function=$function:x64, previous=$previous:x64",
		       &(probe_vec){ &link, 1, 1 }, probed))
		return false;
	return !probes->count || add_event(question, "returns", VALUES, probes, probed);
}

bool can_link_returns(struct question *question, const struct kernel *kernel)
{
	struct kprobe_events file;

	if (question->options.backend != BACKEND_BPF)
		return fail(question->error, ERROR_UNSUPPORTED,
			    "the BPF engine cannot be used, as %s", question->options.why_no_bpf);
	if (!indexes_kernel_has(question->indexes, "register_fprobe_ips", NAMED_CODE,
				question->arena))
		return fail(question->error, ERROR_UNSUPPORTED,
			    "this kernel was built without CONFIG_FPROBE");
	if (!machine_budget(kernel, question, 0).link_has_stack)
		return fail(question->error, ERROR_UNSUPPORTED,
			    "this kernel gives a link no stack pointer at a return");
	if (!kprobe_events_open(&file, kernel, false, question->arena, question->error))
		return false;
	return access(kprobe_events_path(&file, FUNCTION_LIST), F_OK) == 0 ||
	       fail(question->error, ERROR_UNSUPPORTED,
		    "this kernel does not list its functions' addresses, as those from 6.5 on do");
}

bool probe_all_returns(struct question *question, const struct kernel *kernel, bool with_modules,
		       const struct position *top, struct probed_returns *probed)
{
	probe_vec probes = { 0 };
	struct kprobe_events file;

	*probed = (struct probed_returns){ .is_complete = true };
	if (!can_link_returns(question, kernel) ||
	    !kprobe_events_open(&file, kernel, false, question->arena, question->error))
		return false;

	char *list = kprobe_events_read(&file, FUNCTION_LIST);

	if (!list && errno == EPERM)
		return fail(question->error, ERROR_KERNEL, LOCKED_DOWN);
	choose_functions(question, list, with_modules, top, probed);
	if (!probed->addresses.count)
		return fail(question->error, ERROR_UNSUPPORTED,
			    "this kernel lists no functions' addresses");
	if (top)
		add_probe(question, top, &probes, probed);
	return add_events(question, &probes, probed);
}

bool probe_some_returns(struct question *question, const called_function_vec *functions,
			bool by_link, const struct position *top, struct probed_returns *probed)
{
	probe_vec probes = { 0 };

	*probed = (struct probed_returns){ .is_complete = true };
	if (top)
		add_probe(question, top, &probes, probed);
	vec_each (function, functions) {
		const struct position *position = &function->position;

		if (is_left_alone(position->symbol) ||
		    (top && text_is(position->symbol, top->symbol)))
			continue;
		if (by_link &&
		    !(position->owner &&
		      store_nokprobe(position->owner, position->address) == NOKPROBE_BLACKLIST)) {
			vec_push(question->arena, &probed->symbols, position->symbol);
			vec_push(question->arena, &probed->addresses, function->address);
			probed->holds_modules |= !text_is(position->module, "vmlinux");
		} else if (probes.count < MOST_PROBED_SINGLY) {
			add_probe(question, position, &probes, probed);
		} else {
			probed->is_complete = false;
		}
	}
	return add_events(question, &probes, probed);
}

bool can_be_caught(struct question *question, const struct position *function)
{
	struct site site = return_site(question, function);

	return site_takes_breakpoint(question, &site) &&
	       breakpoint_addresses(question, &site, &(u64_vec){ 0 });
}

bool probe_returns_by_breakpoints(struct question *question, const position_vec *functions,
				  struct probed_returns *probed)
{
	probe_vec probes = { 0 };

	for (uint32_t i = functions->count; i--;) {
		struct probe probe = { .site = return_site(question, &functions->at[i]),
				       .place.text = functions->at[i].symbol };

		probe.site.attachment = ATTACH_BREAKPOINT;
		if (!breakpoints_claim(question, &(site_vec){ &probe.site, 1, 1 }, false))
			continue;
		vec_push(question->arena, &probes, probe);
		vec_push(question->arena, &probed->caught, probe.place.text);
	}
	vec_detach(question->arena, &probed->events);
	return !probes.count || add_event(question, "caught", VALUES, &probes, probed);
}

bool is_probed(const struct probed_returns *probed, const char *symbol, const struct module *module,
	       uint64_t address)
{
	vec_each (caught, &probed->caught)
		if (symbol && text_is(symbol, *caught))
			return true;
	return symbol && strings_have(&probed->symbols, symbol) &&
	       !(module && store_nokprobe(module, address) == NOKPROBE_NOTRACE);
}
