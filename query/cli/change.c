/* -a and -d: the commands that change the kernel. */
#include <signal.h>

#include "query/cli/commands.h"
#include "query/output/json.h"
#include "query/target/checks.h"
#include "query/tracefs/change.h"
#include "schema/base/text.h"

struct announcer {
	struct session *session;
	sigset_t blocked_before;
};

/* A deletion is printed at once, since it stays true if the command goes on to fail. */
static void announce_deletion(void *context, const char *group, const char *event)
{
	const struct options *options = ((struct announcer *)context)->session->options;

	if (options->json) {
		json_object *object = json_begin("deleted");

		json_put_text(object, "group", group);
		json_put_text(object, "event", event);
		json_print(stdout, object);
	} else if (!options->quiet) {
		print_line(stderr, "%s event: %s:%s", options->dry_run ? "Would remove" : "Removed",
			   group, event);
	}
}

static void announce_failure(void *context, const struct error *error)
{
	report_error(((struct announcer *)context)->session, error);
}

/* Whether a signal is waiting that will end the process when it is let through. */
static bool is_interrupted(void *context)
{
	const sigset_t *blocked_before = &((struct announcer *)context)->blocked_before;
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

/* Signals are blocked until the change is either complete or undone. */
static bool apply(struct session *session, event_vec events)
{
	const struct options *options = session->options;
	struct change change = { .kernel = &session->kernel,
				 .max_memory = options->trace.max_memory,
				 .question = &session->question,
				 .deletions = options->deletions,
				 .events = events,
				 .force = options->force,
				 .dry_run = options->dry_run,
				 .file = KPROBE_EVENTS_CLOSED };
	DEFER(change_end, &change);
	struct announcer announcer = { .session = session };
	sigset_t all;

	if (!change_prepare(&change))
		return false;
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &announcer.blocked_before);

	bool ok = change_commit(&change,
				&(struct change_observer){ announce_deletion, announce_failure,
							   is_interrupted, &announcer });

	sigprocmask(SIG_SETMASK, &announcer.blocked_before, NULL);
	return ok;
}

bool command_delete(struct session *session)
{
	return apply(session, (event_vec){ 0 });
}

static void announce(struct session *session, const event_vec *events)
{
	struct arena *arena = session->question.arena;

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

struct news {
	struct session *session;
	event_vec *events;
};

static void tell_added(void *context)
{
	const struct news *news = context;
	struct session *session = news->session;

	session_report(session);
	if (session->options->json)
		session_print_events(session, news->events);
	else if (!session->options->quiet)
		announce(session, news->events);
	if (fflush(session->out) != 0)
		out_of_memory();
}

bool command_add(struct session *session)
{
	const struct options *options = session->options;
	event_vec events = { 0 };

	if (options->dry_run && options->subjects.at->first_syntax)
		return command_definition(session);
	if (!check_vmlinux(&session->kernel, &session->question) ||
	    !session_define_all(session, &events) || !apply(session, events))
		return false;

	/* The events are there, so the command has succeeded even if it cannot name them. */
	if (!rescue_run(tell_added, &(struct news){ session, &events }, session->question.error)) {
		fseek(session->out, 0, SEEK_SET);
		fputs("probedex: warning: there was no memory to name the events; -l lists them\n",
		      stderr);
	}
	return true;
}
