#include "query/engine/bpf/records.h"

#include "query/decode/decode.h"

/* False if the record has no such number, or its status says that it is not known. */
static bool hidden_number(struct bytes record, uint32_t offset, uint64_t *number)
{
	if (!offset || bytes_number(record, offset + sizeof(uint64_t), 1, false) != STATUS_KNOWN)
		return false;
	*number = bytes_number(record, offset, sizeof(uint64_t), false);
	return true;
}

static void take_stack(const struct bpf_site *site, struct arena *scratch, struct raw_hit *hit)
{
	const struct bpf_header *header = (const void *)hit->record.at;
	uint32_t start = header->stack & 0xffff, end = start + (header->stack >> 16);

	hit->has_stack = header->stack;
	for (uint32_t at = start; at < end; at += sizeof(uint64_t))
		vec_push(scratch, &hit->stack,
			 bytes_number(hit->record, at, sizeof(uint64_t), false));
	if (!hit->site->event->on_return)
		return;

	/* A breakpoint comes before the return, so the function itself is still on the stack. */
	if (hit->site->probe->site.attachment == ATTACH_BREAKPOINT) {
		hit->caller = hit->stack.count > 1 ? hit->stack.at[1] : 0;
		return;
	}

	if (!hidden_number(hit->record, site->caller, &hit->caller))
		hit->caller = header->address;
}

static const struct raw_hit *start_with_stack(struct engine *engine,
					      const struct bpf_objects *objects, uint64_t key,
					      struct arena *scratch)
{
	struct bpf_stack *stack = arena_new(scratch, struct bpf_stack);
	uint32_t depth = 0;

	bpf_objects_look_up(objects, MAP_STACKS, &key, stack);
	while (depth < COUNT_OF(stack->frames) && stack->frames[depth])
		depth++;
	if (!depth || stack->site >= engine->sites->count)
		return NULL;

	struct raw_hit start = { .site = &engine->sites->at[stack->site],
				 .address = stack->address,
				 .caller = stack->address,
				 .has_stack = true,
				 .stack = { stack->frames, depth, 0 } };

	if (start.site->probe->site.attachment == ATTACH_BREAKPOINT)
		start.caller = stack->frames[1];
	return arena_copy(scratch, &start, sizeof(start));
}

bool bpf_record_hit(struct engine *engine, const struct bpf_plan *plan,
		    const struct bpf_objects *objects, struct bytes record, struct arena *scratch,
		    struct raw_hit *hit)
{
	const struct bpf_header *header = (const void *)record.at;
	uint64_t key;

	if (!header || header->site >= engine->sites->count ||
	    record.size < plan->sites[header->site].size)
		return false;

	struct traced_site *site = &engine->sites->at[header->site];
	const struct bpf_site *planned = &plan->sites[header->site];
	const struct bpf_digest *digest = (const void *)(header + 1);
	bool has_own_address = !site->event->on_return && header->address;

	*hit = (struct raw_hit){ .site = site,
				 .record = record,
				 .time = header->time,
				 .address = has_own_address ? header->address
							    : planned->module_address,
				 .cpu = header->cpu,
				 .pid = header->pid,
				 .task = { (const uint8_t *)header->task,
					   strnlen(header->task, sizeof(header->task)) } };
	take_stack(planned, scratch, hit);
	if (hidden_number(record, planned->start_stack, &key))
		hit->start = start_with_stack(engine, objects, key, scratch);
	if (plan->counts && !role_prepares(site->event->role) && digest->in_table)
		hit->digest = arena_copy(scratch, digest->words, sizeof(struct digest));
	return true;
}
