/*
 * Attaching a program to an event, and detaching it, each wait for all CPUs. So the probes of a
 * large trace share events, whose one program passes a hit on by the probe's offset in its page.
 * That offset is the same wherever the kernel or a module is loaded. Probes at one offset go to
 * different events:
 *
 *      0x1a40 -> event 0, key 0xa40    0x7a40 -> event 1, key 4096 + 0xa40
 *
 * A return probe's instruction pointer does not tell which one it is, so it has its own event.
 */
#include "query/engine/bpf/sharing.h"

#include "query/sites/symbols.h"
#include "query/target/load_map.h"

/* Up to this many probes have an event each, which saves each hit a jump. */
enum { MOST_UNSHARED = 32 };

/* A module's section may start anywhere in a page, which is known once it has been loaded. */
static bool find_page_offset(const struct engine *engine, const struct site *site, uint64_t *offset)
{
	*offset = site->module->object.base + site->at.address;
	return is_vmlinux(site->module) ||
	       (!engine->options->dry_run &&
		load_map_address(&(struct load_map){ .kernel = engine->kernel }, site->module,
				 site->at.address, engine->question->arena, offset));
}

void bpf_plan_share(const struct engine *engine, struct bpf_plan *plan)
{
	struct arena *arena = engine->question->arena;
	const struct bpf_machine *machine = plan->data.machine;
	uint32_t *taken = arena_array(arena, uint32_t, PAGE_OFFSETS);
	uint64_t address;

	if (plan->probes.count <= MOST_UNSHARED)
		return;
	vec_each (probe, &plan->probes) {
		const struct site *site = probe->site;

		if (site->on_return || site->attachment != ATTACH_KPROBE ||
		    !find_page_offset(engine, site, &address))
			continue;

		bool may_move = !address_symbol(site->module, site->at.address, NULL).offset;
		uint32_t here = (address + machine->trap) % PAGE_OFFSETS;
		uint32_t moved = may_move ? (here + machine->landing) % PAGE_OFFSETS : here;
		uint32_t event = taken[here] > taken[moved] ? taken[here] : taken[moved];

		taken[here] = taken[moved] = event + 1;
		vec_push(arena, &probe->keys, event * PAGE_OFFSETS + here);
		if (moved != here)
			vec_push(arena, &probe->keys, event * PAGE_OFFSETS + moved);
		if (event == plan->dispatchers.count) {
			struct compiler compiler = compiler_new(&plan->data, site);

			dispatch_program(&compiler, event * PAGE_OFFSETS);
			vec_push(arena, &plan->dispatchers, *compiler.out);
		}
	}
}
