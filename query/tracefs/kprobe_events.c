#include "query/tracefs/kprobe_events.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <unistd.h>

#include "schema/base/text.h"

const char *kprobe_events_path(const struct kprobe_events *file, const char *name)
{
	return arena_printf(file->arena, "%s%s/%s", file->kernel->root, file->directory, name);
}

char *kprobe_events_read(const struct kprobe_events *file, const char *name)
{
	return kernel_read(file->kernel, arena_printf(file->arena, "%s/%s", file->directory, name),
			   file->arena);
}

static bool is_locked_down(const struct kprobe_events *file)
{
	const char *mode = kernel_read(file->kernel, "/sys/kernel/security/lockdown", file->arena);

	return mode && strstr(mode, "[confidentiality]");
}

static bool refused(const struct kprobe_events *file, int cause, struct error *error)
{
	if (is_locked_down(file) || (cause == EPERM && geteuid() == 0))
		return fail(error, ERROR_KERNEL, LOCKED_DOWN);
	if (cause == EACCES || cause == EPERM)
		return fail(error, ERROR_KERNEL,
			    "no permission to use %s; run as root, or use -D to see the lines",
			    file->directory);
	return fail(error, ERROR_KERNEL, "cannot open %s/kprobe_events: %s", file->directory,
		    strerror(cause));
}

static bool find_directory(struct kprobe_events *file, struct error *error)
{
	static const char *const directories[] = { "/sys/kernel/tracing",
						   "/sys/kernel/debug/tracing" };
	const char *forbidden = NULL;

	for (size_t i = 0; i < COUNT_OF(directories); i++) {
		file->directory = directories[i];
		if (access(kprobe_events_path(file, "kprobe_events"), F_OK) == 0)
			return true;
		if (errno == EACCES && !forbidden)
			forbidden = directories[i];
		else if (access(kprobe_events_path(file, "tracing_on"), F_OK) == 0)
			return is_locked_down(file)
				       ? refused(file, EPERM, error)
				       : fail(error, ERROR_KERNEL,
					      "this kernel has no kprobe events; it needs CONFIG_KPROBE_EVENTS=y");
	}
	file->directory = forbidden;
	if (forbidden)
		return refused(file, EACCES, error);
	return fail(error, ERROR_KERNEL,
		    "tracefs is not mounted; as root, run: mount -t tracefs nodev %s",
		    directories[0]);
}

bool kprobe_events_open(struct kprobe_events *file, const struct kernel *kernel, bool writing,
			struct arena *arena, struct error *error)
{
	*file = (struct kprobe_events){ .kernel = kernel, .arena = arena, .fd = -1 };
	if (!find_directory(file, error))
		return false;
	if (!writing)
		return true;

	/* O_TRUNC would delete everybody's events. */
	file->fd = open(kprobe_events_path(file, "kprobe_events"), O_WRONLY | O_APPEND | O_CLOEXEC);
	if (file->fd < 0)
		check_errno_for_shortage();
	return (file->fd >= 0 && flock(file->fd, LOCK_EX) == 0) || refused(file, errno, error);
}

void kprobe_events_close(struct kprobe_events *file)
{
	if (file->fd >= 0)
		close(file->fd);
	file->fd = -1;
}

/* p:GROUP/EVENT PLACE NAME=FETCH..., or r[MAXACTIVE]:... */
bool kprobe_events_list(const struct kprobe_events *file, live_probe_vec *probes,
			struct error *error)
{
	char *text = kprobe_events_read(file, "kprobe_events");

	*probes = (live_probe_vec){ 0 };
	if (!text)
		return refused(file, errno, error);
	for (char *line; (line = strsep(&text, "\n"));) {
		struct live_probe probe = { .line = arena_strdup(file->arena, line),
					    .on_return = *line == 'r' };

		if (*line != 'p' && *line != 'r')
			continue;
		strsep(&line, ":");
		probe.group = strsep(&line, "/");
		probe.event = strsep(&line, " ");
		probe.place = strsep(&line, " ");
		for (char *argument; (argument = strsep(&line, " "));)
			vec_push(file->arena, &probe.argument_names, strsep(&argument, "="));
		if (probe.place)
			vec_push(file->arena, probes, probe);
	}
	return true;
}

/* NAME HITS MISSED */
bool kprobe_events_counts(const struct kprobe_events *file, const char *prefix,
			  probe_count_vec *counts, struct error *error)
{
	char *text = kprobe_events_read(file, "kprobe_profile");

	*counts = (probe_count_vec){ 0 };
	if (!text)
		return fail(error, ERROR_KERNEL,
			    "cannot read kprobe_profile (%m), so missed probes cannot be counted");
	for (char *line; (line = strsep(&text, "\n"));) {
		struct probe_count count;

		line += strspn(line, " ");
		if (!starts_with(line, prefix))
			continue;
		count.event = strtoull(line + strlen(prefix), &line, 10);
		count.hits = strtoull(line, &line, 10);
		count.missed = strtoull(line, NULL, 10);
		vec_push(file->arena, counts, count);
	}
	return true;
}

