#include "query/trace/recorder.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <tracefs.h>
#include <unistd.h>

#include "query/kernel/format.h"
#include "query/kernel/probe.h"
#include "schema/base/text.h"

#define NAME_PREFIX "probedex_trace_"

/* The default size of a CPU's buffer shrinks as there are more of them. */
enum { ALL_BUFFERS_KB = 64 << 10, MOST_BUFFER_KB = 8 << 10, LEAST_BUFFER_KB = 1 << 10 };

/* kprobe_profile has no groups, so the events' names must tell whose they are. */
void recorder_name(struct recorder *recorder)
{
	struct arena *arena = recorder->query->arena;

	recorder->name = arena_printf(arena, NAME_PREFIX "%d", getpid());
	vec_each (watch, recorder->watches)
		watch->name = arena_printf(arena, "probedex_%d_%td", getpid(),
					   watch - recorder->watches->at);
}

static bool remove_instance(const struct tracefs *tracefs, const char *name)
{
	return rmdir(tracefs_path(tracefs, arena_printf(tracefs->arena, "instances/%s", name))) ==
		       0 ||
	       errno == ENOENT;
}

/*
 * The instance goes first. That disables the events, and the kernel empties the
 * buffer of each instance that it deletes a once-enabled event from.
 */
static bool remove_all(const struct tracefs *tracefs, const char *name, struct error *error)
{
	live_probe_vec probes;
	bool ok = true;

	if (!remove_instance(tracefs, name))
		return fail(error, ERROR_KERNEL,
			    "cannot remove the instance %s: %m; the next --trace will try again",
			    name);
	if (!tracefs_list(tracefs, &probes, error))
		return false;
	vec_each (probe, &probes)
		if (text_is(probe->group, name) &&
		    tracefs_write(tracefs,
				  arena_printf(tracefs->arena, "-:%s/%s", name, probe->event),
				  error))
			ok = fail(error, ERROR_KERNEL,
				  "events of the group %s are in use elsewhere and were left; the "
				  "next --trace will try again",
				  name);
	return ok;
}

