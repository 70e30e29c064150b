#include "query/engine/bpf/plan.h"

#include <xxhash.h>

#include "query/engine/bpf/snapshot.h"
#include "query/kprobe/anchors.h"

static bool compile_display(void *context, const struct display *display, struct display *copy)
{
	struct probe_program *program = context;

	return display_compile(&program->compiler, display, &program->record, copy);
}

/* Before Linux 5.15, a return probe's registers do not say where the function returns to. */
static uint32_t record_caller(const struct engine *engine, struct probe_program *program)
{
	struct arena *arena = engine->question->arena;
	const char *link = program->compiler.data->machine->link;
	struct term then = link ? (struct term){ .kind = TERM_REGISTER, .name = link }
				: (struct term){ .kind = TERM_STACK_WORD };
	struct display caller = { .kind = DISPLAY_NUMBER,
				  .bits = 64,
				  .variable = "the return address" },
		       copy;

	if (!engine->options->stack || !program->compiler.site->on_return ||
	    program->compiler.site->attachment == ATTACH_BREAKPOINT ||
	    !kernel_is_older(engine->kernel, "5.15", arena))
		return 0;
	vec_push(arena, &caller.parts,
		 (struct part){ term_new(arena, (struct term){ .kind = TERM_ENTRY,
							       .left = term_new(arena, then) }),
				0, 64 });
	return compile_display(program, &caller, &copy)
		       ? program->record.slots.at[copy.parts.at->term->number].offset
		       : 0;
}

static const struct term *filter_of(struct arena *arena, const struct traced_site *site)
{
	return site->condition ? condition_term(arena, site->condition) : NULL;
}

static bool begin_site(struct question *question, const struct bpf_plan *plan,
		       struct probe_program *program, struct traced_site *site)
{
	struct hit_gate gate = { .filter = filter_of(question->arena, site),
				 .role = site->event->role,
				 .key = site->key,
				 .carried = &site->carried,
				 .born = site->born,
				 .in_interrupt = plan->tasks.selection.in_interrupt };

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

	if (!keys || role_prepares(site->event->role))
		return rest;
	if (rest.stack_bytes && !tally_keys_have(keys, KEY_CALLERS))
		rest.stack_bytes =
			attachment == ATTACH_TRACEPOINT ? OF_TRACEPOINT + NEAREST : NEAREST;
	if (engine->options->tally.of_records)
		return rest;
	rest.by_task_name = tally_keys_have(keys, KEY_TASK_NAME);
	rest.by_thread = tally_keys_have(keys, KEY_THREAD);
	rest.by_cpu = tally_keys_have(keys, KEY_CPU);
	rest.by_store = attachment == ATTACH_WATCHPOINT && tally_keys_have(keys, KEY_SITE);
	rest.sum = measure_copy(keys, site, MEASURE_SUM);
	rest.histogram = measure_copy(keys, site, MEASURE_HISTOGRAM);
	return rest;
}

static bool compile_site(struct engine *engine, struct bpf_plan *plan,
			 struct probe_program *program, struct traced_site *site)
{
	struct probe_program before = *program;
	uint32_t number = (uint32_t)(site - engine->sites->at);

	if (!begin_site(engine->question, plan, program, site))
		return false;
	if (site->event->role == ROLE_SPAN_START)
		return true;

	/* The time keeps others from choosing keys that have one digest. */
	if (plan->counts && !role_prepares(site->event->role))
		hit_begin_digest(program, XXH3_64bits_withSeed(&number, sizeof(number),
							       kernel_clock(engine->kernel)));
	if (!traced_site_record(engine->question, site, compile_display, program))
		return false;
	if (site->dropped) {
		*program = before;
		return true;
	}
	plan->sites[number].caller = record_caller(engine, program);
	plan->sites[number].size = (uint32_t)sizeof(struct bpf_header) + program->record.size;
	site->slots = program->record.slots.at;
	engine->needs_addresses |= program->record.needs_addresses;

	struct hit_rest rest = rest_of(engine, site);

	hit_end(program, &rest);
	return true;
}

static bool add_address(struct engine *engine, struct bpf_plan *plan, const site_group *group)
{
	const struct probe *first = group->at[0]->probe;
	struct probe_program program;
	struct program_needs needs = { 0 };

	/* With a key, a span may end in an interrupt or in another task. */
	vec_each (site, group) {
		if ((*site)->event->role == ROLE_SPAN_END && engine->options->keys.count)
			needs.takes_all = true;
		if ((*site)->event->role == ROLE_HIT_OF_ANY_TASK)
			needs.takes_all = true;
		if ((*site)->carried.count)
			plan->carried = (*site)->carried.count;
	}

	/* A return or the end of a span has to clear away what was saved for it. */
	if (group->count == 1 && !first->site.on_return &&
	    group->at[0]->event->role != ROLE_SPAN_END)
		needs.sieve = filter_of(engine->question->arena, group->at[0]);
	needs.starts_watch = group->at[0]->event->role == ROLE_WATCH_START;
	plan->has_tracepoints |= first->site.attachment == ATTACH_TRACEPOINT;
	plan->has_breakpoints |= site_uses_debug_registers(&first->site);
	if (first->site.attachment != ATTACH_KPROBE)
		question_involve(engine->question, first->site.module);
	if (!probe_program_begin(&program, &plan->data, &first->site, &plan->tasks.selection,
				 needs))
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
			 .sites = *group });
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
		 (struct bpf_probe){
			 .site = site, .line.place = place, .program = *program.compiler.out });
	return true;
}

bool bpf_plan_make(struct engine *engine, struct bpf_plan *plan)
{
	struct question *question = engine->question;
	site_group_vec groups = traced_sites_by_address(question->arena, engine->sites);

	plan->data = (struct bpf_data){ .question = question,
					.machine = bpf_machine_of(question->indexes->arch) };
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
	return traced_sites_check(question, engine->sites);
}
