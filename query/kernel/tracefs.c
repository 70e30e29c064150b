#include "query/kernel/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <unistd.h>

#include "schema/base/text.h"

const char *tracefs_path(const struct tracefs *tracefs, const char *name)
{
	return arena_printf(tracefs->arena, "%s%s/%s", tracefs->kernel->root, tracefs->directory,
			    name);
}

char *tracefs_read(const struct tracefs *tracefs, const char *name)
{
	return kernel_read(tracefs->kernel,
			   arena_printf(tracefs->arena, "%s/%s", tracefs->directory, name),
			   tracefs->arena);
}

static bool is_locked_down(const struct tracefs *tracefs)
{
	const char *mode =
		kernel_read(tracefs->kernel, "/sys/kernel/security/lockdown", tracefs->arena);

	return mode && strstr(mode, "[confidentiality]");
}

static bool refused(const struct tracefs *tracefs, int cause, struct error *error)
{
	if (is_locked_down(tracefs) || (cause == EPERM && geteuid() == 0))
		return fail(error, ERROR_KERNEL,
			    "the kernel is locked down, and allows no kprobes; boot without "
			    "lockdown=confidentiality");
	if (cause == EACCES || cause == EPERM)
		return fail(error, ERROR_KERNEL,
			    "no permission to use %s; run as root, or use -D to see the lines",
			    tracefs->directory);
	return fail(error, ERROR_KERNEL, "cannot open %s/kprobe_events: %s", tracefs->directory,
		    strerror(cause));
}

static bool find_directory(struct tracefs *tracefs, struct error *error)
{
	static const char *const directories[] = { "/sys/kernel/tracing",
						   "/sys/kernel/debug/tracing" };
	const char *forbidden = NULL;

	for (size_t i = 0; i < COUNT_OF(directories); i++) {
		tracefs->directory = directories[i];
		if (access(tracefs_path(tracefs, "kprobe_events"), F_OK) == 0)
			return true;
		if (errno == EACCES && !forbidden)
			forbidden = directories[i];
		else if (access(tracefs_path(tracefs, "tracing_on"), F_OK) == 0)
			return is_locked_down(tracefs) ? refused(tracefs, EPERM, error)
						       : fail(error, ERROR_KERNEL,
							      "this kernel has no kprobe events; "
							      "it needs CONFIG_KPROBE_EVENTS=y");
	}
	tracefs->directory = forbidden;
	if (forbidden)
		return refused(tracefs, EACCES, error);
	return fail(error, ERROR_KERNEL,
		    "tracefs is not mounted; as root, run: mount -t tracefs nodev %s",
		    directories[0]);
}

bool tracefs_open(struct tracefs *tracefs, const struct kernel *kernel, bool writing,
		  struct arena *arena, struct error *error)
{
	*tracefs = (struct tracefs){ .kernel = kernel, .arena = arena, .fd = -1 };
	if (!find_directory(tracefs, error))
		return false;
	if (!writing)
		return true;

	/* O_TRUNC would delete everybody's events. */
	tracefs->fd = open(tracefs_path(tracefs, "kprobe_events"), O_WRONLY | O_APPEND | O_CLOEXEC);
	return (tracefs->fd >= 0 && flock(tracefs->fd, LOCK_EX) == 0) ||
	       refused(tracefs, errno, error);
}

void tracefs_close(struct tracefs *tracefs)
{
	if (tracefs->fd >= 0)
		close(tracefs->fd);
	tracefs->fd = -1;
}

/* p:GROUP/EVENT PLACE NAME=FETCH..., or r[MAXACTIVE]:... */
bool tracefs_list(const struct tracefs *tracefs, live_probe_vec *probes, struct error *error)
{
	char *text = tracefs_read(tracefs, "kprobe_events");

	*probes = (live_probe_vec){ 0 };
	if (!text)
		return refused(tracefs, errno, error);
	for (char *line; (line = strsep(&text, "\n"));) {
		struct live_probe probe = { .line = arena_strdup(tracefs->arena, line),
					    .on_return = *line == 'r' };

		if (*line != 'p' && *line != 'r')
			continue;
		strsep(&line, ":");
		probe.group = strsep(&line, "/");
		probe.event = strsep(&line, " ");
		probe.place = strsep(&line, " ");
		for (char *argument; (argument = strsep(&line, " "));)
			vec_push(tracefs->arena, &probe.argument_names, strsep(&argument, "="));
		if (probe.place)
			vec_push(tracefs->arena, probes, probe);
	}
	return true;
}