static void clear_leftovers(struct query *query, const struct tracefs *tracefs)
{
	string_vec names = { 0 };
	glob_t found = { 0 };
	struct error ignored;

	glob(tracefs_path(tracefs, "instances/" NAME_PREFIX "[0-9]*"), 0, NULL, &found);
	glob(tracefs_path(tracefs, "events/" NAME_PREFIX "[0-9]*"), GLOB_APPEND, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		vec_push(query->arena, &names,
			 arena_strdup(query->arena, path_base(found.gl_pathv[i])));
	globfree(&found);
	strings_sort_unique(&names);
	vec_each (name, &names)
		if (remove_all(tracefs, *name, &ignored))
			query_note(query, "removed %s, which a killed run had left", *name);
}

static bool set(struct recorder *recorder, const char *file, const char *value)
{
	return tracefs_instance_file_write(recorder->instance, file, value) >= 0 ||
	       fail(recorder->query->error, ERROR_KERNEL, "the kernel refused %s for %s: %m", value,
		    file);
}

/* Threads that start from here on are added by the kernel, and a second look finds those in
 * between. */
static bool follow_process(struct recorder *recorder, uint64_t pid)
{
	struct query *query = recorder->query;

	for (int look = 0; look < 2; look++) {
		string_vec threads = { 0 };
		glob_t found = { 0 };

		glob(arena_printf(query->arena, "%s/proc/%" PRIu64 "/task/*",
				  recorder->kernel->root, pid),
		     0, NULL, &found);
		for (size_t i = 0; i < found.gl_pathc; i++)
			vec_push(query->arena, &threads,
				 arena_strdup(query->arena, path_base(found.gl_pathv[i])));
		globfree(&found);
		if (!threads.count)
			return fail(query->error, ERROR_NOT_FOUND, "there is no process %" PRIu64,
				    pid);
		if (tracefs_instance_file_append(
			    recorder->instance, "set_event_pid",
			    strings_join(query->arena, &threads, " ", threads.count)) < 0)
			return fail(query->error, ERROR_KERNEL,
				    "the kernel refused to follow process %" PRIu64 ": %m", pid);
	}
	return true;
}

static bool make_instance(struct recorder *recorder, const struct tracefs *tracefs,
			  const struct recorder_options *options)
{
	struct query *query = recorder->query;
	uint64_t kb = ALL_BUFFERS_KB / (uint64_t)sysconf(_SC_NPROCESSORS_CONF);

	kb = options->buffer_kb	    ? options->buffer_kb
	     : kb > MOST_BUFFER_KB  ? MOST_BUFFER_KB
	     : kb < LEAST_BUFFER_KB ? LEAST_BUFFER_KB
				    : kb;

	/* Left to itself, the library would mount tracefs and print its own complaints. */
	tracefs_set_tracing_dir(
		arena_join(query->arena, recorder->kernel->root, tracefs->directory));
	tracefs_set_loglevel(TEP_LOG_NONE);
	recorder->instance = tracefs_instance_create(recorder->name);
	if (!recorder->instance)
		return fail(query->error, ERROR_KERNEL, "cannot make the tracefs instance %s: %m",
			    recorder->name);

	/* A new instance takes its options from the top one. */
	if (!set(recorder, "tracing_on", "0") ||
	    !set(recorder, "buffer_size_kb", arena_printf(query->arena, "%" PRIu64, kb)) ||
	    !set(recorder, "trace_clock", "mono") || !set(recorder, "options/overwrite", "1") ||
	    !set(recorder, "options/event-fork", "1"))
		return false;
	tracefs_instance_file_write(recorder->instance, "options/userstacktrace", "0");
	return set(recorder, "options/stacktrace", options->stack ? "1" : "0") || !options->stack;
}

static const char *read_format(const struct tracefs *tracefs, const char *group, const char *name)
{
	const char *text = tracefs_read(
		tracefs, arena_printf(tracefs->arena, "events/%s/%s/format", group, name));

	return text ? text : "";
}

static bool learn_format(struct recorder *recorder, const struct tracefs *tracefs,
			 struct watch *watch)
{
	struct query *query = recorder->query;
	const char *format = read_format(tracefs, recorder->name, watch->name);
	uint32_t slots = watch->capture.slots.count;
	uint16_t id = format_id(format);

	watch->offsets = arena_array(query->arena, uint32_t, slots + 1);

	bool ok = id && format_offset(format, TASK_FIELD, &watch->offsets[slots]) &&
		  format_offset(format, "common_pid", &recorder->pid_offset) &&
		  format_offset(format, "common_flags", &recorder->flags_offset) &&
		  format_offset(format, watch->event->on_return ? "__probe_func" : "__probe_ip",
				&recorder->ip_offset);

	watch->size = watch->offsets[slots] + sizeof(uint32_t);
	for (uint32_t i = 0; ok && i < slots; i++) {
		ok = format_offset(format, watch_slot_name(query->arena, i), &watch->offsets[i]);
		if (watch->offsets[i] + watch->capture.slots.at[i].size > watch->size)
			watch->size = watch->offsets[i] + watch->capture.slots.at[i].size;
	}
	recorder->by_id[id] = ok ? watch : NULL;
	return ok || fail(query->error, ERROR_KERNEL,
			  "the kernel's format of the event %s cannot be understood", watch->name);
}

static bool learn_formats(struct recorder *recorder, const struct tracefs *tracefs, bool with_stack)
{
	recorder->by_id = arena_array(recorder->query->arena, struct watch *, UINT16_MAX + 1);
	vec_each (watch, recorder->watches)
		if (!learn_format(recorder, tracefs, watch))
			return false;
	if (!with_stack)
		return true;

	const char *format = read_format(tracefs, "ftrace", "kernel_stack");

	recorder->stack_id = format_id(format);
	return (recorder->stack_id && format_offset(format, "caller", &recorder->callers_offset)) ||
	       fail(recorder->query->error, ERROR_KERNEL,
		    "this kernel records no stacks; leave out --stack");
}

/* An interrupt's hit is not this program's, even if this is the task that it interrupted. */
static bool set_filter(struct recorder *recorder, const struct watch *watch, bool without_self)
{
	struct query *query = recorder->query;
	const char *filters[] = {
		watch->filter,
		without_self
			? arena_printf(query->arena,
				       "%s%s%s(common_pid != %d || common_flags & %d)",
				       watch->filter ? "(" : "", watch->filter ? watch->filter : "",
				       watch->filter ? ") && " : "", getpid(), IN_INTERRUPT)
			: NULL,
	};

	/* The user's own goes first, so that it is not made sense of by what is put around it. */
	for (size_t i = 0; i < COUNT_OF(filters); i++) {
		if (!filters[i] || tracefs_event_file_write(recorder->instance, recorder->name,
							    watch->name, "filter", filters[i]) >= 0)
			continue;

		char *answer = tracefs_event_file_read(recorder->instance, recorder->name,
						       watch->name, "filter", NULL);
		const char *reason = answer ? strstr(answer, "parse_error: ") : NULL;

		reason = reason ? reason + strlen("parse_error: ") : "no reason is given";
		error_set(query->error, ERROR_KERNEL,
			  "the kernel refused the filter of --where: %.*s",
			  (int)strcspn(reason, "\n"), reason);
		free(answer);
		return false;
	}
	return true;
}

/* tracefs numbers tasks as the first namespace does, whose inode is fixed. */
static bool check_namespace(struct recorder *recorder)
{
	char link[32] = "";

	return readlink("/proc/self/ns/pid", link, sizeof(link) - 1) < 0 ||
	       text_is(link, "pid:[4026531836]") ||
	       fail(recorder->query->error, ERROR_UNSUPPORTED,
		    "in a PID namespace, --trace cannot tell the kernel which tasks to follow; run "
		    "it in the host's");
}

bool recorder_open(struct recorder *recorder, const struct recorder_options *options)
{
	struct query *query = recorder->query;
	CLEANUP(tracefs_close) struct tracefs tracefs;

	if (!tracefs_open(&tracefs, recorder->kernel, true, query->arena, query->error) ||
	    !check_namespace(recorder))
		return false;
	clear_leftovers(query, &tracefs);

	const char *header = tracefs_read(&tracefs, "events/header_page");
	uint32_t word = header ? format_word(header) : 0;

	if (!word)
		return fail(query->error, ERROR_KERNEL,
			    "the kernel's events/header_page cannot be understood");
	if (!make_instance(recorder, &tracefs, options) ||
	    !reader_open(&recorder->reader, recorder->instance, word, query->arena, query->error))
		return false;

	const char *readme = tracefs_read(&tracefs, "README");

	vec_each (watch, recorder->watches) {
		const char *line = watch_line(query->arena, watch, recorder->name);

		if (!probe_check(readme, line, false, query->error) ||
		    !probe_write(query, &tracefs, watch->probe, line))
			return false;
	}
	if (!learn_formats(recorder, &tracefs, options->stack))
		return false;

	/* Older kernels apply the pids only to the events that they have by then. */
	vec_each (pid, &options->pids)
		if (!follow_process(recorder, *pid))
			return false;
	vec_each (watch, recorder->watches)
		if (!set_filter(recorder, watch, !options->pids.count))
			return false;
	return set(recorder, arena_printf(query->arena, "events/%s/enable", recorder->name), "1") &&
	       set(recorder, "tracing_on", "1");
}

void recorder_stop(struct recorder *recorder)
{
	tracefs_instance_file_write(recorder->instance, "tracing_on", "0");
	tracefs_instance_file_write(recorder->instance, "events/enable", "0");
}

static uint64_t number_after(const char *text, const char *label)
{
	const char *found = text ? strstr(text, label) : NULL;

	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

bool recorder_losses(const struct recorder *recorder, struct losses *losses)
{
	struct query *query = recorder->query;
	CLEANUP(tracefs_close) struct tracefs tracefs;

	*losses = (struct losses){ 0 };
	if (!tracefs_open(&tracefs, recorder->kernel, false, query->arena, query->error))
		return false;
	vec_each (cpu, &recorder->reader.cpus) {
		const char *stats = tracefs_read(
			&tracefs, arena_printf(query->arena, "instances/%s/per_cpu/cpu%u/stats",
					       recorder->name, cpu->number));

		losses->lost += number_after(stats, "\noverrun:") +
				number_after(stats, "commit overrun:") +
				number_after(stats, "dropped events:");
	}

	bool counts_faults = kernel_is_older(recorder->kernel, "5.14", query->arena);

	/* NAME HITS MISSES */
	char *profile = tracefs_read(&tracefs, "kprobe_profile");

	if (!profile)
		return fail(query->error, ERROR_KERNEL,
			    "cannot read kprobe_profile (%m), so missed probes cannot be counted");
	vec_each (watch, recorder->watches) {
		char *line =
			watch->counts_only
				? NULL
				: strstr(profile, arena_printf(query->arena, " %s ", watch->name));

		if (!line)
			continue;
		strtoull(line + 1 + strlen(watch->name), &line, 10);

		uint64_t missed = strtoull(line, NULL, 10);

		if (missed && counts_faults && (watch->faulted || watch->filter_fields.count))
			query_warn(query,
				   "%s: this kernel does not tell reads that fault from hits "
				   "that it misses, so the latter are not counted",
				   watch->event->point);
		else
			losses->missed += missed;
	}
	return true;
}

bool recorder_close(struct recorder *recorder, struct error *error)
{
	if (!recorder->instance)
		return true;

	CLEANUP(tracefs_close) struct tracefs tracefs;
	bool locked = tracefs_open(&tracefs, recorder->kernel, true, recorder->query->arena, error);

	reader_close(&recorder->reader);
	tracefs_instance_free(recorder->instance);
	recorder->instance = NULL;
	return locked && remove_all(&tracefs, recorder->name, error);
}
