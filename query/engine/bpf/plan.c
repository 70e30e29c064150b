#include "query/engine/bpf/plan.h"

#include <xxhash.h>

#include "query/bpf/terms.h"
#include "query/engine/bpf/links.h"
#include "query/engine/bpf/snapshot.h"
#include "query/kprobe/anchors.h"

static bool compile_display(void *context, const struct display *display, struct display *copy)
{
	struct probe_program *program = context;

	return display_compile(&program->compiler, display, &program->record, copy);
}

/* Adds a number that is not shown. Gives its offset, which its status follows, or 0. */
static uint32_t record_hidden(struct probe_program *program, const struct term *term)
{
	struct display hidden = { .kind = DISPLAY_NUMBER, .bits = 64, .variable = "the stack" };
	struct display copy;

	if (!term)
		return 0;
	vec_push(program->compiler.question->arena, &hidden.parts, (struct part){ term, 0, 64 });
	return compile_display(program, &hidden, &copy)
		       ? program->record.slots.at[copy.parts.at->term->number].offset
		       : 0;
}

static const struct term *filter_of(struct arena *arena, const struct traced_site *site)
{
	return site->condition ? condition_term(arena, site->condition) : NULL;
}

static bool begin_site(struct question *question, const struct bpf_plan *plan,
		       struct probe_program *program, struct traced_site *site, uint32_t number)
{
	struct hit_gate gate = { .filter = filter_of(question->arena, site),
				 .role = site->event->role,
				 .key = site->key,
				 .carried = &site->carried,
				 .born = site->born,
				 .in_interrupt = plan->tasks.selection.in_interrupt,
				 .start = site->event->role == ROLE_SPAN_START ? number
									       : site->start,
				 .texts = &site->system_call.texts,
				 .arguments = &site->system_call.arguments,
				 .entry = site->system_call.entry };

	if (hit_begin(program, &site->probe->site, &gate))
		return true;
	if (!site->condition || !traced_site_undecide(question, site))
		return false;
	gate.filter = filter_of(question->arena, site);
	return hit_begin(program, &site->probe->site, &gate);
}

/* NULL if the measure is not asked for, or the site has no number for it. */
static const struct display *measure_copy(const struct tally_keys *keys,
					  const struct traced_site *site, enum measure measure)
{
	if (!keys->measures[measure])
		return NULL;

	const struct display *copy = &site->values.items.at[measure_position(keys, measure)];

	return copy->kind == DISPLAY_NUMBER ? copy : NULL;
}

static struct hit_rest rest_of(const struct engine *engine, const struct traced_site *site)
{
	/* The kernel's own frames come before a tracepoint's. */
	enum { NEAREST = 4 * 8, OF_TRACEPOINT = 6 * 8 };
	const struct tally_keys *keys = engine->keys;
	enum attachment attachment = site->probe->site.attachment;
	struct hit_rest rest = { .number = (uint32_t)(site - engine->sites->at),
				 .stack_bytes = engine->options->stack ? MAX_STACK_BYTES : 0 };

	if (attachment == ATTACH_NOTHING)
		rest.stack_bytes = 0;
	if (!keys || role_prepares(site->event->role))
		return rest;
	if (rest.stack_bytes && !tally_keys_have(keys, KEY_CALLERS))
		rest.stack_bytes =
			site_has_registers(&site->probe->site) ? NEAREST : OF_TRACEPOINT + NEAREST;
	if (engine->options->tally.of_records)
		return rest;
	rest.by_task_name = tally_keys_have(keys, KEY_TASK_NAME);
	rest.by_thread = tally_keys_have(keys, KEY_THREAD);
	rest.by_cpu = tally_keys_have(keys, KEY_CPU);
	rest.by_store = attachment == ATTACH_WATCHPOINT && tally_keys_have(keys, KEY_SITE);
	rest.sums[SUM_OF_SUM] = measure_copy(keys, site, MEASURE_SUM);
	rest.sums[SUM_OF_AVERAGE] = measure_copy(keys, site, MEASURE_AVERAGE);
	rest.least = measure_copy(keys, site, MEASURE_MINIMUM);
	rest.most = measure_copy(keys, site, MEASURE_MAXIMUM);
	rest.histogram = measure_copy(keys, site, MEASURE_HISTOGRAM);
	return rest;
}

static bool compile_site(struct engine *engine, struct bpf_plan *plan,
			 struct probe_program *program, struct traced_site *site)
{
	struct probe_program before = *program;
	uint32_t number = (uint32_t)(site - engine->sites->at);

	if (!begin_site(engine->question, plan, program, site, number))
		return false;
	if (role_is_of_span(site->event->role) && role_prepares(site->event->role))
		return true;
	if (plan->counts && !role_prepares(site->event->role))
		hit_begin_digest(program, plan->seed, number);
	if (!traced_site_record(engine->question, site, compile_display, program))
		return false;
	if (site->dropped) {
		*program = before;
		return true;
	}
	if (engine->options->stack)
		plan->sites[number].caller =
			record_hidden(program, caller_at_entry(&program->compiler));
	if (plan->data.saves_stacks && site->event->role == ROLE_SPAN_END)
		plan->sites[number].start_stack = record_hidden(
			program,
			term_new(engine->question->arena,
				 (struct term){ .kind = TERM_CARRIED, .number = CARRIED_STACK }));
	plan->sites[number].size = (uint32_t)sizeof(struct bpf_header) + program->record.size;
	site->slots = program->record.slots.at;
	engine->needs_addresses |= program->record.needs_addresses;