bool tracefs_has_event(const struct tracefs *tracefs, const char *group, const char *event)
{
	return access(tracefs_path(tracefs,
				   arena_printf(tracefs->arena, "events/%s/%s", group, event)),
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
static const char *logged_reason(const struct tracefs *tracefs, const char *command, int cause)
{
	char *log = tracefs_read(tracefs, "error_log");
	const char *reason = NULL, *heading = "";

	for (const char *line; (line = strsep(&log, "\n")); heading = line) {
		const char *echo = strstr(line, "Command: "), *message = strstr(heading, "error: ");

		if (!echo || !message || strlen(echo) < 12 ||
		    !starts_with(command, echo + strlen("Command: ")))
			continue;

		size_t column = log ? strspn(log, " ") : 0;
		const char *word = column < strlen(line) ? line + column : "";

		reason = arena_printf(tracefs->arena, "%s%s%.*s", message + strlen("error: "),
				      *word ? ", at " : "", (int)strcspn(word, " "), word);
	}
	if (cause == EILSEQ)
		return arena_printf(tracefs->arena, "the address is inside an instruction%s%s",
				    reason ? ": " : "", reason ? reason : "");
	return reason ? reason : strerror(cause);
}

int tracefs_write(const struct tracefs *tracefs, const char *line, struct error *error)
{
	const char *command = arena_printf(tracefs->arena, "%s\n", line);
	ssize_t written = -1;

	/* The last guard: the kernel would take the rest for a comment or for another command. */
	errno = EINVAL;
	if (!strpbrk(line, "\n\r#"))
		written = write(tracefs->fd, command, strlen(command));
	if (written == (ssize_t)strlen(command))
		return 0;

	int cause = written < 0 ? errno : EIO;

	if (cause == EPERM)
		refused(tracefs, cause, error);
	else
		error_set(error, ERROR_KERNEL, "the kernel refused '%.200s%s': %s", line,
			  strlen(line) > 200 ? "..." : "", logged_reason(tracefs, line, cause));
	return cause;
}

/* Group and event are the kernel's own words, and hold no glob characters. */
static bool is_enabled(const struct tracefs *tracefs, const char *group, const char *event)
{
	const char *file = arena_printf(tracefs->arena, "events/%s/%s/enable", group, event);
	size_t skipped = strlen(tracefs->kernel->root);
	glob_t found = { 0 };
	bool enabled = false;

	glob(tracefs_path(tracefs, file), 0, NULL, &found);
	glob(tracefs_path(tracefs, arena_printf(tracefs->arena, "instances/*/%s", file)),
	     GLOB_APPEND, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *state =
			kernel_read(tracefs->kernel, found.gl_pathv[i] + skipped, tracefs->arena);

		enabled |= state && !text_is(state, "0\n");
	}
	globfree(&found);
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
static bool restore(const struct tracefs *tracefs, const live_probe_vec *before, const char *group,
		    const char *event, struct error *error)
{
	live_probe_vec after;

	if (!tracefs_list(tracefs, &after, error))
		return false;
	vec_each (probe, before)
		if (text_is(probe->group, group) && text_is(probe->event, event) &&
		    !has_line(&after, probe->line) && tracefs_write(tracefs, probe->line, error))
			return fail(error, ERROR_KERNEL,
				    "%s:%s is in use, and has lost some of its probes: %s", group,
				    event, error->message);
	return true;
}

bool tracefs_delete(const struct tracefs *tracefs, const char *group, const char *event,
		    struct error *error)
{
	live_probe_vec before;

	if (!is_enabled(tracefs, group, event)) {
		if (!tracefs_list(tracefs, &before, error))
			return false;

		int cause = tracefs_write(
			tracefs, arena_printf(tracefs->arena, "-:%s/%s", group, event), error);

		if (cause != EBUSY || !restore(tracefs, &before, group, event, error))
			return !cause;
	}
	return fail(error, ERROR_KERNEL,
		    "%s:%s is in use and was not removed; disable it, or end the program that "
		    "records it",
		    group, event);
}
