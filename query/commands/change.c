/* -a and -d: the commands that change the kernel. */
#include <errno.h>
#include <signal.h>

#include "query/commands/commands.h"
#include "query/resolve/address.h"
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
			if (!session->options->quiet)
				print_line(stderr, "%s event: %s:%s",
					   session->options->dry_run ? "Would remove" : "Removed",
					   probe->group, probe->event);
			continue;
		}
		if (kept++)
			report_error(error, "");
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

static bool check_module(struct session *session, const struct module *module)
{
	struct query *query = &session->query;
	enum module_state state =
		kernel_compare(&session->kernel, module, query->arena, query->error);

	if (state == MODULE_ABSENT)
		query_warn(query,
			   "%s; the probe takes effect when it is loaded, and is right only for "
			   "the build that was indexed",
			   query->error->message);
	return state != MODULE_DIFFERS;
}

static bool write_probe(struct session *session, const struct tracefs *tracefs,
			const struct event *event, const struct probe *probe)
{
	struct query *query = &session->query;
	const struct site *site = &probe->site;
	const char *line = event_line(query->arena, event, probe, probe->place);
	int cause = tracefs_write(tracefs, line, query->error);

	/* A module that was not indexed may have a function of the same name. */
	if ((cause == EADDRNOTAVAIL || cause == EINVAL) && site->module &&
	    !starts_with(probe->place, "_stext+")) {
		const char *respelled = address_from_stext(query, site->module, site->at.address);
		struct error ignored;

		line = respelled && query_intact(query)
			       ? event_line(query->arena, event, probe, respelled)
			       : NULL;
		if (line && !tracefs_write(tracefs, line, &ignored))
			cause = 0;
	}
	if (cause && site->module && (cause == EILSEQ || site->at.view == MAX_VIEW))
		error_set(query->error, ERROR_KERNEL, "%s%s", query->error->message,
			  site_nearby_offsets(query, site));
	if (!cause)
		query_note(query, "wrote %s", line);
	return !cause;
}

static void take_back(struct session *session, const struct tracefs *tracefs,
		      const event_vec *events, uint32_t count)
{
	struct error own;

	while (count--)
		if (!tracefs_delete(tracefs, events->at[count].group, events->at[count].name, &own))
			report_error(&own, "cannot take back what was added: ");
	session->query.notes.count = 0;
}

static bool write_events(struct session *session, const struct tracefs *tracefs,
			 const event_vec *events, const sigset_t *blocked_before)
{
	uint32_t begun = 0;

	vec_each (event, events) {
		vec_each (probe, &event->probes) {
			bool written = write_probe(session, tracefs, event, probe);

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
	if (!session_matches_kernel(session))
		return false;
	vec_each (subject, &options->subjects)
		if (!session_resolve(session, subject, &events))
			return false;
	vec_each (module, &query->involved)
		if (!check_module(session, *module))
			return false;

	CLEANUP(tracefs_close) struct tracefs tracefs = { .fd = -1 };

	if (!query_intact(query) ||
	    !tracefs_open(&tracefs, &session->kernel, !options->dry_run, query->arena,
			  query->error) ||
	    !find_doomed(session, &tracefs, &doomed))
		return false;

	__attribute__((unused)) CLEANUP(release_signals) sigset_t before = hold_signals();

	if (!delete_all(session, &tracefs, &doomed) ||
	    !events_claim_names(session, options->dry_run && doomed.count ? NULL : &tracefs,
				&events) ||
	    (!options->dry_run && !write_events(session, &tracefs, &events, &before)))
		return false;
	session_report(session, "");
	if (!options->quiet)
		announce(session, &events);
	return true;
}
