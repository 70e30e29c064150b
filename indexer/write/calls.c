#include "indexer/write/calls.h"

#include "schema/call.h"

enum { CALLS_PER_PAGE = 4096 };

void calls_keep(call_run_vec *runs, uint32_t object, const struct batch *batch, struct names *names)
{
	struct call_run run = { object, batch->calls };

	if (!batch->has_calls)
		return;
	vec_detach(names->arena, &run.calls);
	vec_each (call, &run.calls)
		if (call->kind == CALL_IMPORT)
			call->import = names_intern(names, call->import)->text;
	vec_push(names->arena, runs, run);
}

struct pager {
	struct stream_writer *writer;
	uint64_t ref; /* of the page being filled */
	struct call_page page;
	u64_vec callees; /* one for each of its direct calls */
};

static void end_page(struct pager *pager)
{
	struct call_page *page = &pager->page;
	const uint64_t *callee = pager->callees.at;

	u64s_sort_unique(&page->callees);
	vec_each (call, &page->calls)
		if (call->callee)
			call->callee += u64s_rank(&page->callees, *callee++);
	code_call_page(&pager->writer->codec, page);
	stream_end_record(pager->writer, pager->ref);
	page->calls.count = page->callees.count = pager->callees.count = 0;
}

static void add_call(struct pager *pager, const struct call_record *call)
{
	struct arena *arena = pager->writer->arena;

	if (pager->page.calls.count == CALLS_PER_PAGE) {
		end_page(pager);
		pager->ref = ref_make(ref_object(pager->ref), call->address);
	}
	vec_push(arena, &pager->page.calls,
		 (struct stored_call){ call->address, call->kind != CALL_INDIRECT, call->tail });
	if (call->kind == CALL_INDIRECT)
		return;

	uint64_t callee = call->kind == CALL_IMPORT
				  ? CALLEE_IMPORTED + name_entry_of(call->import)->position
				  : call->target;

	vec_push(arena, &pager->callees, callee);
	vec_push(arena, &pager->page.callees, callee);
}

void calls_write(const call_run_vec *runs, struct stream_writer *writer)
{
	struct pager pager = { .writer = writer };

	vec_each (run, runs) {
		if (run == runs->at || run[-1].object != run->object)
			pager.ref = ref_make(run->object, 0);
		vec_each (call, &run->calls)
			add_call(&pager, call);
		if (run == vec_last(runs) || run[1].object != run->object)
			end_page(&pager);
	}
}
