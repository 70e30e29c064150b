/* share INDEX [--trace]: how many parameters of vmlinux's inline instances can be fetched at their
 * entry. */
#include <stdio.h>

#include "query/events/offers.h"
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

static void count_body(struct question *question, const struct module *vmlinux, uint32_t number,
		       struct tally *tally, struct arena *lasting)
{
	const struct body *body = store_body(vmlinux, number, question->arena);

	vec_each (scope, &body->scopes) {
		if (scope->kind != SCOPE_INLINE && scope->kind != SCOPE_RESUMED)
			continue;

		struct site site = site_at_entry(vmlinux, body, (uint32_t)(scope - body->scopes.at),
						 scope->entries.at[0]);
		offer_vec offers = site_offers(question, &site, SET_PARAMETERS);

		vec_each (offer, &offers) {
			if (!offer->why_not && offer->resolved->partial)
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
	CLEANUP(arena_free) struct arena lasting;
	CLEANUP(indexes_free) struct indexes indexes;
	CLEANUP(question_end) struct question question;
	struct error error = { .message = "usage: share INDEX [--trace]" };
	struct tally tally = { 0 };

	arena_init(&lasting);
	indexes_init(&indexes);
	question_begin(&question, &indexes,
		       &(struct question_options){ .backend = argc > 2 ? BACKEND_TRACEFS
								       : BACKEND_ADDED });
	if (argc < 2 || !indexes_add(&indexes, store_open(argv[1], &error), &error)) {
		print_line(stderr, "%s", error.message);
		return 1;
	}

	const struct module *vmlinux = indexes_vmlinux(&indexes);

	for (uint32_t number = 0; vmlinux && number < vmlinux->object.bodies; number++) {
		count_body(&question, vmlinux, number, &tally, &lasting);
		question_clear(&question);
	}
	printf("%5.1f%% of %llu can be fetched\n",
	       100.0 * (double)tally.fetched / (double)tally.all, (unsigned long long)tally.all);
	vec_each (reason, &tally.reasons)
		if (reason->count * 1000 >= tally.all)
			printf("%5.1f%%%s\n", 100.0 * (double)reason->count / (double)tally.all,
			       reason->text);
	return !question_intact(&question);
}
