/* share INDEX [--trace]: how many parameters of vmlinux's inline instances can be fetched at their
 * entry. */
#include <stdio.h>

#include "query/resolve/availability.h"
#include "schema/base/text.h"

struct tally {
	uint64_t all, fetched;
	VEC(struct reason {
		const char *text;
		uint64_t count;
	}) reasons;
};

static void note_reason(struct tally *tally, struct arena *arena, const char *text)
{
	vec_each (reason, &tally->reasons) {
		if (text_is(reason->text, text)) {
			reason->count++;
			return;
		}
	}
	vec_push(arena, &tally->reasons, (struct reason){ arena_strdup(arena, text), 1 });
}

static void count_body(struct query *query, const struct module *vmlinux, uint32_t number,
		       struct tally *tally, struct arena *lasting)
{
	const struct body *body = store_body(vmlinux, number, query->arena);

	vec_each (scope, &body->scopes) {
		if (scope->kind != SCOPE_INLINE && scope->kind != SCOPE_RESUMED)
			continue;

		struct site site = site_at_entry(vmlinux, body, (uint32_t)(scope - body->scopes.at),
						 scope->entries.at[0]);
		offer_vec offers = site_offers(query, &site, SET_PARAMETERS);

		vec_each (offer, &offers) {
			if (!offer->why_not && offer->fetch.partial)
				offer->why_not = " has only some of its members";
			tally->all++;
			tally->fetched += !offer->why_not;
			if (offer->why_not)
				note_reason(tally, lasting,
					    offer->why_not + strcspn(offer->why_not, " "));
		}
	}
}

int main(int argc, char **argv)
{
	CLEANUP(arena_free) struct arena arena, lasting;
	struct error error = { .message = "usage: share INDEX [--trace]" };
	struct store *store = argc >= 2 ? store_open(argv[1], &error) : NULL;
	struct tally tally = { 0 };

	arena_init(&arena);
	arena_init(&lasting);
	if (!store) {
		print_line(stderr, "%s", error.message);
		return 1;
	}

	struct query query = { .arena = &arena,
			       .stores = { &store, 1, 1 },
			       .arch = store_arch(store),
			       .capabilities = store_build(store)->capabilities,
			       .options = &(struct query_options){ .traced = argc > 2 },
			       .error = &error };
	const struct module *vmlinux = query_vmlinux(&query);

	for (uint32_t number = 0; vmlinux && number < vmlinux->object.bodies; number++) {
		void *mark = arena_mark(&arena);

		count_body(&query, vmlinux, number, &tally, &lasting);
		arena_rewind(&arena, mark);
	}
	printf("%5.1f%% of %llu can be fetched\n",
	       100.0 * (double)tally.fetched / (double)tally.all, (unsigned long long)tally.all);
	vec_each (reason, &tally.reasons)
		if (reason->count * 1000 >= tally.all)
			printf("%5.1f%%%s\n", 100.0 * (double)reason->count / (double)tally.all,
			       reason->text);

	bool ok = store_ok(store, &error);

	store_close(store);
	return !ok;
}
