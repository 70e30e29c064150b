#include "query/tracefs/change.h"

#include "query/syntax/name_filter.h"
#include "query/target/checks.h"
#include "query/target/memory.h"
#include "query/tracefs/claim.h"
#include "query/tracefs/probe.h"
#include "schema/base/text.h"

static bool has_event_of(const live_probe_vec *probes, const struct live_probe *probe)
{
	vec_each (other, probes)
		if (text_is(other->event, probe->event) && text_is(other->group, probe->group))
			return true;
	return false;
}

static bool find_doomed(struct change *change)
{
	struct question *question = change->question;
	live_probe_vec live;

	if (!kprobe_events_list(&change->file, &live, question->error))
		return false;
	vec_each (pattern, &change->deletions) {
		const struct name_filter *filter =
			name_filter_parse(*pattern, question->arena, question->error);

		if (!filter)
			return false;
		vec_each (probe, &live)
			if (name_filter_matches_event(filter, probe->group, probe->event,
						      DEFAULT_GROUP) &&
			    !has_event_of(&change->doomed, probe))
				vec_push(question->arena, &change->doomed, *probe);
	}
	return change->doomed.count || change->events.count ||
	       fail(question->error, ERROR_NOT_FOUND,
		    "no event matches %s; -l lists them, and GROUP:EVENT reaches other groups than " DEFAULT_GROUP,
		    strings_join(question->arena, &change->deletions, " or ", 4));
}

static bool check_unused(const struct change *change)
{
	vec_each (probe, &change->doomed)
		if (change->deletes_all_or_none &&
		    kprobe_events_is_enabled(&change->file, probe->group, probe->event))
			return fail(change->question->error, ERROR_KERNEL,
				    "%s:%s is in use, so nothing was removed; disable it first",
				    probe->group, probe->event);
	return true;
}

static bool check_memory(const struct change *change)
{
	uint64_t returns = 0;

	vec_each (event, &change->events)
		if (event->on_return)
			returns += event->probes.count;
	if (!returns)
		return true;

	struct budget budget = machine_budget(change->kernel, change->question, change->max_memory);

	return budget_allows_added_returns(&budget, returns, change->question);
}

bool change_prepare(struct change *change)
{
	struct question *question = change->question;

	if (!check_modules(change->kernel, question) ||
	    !check_livepatches(change->kernel, question, &change->events) || !check_memory(change))
		return false;

	const char *silent = change->events.count
				     ? events_why_silent(change->kernel, question, &change->events)
				     : NULL;

	if (silent)
		question_warn(question, "%s", silent);
	return question_intact(question) &&
	       kprobe_events_open(&change->file, change->kernel, !change->dry_run, question->arena,
				  question->error) &&
	       (!change->events.count || kprobes_are_supported(&change->file, question->error)) &&
	       find_doomed(change) && check_unused(change);
}

static bool delete_doomed(struct change *change, const struct change_observer *observer)
{
	struct error *error = change->question->error;
	uint32_t kept = 0;

	vec_each (probe, &change->doomed) {
		struct error own;

		if (change->dry_run ||
		    kprobe_events_delete(&change->file, probe->group, probe->event, &own)) {
			if (observer->deleted)
				observer->deleted(observer->context, probe->group, probe->event);
			continue;
		}
		if (kept++)
			observer->failed(observer->context, error);
		*error = own;
	}
	return !kept;
}

struct addition {
	struct change *change;
	const struct change_observer *observer;
	uint32_t begun;	    /* the events that a write has been tried for */
	struct arena spare; /* so that there is memory to take it back with */
};

/* Work may be abandoned just before an event's first write, or just after it. */
static bool may_be_added(const struct kprobe_events *file, const struct event *event)
{
	struct live_probe own = { .group = event->group, .event = event->name };
	struct error ignored;
	live_probe_vec live;

	return !kprobe_events_list(file, &live, &ignored) || has_event_of(&live, &own);
}

static void take_back(struct addition *addition)
{
	struct kprobe_events file = addition->change->file;
	struct error own;

	file.arena = &addition->spare;
	addition->change->question->diagnostics.notes.count = 0;
	while (addition->begun) {
		const struct event *event = &addition->change->events.at[--addition->begun];
		void *mark = arena_mark(file.arena);

		if (may_be_added(&file, event) &&
		    !kprobe_events_delete(&file, event->group, event->name, &own)) {
			error_set(&own, own.code, "cannot take back what was added: %s",
				  own.message);
			addition->observer->failed(addition->observer->context, &own);
		}
		arena_rewind(file.arena, mark);
	}
}

static void addition_end(struct addition *addition)
{
	if (addition->begun)
		take_back(addition);
	arena_free(&addition->spare);
}

static bool add_event(struct addition *addition, const struct event *event)
{
	struct change *change = addition->change;
	const struct change_observer *observer = addition->observer;
	struct question *question = change->question;

	addition->begun++;
	vec_each (probe, &event->probes) {
		struct kprobe_line line = event_line(question->arena, event, probe);

		if (!probe_write(question, &change->file, &probe->site, &line)) {
			/* An event of that name may be another tool's, and must stay. */
			if (probe == event->probes.at)
				addition->begun--;
			return false;
		}
		if (observer->is_interrupted && observer->is_interrupted(observer->context))
			return fail(question->error, ERROR_KERNEL,
				    "interrupted; nothing was added");
	}
	return true;
}

static bool add_events(struct change *change, const struct change_observer *observer)
{
	struct addition addition = { .change = change, .observer = observer };
	DEFER(addition_end, &addition);

	arena_init_large(&addition.spare);
	vec_each (event, &change->events)
		if (!add_event(&addition, event))
			return false;

	/* All events are there, so nothing is to be taken back. */
	addition.begun = 0;
	return true;
}

bool change_commit(struct change *change, const struct change_observer *observer)
{
	/* In a dry run, the names of the doomed are still taken. */
	bool names_known = change->events.count && !(change->dry_run && change->doomed.count);

	return delete_doomed(change, observer) &&
	       events_claim_names(change->question, names_known ? &change->file : NULL,
				  change->force, &change->events) &&
	       (change->dry_run || add_events(change, observer));
}

void change_end(struct change *change)
{
	kprobe_events_close(&change->file);
}
