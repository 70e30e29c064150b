/* -a and -d: the commands that change the kernel. */
#include <signal.h>

#include "query/commands/commands.h"
#include "query/kernel/probe.h"
#include "query/output/json.h"
#include "query/syntax/filter.h"
#include "schema/base/text.h"

static bool is_doomed(const struct live_probe *probe, const live_probe_vec *doomed)
{
	vec_each (other, doomed)
		if (text_is(other->event, probe->event) && text_is(other->group, probe->group))
			return true;
	return false;
}

/* One probe of each event that a pattern of -d matches. */
static bool find_doomed(struct session *session, const struct tracefs *tracefs,
			live_probe_vec *doomed)
{
	struct query *query = &session->query;
	live_probe_vec live;

	if (!tracefs_list(tracefs, &live, query->error))
		return false;
	vec_each (pattern, &session->options->deletions) {
		const struct filter *filter = filter_parse(*pattern, query->arena, query->error);

		if (!filter)
			return false;
		vec_each (probe, &live)
			if (filter_matches_event(filter, probe->group, probe->event,
						 DEFAULT_GROUP) &&
			    !is_doomed(probe, doomed))
				vec_push(query->arena, doomed, *probe);
	}
	return true;
}

/* At once, since it stays true if the command goes on to fail. */
static void announce_deletion(const struct session *session, const struct live_probe *probe)
{
	if (session->options->json) {
		json_object *object = json_begin("deleted");

		json_put_text(object, "group", probe->group);
		json_put_text(object, "event", probe->event);
		json_print(stdout, object);
	} else if (!session->options->quiet) {
		print_line(stderr, "%s event: %s:%s",
			   session->options->dry_run ? "Would remove" : "Removed", probe->group,
			   probe->event);
	}
}

/* One busy event does not keep the others. */
static bool delete_all(struct session *session, const struct tracefs *tracefs,
		       const live_probe_vec *doomed)
{
	struct error *error = session->query.error;
	uint32_t kept = 0;

	vec_each (probe, doomed) {
		struct error own;

		if (session->options->dry_run ||
		    tracefs_delete(tracefs, probe->group, probe->event, &own)) {
			announce_deletion(session, probe);
			continue;
		}
		if (kept++)
			report_error(session, error);
		*error = own;
	}
	return !kept;
}

/* Signals wait until the kernel is in a state that we can stand by. */
static sigset_t hold_signals(void)
{
	sigset_t all, before;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	return before;
}

static void release_signals(sigset_t *before)
{
	sigprocmask(SIG_SETMASK, before, NULL);
}

/* Whether a signal is waiting that will end the process when it is let through. */
static bool is_interrupted(const sigset_t *blocked_before)
{
	struct sigaction action;
	sigset_t pending;

	sigpending(&pending);
	for (int number = 1; number < NSIG; number++) {
		bool harmless = number == SIGCHLD || number == SIGWINCH || number == SIGURG ||
				number == SIGCONT || number == SIGTSTP || number == SIGTTIN ||
				number == SIGTTOU;

		if (sigismember(&pending, number) == 1 && !harmless &&
		    !sigismember(blocked_before, number) && sigaction(number, NULL, &action) == 0 &&
		    action.sa_handler != SIG_IGN)
			return true;
	}
	return false;
}

bool command_delete(struct session *session)
{
	struct query *query = &session->query;
	CLEANUP(tracefs_close) struct tracefs tracefs;
	live_probe_vec doomed = { 0 };

	if (!tracefs_open(&tracefs, &session->kernel, !session->options->dry_run, query->arena,
			  query->error) ||
	    !find_doomed(session, &tracefs, &doomed))
		return false;
	if (!doomed.count)
		return fail(query->error, ERROR_NOT_FOUND,
			    "no event matches %s; -l lists them, and GROUP:EVENT reaches other "
			    "groups than " DEFAULT_GROUP,
			    strings_join(query->arena, &session->options->deletions, " or ", 4));

	__attribute__((unused)) CLEANUP(release_signals) sigset_t before = hold_signals();

	return delete_all(session, &tracefs, &doomed);
}

static void take_back(struct session *session, const struct tracefs *tracefs,
		      const event_vec *events, uint32_t count)
{
	struct error own;

	while (count--) {
		if (tracefs_delete(tracefs, events->at[count].group, events->at[count].name, &own))
			continue;
		error_set(&own, own.code, "cannot take back what was added: %s", own.message);
		report_error(session, &own);
	}
	session->query.notes.count = 0;
}

static bool check_events(struct query *query, const struct tracefs *tracefs,
			 const event_vec *events)
{
	const char *readme = tracefs_read(tracefs, "README");

	vec_each (event, events)
		vec_each (probe, &event->probes)
			if (!probe_check(readme, event_line(query->arena, event, probe),
					 probe != event->probes.at, query->error))
				return false;
	return true;
}

static bool write_events(struct session *session, const struct tracefs *tracefs,
			 const event_vec *events, const sigset_t *blocked_before)
{
	uint32_t begun = 0;

	vec_each (event, events) {
		vec_each (probe, &event->probes) {
			bool written = probe_write(&session->query, tracefs, probe,
						   event_line(session->query.arena, event, probe));

			begun += written && probe == event->probes.at;
			if (written && is_interrupted(blocked_before))
				written = fail(session->query.error, ERROR_KERNEL,
					       "interrupted; nothing was added");
			if (!written) {
				take_back(session, tracefs, events, begun);
				return false;
			}
		}
	}
	return true;
}

static void announce(struct session *session, const event_vec *events)
{
	struct arena *arena = session->query.arena;

	print_line(stderr, "%s new event%s:", session->options->dry_run ? "Would add" : "Added",
		   plural(events->count));
	vec_each (event, events) {
		const struct module *module = event->probes.at->site.module;
		bool in_module = module && !is_vmlinux(module);

		print_line(stderr, "  %-20s (on %s%s%s%s%s)",
			   arena_printf(arena, "%s:%s", event->group, event->name), event->point,
			   in_module ? " in " : "", in_module ? module->object.name : "",
			   *event->arguments ? " with " : "", event->arguments);
	}
}

bool command_add(struct session *session)
{
	const struct options *options = session->options;
	struct query *query = &session->query;
	live_probe_vec doomed = { 0 };
	event_vec events = { 0 };

	if (options->dry_run && options->subjects.at->first_syntax)
		return command_definition(session);
	if (!session_matches_kernel(session) || !session_resolve_all(session, &events) ||
	    !session_matches_modules(session))
		return false;

	CLEANUP(tracefs_close) struct tracefs tracefs = { .fd = -1 };
	const char *silent = events_why_silent(session, &events);

	if (silent)
		query_warn(query, "%s", silent);
	if (!query_intact(query) ||
	    !tracefs_open(&tracefs, &session->kernel, !options->dry_run, query->arena,
			  query->error) ||
	    !check_events(query, &tracefs, &events) || !find_doomed(session, &tracefs, &doomed))
		return false;

	__attribute__((unused)) CLEANUP(release_signals) sigset_t before = hold_signals();

	if (!delete_all(session, &tracefs, &doomed) ||
	    !events_claim_names(session, options->dry_run && doomed.count ? NULL : &tracefs,
				&events) ||
	    (!options->dry_run && !write_events(session, &tracefs, &events, &before)))
		return false;
	session_report(session);
	if (options->json)
		events_print(session, session->out, &events);
	else if (!options->quiet)
		announce(session, &events);
	return true;
}