	struct hit_rest rest = rest_of(engine, site);

	hit_end(program, &rest);
	return true;
}

static struct program_needs needs_of(const struct engine *engine, const site_group *group)
{
	const struct traced_site *first = group->at[0];
	struct arena *arena = engine->question->arena;
	struct program_needs needs = { .starts_watch = first->event->role == ROLE_WATCH_START,
				       .calls = { .number = first->system_call.number,
						  .is_foreign = first->system_call.is_foreign },
				       .first_site = (uint32_t)(first - engine->sites->at) };

	/* With a key, a span may end in an interrupt or in another task. */
	vec_each (site, group) {
		if (role_ends_span((*site)->event->role) && engine->options->keys.count)
			needs.takes_all = true;
		if ((*site)->event->role == ROLE_HIT_OF_ANY_TASK)
			needs.takes_all = true;
		if ((*site)->probe->site.system_call)
			vec_push(arena, &needs.calls.numbers,
				 (*site)->probe->site.system_call->number);
	}
	u64s_sort_unique(&needs.calls.numbers);

	/* A return, an end or a late site has to clear away what was saved for it. */
	if (group->count == 1 && !first->probe->site.on_return &&
	    !role_ends_span(first->event->role) && !first->probe->site.tracepoint)
		needs.sieve = filter_of(arena, first);
	return needs;
}

static bool add_address(struct engine *engine, struct bpf_plan *plan, const site_group *group)
{
	const struct probe *first = group->at[0]->probe;
	struct probe_program program;

	vec_each (site, group)
		if ((*site)->carried.count)
			plan->carried = (*site)->carried.count;
	plan->has_tracepoints |= first->site.attachment == ATTACH_TRACEPOINT ||
				 first->site.attachment == ATTACH_NOTHING;
	plan->has_breakpoints |= site_uses_debug_registers(&first->site);
	if (first->site.attachment != ATTACH_KPROBE)
		question_involve(engine->question, first->site.module);
	if (!probe_program_begin(&program, &plan->data, &first->site, &plan->tasks.selection,
				 needs_of(engine, group)))
		return false;
	vec_each (site, group)
		if (!compile_site(engine, plan, &program, *site))
			return false;
	if (!probe_program_end(&program))
		return false;
	vec_push(engine->question->arena, &plan->probes,
		 (struct bpf_probe){
			 .site = &first->site,
			 .line = { .place = first->place.text, .on_return = first->site.on_return },
			 .program = *program.compiler.out,
			 .sites = *group,
			 .entry = program.compiler.uses_entry
					  ? entry_of_site(&plan->data, &first->site)
					  : 0 });
	return true;
}

static bool add_entry(struct question *question, struct bpf_plan *plan, uint32_t function)
{
	const struct site *site = &plan->data.entries.at[function].site;
	const char *place = site_place(question, site).text;
	struct probe_program program;

	if (!place)
		return fail(question->error, ERROR_UNPROBEABLE,
			    "the entry of %s cannot be named to the kernel", site->function);
	if (!entry_program(&program, &plan->data, function, &plan->tasks.selection))
		return false;
	vec_push(question->arena, &plan->probes,
		 (struct bpf_probe){ .site = site,
				     .line.place = place,
				     .program = *program.compiler.out,
				     .entry = function });
	return true;
}

bool bpf_plan_make(struct engine *engine, struct bpf_plan *plan)
{
	struct question *question = engine->question;
	const struct trace_options *options = engine->options;
	site_group_vec groups = traced_sites_by_address(question->arena, engine->sites);

	plan->data = (struct bpf_data){ .question = question,
					.machine = bpf_machine_of(question->indexes->arch),
					.saves_stacks = (engine->keys &&
							 tally_keys_have_start(engine->keys)) ||
							(options->unpaired && options->stack) };
	plan->data.hides_callers = (options->stack || plan->data.saves_stacks) &&
				   kernel_is_older(engine->kernel, "5.16", question->arena);
	engine->needs_addresses |= plan->data.saves_stacks;

	/* The time keeps others from choosing keys that have one digest. */
	plan->seed = XXH3_64bits_withSeed("", 0, kernel_clock(engine->kernel));
	links_choose(engine, &groups);
	if (!engine->options->dry_run)
		plan->data.per_cpu_pointers = snapshot_per_cpu(question, engine->kernel);
	plan->counts = engine->keys && !engine->options->tally.of_records;
	plan->sites = arena_array(question->arena, struct bpf_site, engine->sites->count);
	if (!bpf_tasks_plan(engine, &plan->data, &plan->tasks))
		return false;
	if (engine->watched_size) {
		plan->data.watched.size = engine->watched_size;
		plan->data.watched.copies = engine->watched_copies;
		plan->data.watched.table = bpf_data_reserve(
			&plan->data, engine->watched_copies * sizeof(struct bpf_watched));
	}
	vec_each (group, &groups)
		if (!add_address(engine, plan, group))
			return false;

	/* The newest kprobe runs first, so these see a call before its return probe changes it. */
	for (uint32_t i = 0; i < plan->data.entries.count; i++)
		if (!add_entry(question, plan, i))
			return false;
	links_plan(engine, plan);
	return traced_sites_check(question, engine->sites);
}
