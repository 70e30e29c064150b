/* share INDEX [--trace]: how many parameters of vmlinux's inline instances can be fetched at their
 * entry. */
#include <stdio.h>

#include "query/events/visible.h"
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
		visible_vec in_scope = visible_variables(question, &site, SET_PARAMETERS);

		vec_each (visible, &in_scope) {
			if (!visible->why_not && visible->resolved->partial)
				visible->why_not = " has only some of its members";
			tally->all++;
			tally->fetched += !visible->why_not;
			if (visible->why_not)
				note_reason(tally, lasting,
					    visible->why_not + strcspn(visible->why_not, " "));
		}
	}
}

int main(int argc, char **argv)
{
	struct arena lasting;
	struct indexes indexes;
	struct question question;
	struct error error = { .message = "usage: share INDEX [--trace]" };
	struct tally tally = { 0 };

	arena_init(&lasting);
	DEFER(arena_free, &lasting);
	indexes_init(&indexes);
	DEFER(indexes_free, &indexes);
	question_begin(&question, &indexes,
		       &(struct question_options){ .backend = argc > 2 ? BACKEND_TRACEFS
								       : BACKEND_ADDED });
	DEFER(question_end, &question);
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
