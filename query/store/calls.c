/* Pages of calls. A search for callers reads them all, so the store keeps only the others decoded.
 */
#include "query/store/internal.h"

DECODER(call_page)

static bool find_page(const struct module *module, uint64_t address, struct found *found)
{
	return store_find_floor(module->store,
				key_make(STREAM_CALLS, ref_make(module->number, address)), found);
}

bool store_has_calls(const struct module *module)
{
	return find_page(module, 0, &(struct found){ 0 });
}

static bool has_any(const u64_vec *callees, const u64_vec *wanted)
{
	vec_each (callee, wanted)
		if (u64s_have(callees, *callee))
			return true;
	return false;
}

/* Leaves the page empty if it is damaged or not wanted. */
static void decode_page(struct call_walk *walk, const struct found *found, struct arena *arena)
{
	struct record record = found_record(found);
	struct codec codec = { .in = &record, .arena = arena };
	struct call_page page = { 0 };

	code_callees(&codec, &page.callees);
	if (record_ok(&record) && has_any(&page.callees, walk->callees)) {
		record = found_record(found);
		code_call_page(&codec, &page);
	}
	if (record_ok(&record))
		walk->page = page;
	else
		store_damaged_record(walk->module->store, found->key);
}

bool store_previous_calls(struct call_walk *walk, struct arena *arena)
{
	struct found found;

	walk->page = (struct call_page){ 0 };
	if (walk->end <= walk->start || walk->end > MAX_ADDRESS + 1 ||
	    !find_page(walk->module, walk->end - 1, &found))
		return false;
	walk->end = ref_number(found.key);
	if (walk->callees)
		decode_page(walk, &found, arena);
	else
		walk->page = *(const struct call_page *)store_get(walk->module->store, found.key,
								  decode_call_page, &walk->page,
								  sizeof(walk->page));
	return true;
}
