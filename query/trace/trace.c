#include "query/trace/trace.h"

#include "query/kernel/checks.h"
#include "query/trace/choice.h"
#include "query/trace/decode.h"
#include "query/trace/spans.h"
#include "query/trace/stack.h"

void trace_init(struct trace *trace, const struct kernel *kernel, struct question *question,
		const struct trace_options *options)
{
	*trace = (struct trace){ .question = question, .kernel = kernel, .options = *options };
	addresses_init(&trace->addresses, kernel, question);
	arena_init(trace->scratch);
	trace->mark = arena_mark(trace->scratch);
}

void trace_free(struct trace *trace)
{
	addresses_free(&trace->addresses);
	arena_free(trace->scratch);
}

static bool check_kernel(struct trace *trace, const event_vec *events)
{
	struct question *question = trace->question;

	if (!check_modules(trace->kernel, question))
		return false;

	const char *silent = events_why_silent(trace->kernel, question, events);

	if (silent)
		return fail(question->error, ERROR_KERNEL, "%s", silent);
	if ((trace->options.stack || trace->engine->needs_addresses) &&
	    !addresses_load(&trace->addresses))
		question_warn(question,
			      "addresses are not named, and those of symbols show as ?: %s",
			      question->error->message);
	return true;
}

bool trace_plan(struct trace *trace, const event_vec *events)
{
	struct question *question = trace->question;
	const char *where = trace->options.where;
	const struct expression *filter =
		where ? filter_parse(where, true, question->arena, question->error) : NULL;
	const struct tally_options *tally = &trace->options.tally;
	bool has_spans = false;

	vec_each (event, events)
		has_spans |= event->span != SPAN_NONE;
	trace->sites = traced_sites_of(question, events);
	if ((where && !filter) ||
	    (has_spans && !spans_plan(question, &trace->options.keys, &trace->sites)) ||
	    !traced_sites_filter(question, filter, &trace->sites) ||
	    (tally->wanted && !tally_keys_plan(question, tally, &trace->sites, &trace->keys)))
		return false;
	trace->options.stack |= tally_keys_have(&trace->keys, KEY_CALLER) ||
				tally_keys_have(&trace->keys, KEY_CALLERS);
	trace->engine = engine_choose_and_plan(
		(struct engine){ .question = question,
				 .kernel = trace->kernel,
				 .options = &trace->options,
				 .sites = &trace->sites,
				 .keys = tally->wanted ? &trace->keys : NULL });
	return trace->engine && (trace->options.dry_run || check_kernel(trace, events));
}

string_vec trace_describe(struct trace *trace)
{
	return trace->engine->operations->describe(trace->engine);
}

bool trace_start(struct trace *trace, const u64_vec *pids)
{
	return trace->engine->operations->start(trace->engine, pids);
}

void trace_poll(struct trace *trace)
{
	/* The engine first, as it may have to be told of a new module, and the other is slow. */
	trace->engine->operations->poll(trace->engine);
	addresses_refresh(&trace->addresses);
}

/* A module may be loaded, or loaded again, while it is traced. */
static void check_module(struct trace *trace, struct traced_site *site)
{
	struct question *question = trace->question;
	const struct module *module = site->probe->site.module;

	if (trace->raw.address == site->address || !module || is_vmlinux(module))
		return;
	site->address = trace->raw.address;
	if (kernel_compare(trace->kernel, module, trace->scratch, question->error) ==
	    MODULE_DIFFERS)
		question_warn(question, "the values of %s mean nothing: %s", site->event->name,
			      question->error->message);
}

bool trace_next(struct trace *trace, uint64_t until, struct hit *hit)
{
	struct raw_hit *raw = &trace->raw;

	if (trace->given == raw->site_count) {
		arena_rewind(trace->scratch, trace->mark);
		trace->mark = arena_mark(trace->scratch);
		trace->given = raw->site_count = 0;
		if (!trace->engine->operations->next(trace->engine, until, trace->scratch, raw))
			return false;
	}

	struct traced_site *site = raw->sites[trace->given++];
	struct decoder decoder = { .record = raw->record,
				   .slots = site->slots,
				   .word = trace->question->indexes->word,
				   .big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__,
				   .time = raw->time,
				   .addresses = &trace->addresses,
				   .arena = trace->scratch };

	check_module(trace, site);
	*hit = (struct hit){ .site = site,
			     .time = raw->time,
			     .cpu = raw->cpu,
			     .pid = raw->pid,
			     .task = raw->task,
			     .digest = raw->digest,
			     .values = decode(&decoder, &site->values),
			     .wants_stack = trace->options.stack,
			     .has_stack = raw->has_stack };
	site->faulted |= decoder.faulted;
	if (raw->has_stack)
		hit_take_callers(hit, raw, &trace->addresses, trace->scratch);
	return question_intact(trace->question);
}

struct totals trace_counted(struct trace *trace, const struct digest *digest)
{
	return trace->engine->operations->counted(trace->engine, digest);
}

bool trace_is_losing(const struct trace *trace)
{
	return trace->engine->losing;
}

bool trace_ok(struct trace *trace)
{
	return question_intact(trace->question) &&
	       (!trace->engine->failure ||
		fail(trace->question->error, ERROR_KERNEL, "cannot read the trace buffer: %s",
		     strerror(trace->engine->failure)));
}

void trace_stop(struct trace *trace)
{
	trace->engine->operations->stop(trace->engine);
}

bool trace_losses(struct trace *trace, bool all_read, struct losses *losses)
{
	*losses = (struct losses){ 0 };
	return trace->engine->operations->losses(trace->engine, all_read, losses);
}

bool trace_close(struct trace *trace, struct error *error)
{
	return trace->engine->operations->close(trace->engine, error);
}