bool kprobe_events_has_event(const struct kprobe_events *file, const char *group, const char *event)
{
	return access(kprobe_events_path(file,
					 arena_printf(file->arena, "events/%s/%s", group, event)),
		      F_OK) == 0;
}

/*
 * The log is shared, and not every failure is in it, so an entry counts only if
 * it is new and repeats our command:
 *
 *	[  12.3] trace_kprobe: error: Invalid probed address or symbol
 *	  Command: p:probe/x nosuch
 *	                     ^
 */
static const char *logged_reason(const struct kprobe_events *file, const char *command, int cause)
{
	char *log = kprobe_events_read(file, "error_log");
	const char *reason = NULL, *heading = "";

	for (const char *line; (line = strsep(&log, "\n")); heading = line) {
		const char *echo = strstr(line, "Command: "), *message = strstr(heading, "error: ");

		if (!echo || !message || strlen(echo) < 12 ||
		    !starts_with(command, echo + strlen("Command: ")))
			continue;

		size_t column = log ? strspn(log, " ") : 0;
		const char *word = column < strlen(line) ? line + column : "";

		reason = arena_printf(file->arena, "%s%s%.*s", message + strlen("error: "),
				      *word ? ", at " : "", (int)strcspn(word, " "), word);
	}
	if (cause == EILSEQ)
		return arena_printf(file->arena, "the address is inside an instruction%s%s",
				    reason ? ": " : "", reason ? reason : "");
	return reason ? reason : strerror(cause);
}

int kprobe_events_write(const struct kprobe_events *file, const char *line, struct error *error)
{
	const char *command = arena_printf(file->arena, "%s\n", line);
	ssize_t written = -1;

	/* The last guard: the kernel would take the rest for a comment or for another command. */
	errno = EINVAL;
	if (!strpbrk(line, "\n\r#"))
		written = write(file->fd, command, strlen(command));
	if (written == (ssize_t)strlen(command))
		return 0;

	int cause = written < 0 ? errno : EIO;

	if (cause == EPERM)
		refused(file, cause, error);
	else
		error_set(error, ERROR_KERNEL, "the kernel refused '%.200s%s': %s", line,
			  strlen(line) > 200 ? "..." : "", logged_reason(file, line, cause));
	return cause;
}

/* Group and event are the kernel's own words, and hold no glob characters. */
bool kprobe_events_is_enabled(const struct kprobe_events *file, const char *group,
			      const char *event)
{
	const char *enable = arena_printf(file->arena, "events/%s/%s/enable", group, event);
	size_t skipped = strlen(file->kernel->root);
	glob_t found = { 0 };
	bool enabled = false;
	DEFER(globfree, &found);

	errno = 0;
	glob(kprobe_events_path(file, enable), 0, NULL, &found);
	check_errno_for_shortage();
	glob(kprobe_events_path(file, arena_printf(file->arena, "instances/*/%s", enable)),
	     GLOB_APPEND, NULL, &found);
	check_errno_for_shortage();
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *state =
			kernel_read(file->kernel, found.gl_pathv[i] + skipped, file->arena);

		enabled |= state && !text_is(state, "0\n");
	}
	return enabled;
}

static bool has_line(const live_probe_vec *probes, const char *line)
{
	vec_each (probe, probes)
		if (text_is(probe->line, line))
			return true;
	return false;
}

/* Older kernels remove all probes but one before they find that the event is in use. */
static bool restore(const struct kprobe_events *file, const live_probe_vec *before,
		    const char *group, const char *event, struct error *error)
{
	live_probe_vec after;

	if (!kprobe_events_list(file, &after, error))
		return false;
	vec_each (probe, before)
		if (text_is(probe->group, group) && text_is(probe->event, event) &&
		    !has_line(&after, probe->line) && kprobe_events_write(file, probe->line, error))
			return fail(error, ERROR_KERNEL,
				    "%s:%s is in use, and has lost some of its probes: %s", group,
				    event, error->message);
	return true;
}

bool kprobe_events_delete(const struct kprobe_events *file, const char *group, const char *event,
			  struct error *error)
{
	live_probe_vec before;

	if (!kprobe_events_is_enabled(file, group, event)) {
		if (!kprobe_events_list(file, &before, error))
			return false;

		int cause = kprobe_events_write(
			file, arena_printf(file->arena, "-:%s/%s", group, event), error);

		if (cause != EBUSY || !restore(file, &before, group, event, error))
			return !cause;
	}
	return fail(
		error, ERROR_KERNEL,
		"%s:%s is in use and was not removed; disable it, or end the program that records it",
		group, event);
}
