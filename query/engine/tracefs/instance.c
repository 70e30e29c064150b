#include "query/engine/tracefs/instance.h"

#include <inttypes.h>
#include <tracefs.h>
#include <unistd.h>

#include "query/engine/tracefs/event_format.h"
#include "schema/base/text.h"

/* The default size of a CPU's buffer shrinks as there are more of them. */
enum { ALL_BUFFERS_KB = 64 << 10, MOST_BUFFER_KB = 8 << 10, LEAST_BUFFER_KB = 1 << 10 };

bool instance_set(struct instance *instance, const char *name, const char *value)
{
	return tracefs_instance_file_write(instance->handle, name, value) >= 0 ||
	       fail(instance->question->error, ERROR_KERNEL, "the kernel refused %s for %s: %m",
		    value, name);
}

/* The kernel adds threads that start from here on, and a second look finds those in between. */
bool instance_follow(struct instance *instance, const char *list, uint64_t pid)
{
	struct question *question = instance->question;

	for (int look = 0; look < 2; look++) {
		u64_vec ids = kernel_thread_ids(instance->kernel, pid, question->arena);
		string_vec threads = { 0 };

		vec_each (id, &ids)
			vec_push(question->arena, &threads,
				 arena_printf(question->arena, "%" PRIu64, *id));
		if (!threads.count)
			return fail(question->error, ERROR_NOT_FOUND,
				    "there is no process %" PRIu64, pid);
		if (tracefs_instance_file_append(
			    instance->handle, list,
			    strings_join(question->arena, &threads, " ", threads.count)) < 0)
			return fail(question->error, ERROR_KERNEL,
				    "the kernel refused to follow process %" PRIu64 ": %m", pid);
	}
	return true;
}

struct demand instance_demand(const struct budget *budget, uint64_t buffer_kb)
{
	/* An instance has its own copy of each of the kernel's events, and files for each CPU. */
	enum { FOR_EVENTS = 1 << 20, FOR_FILES_OF_EVENTS = 12 << 20, FOR_CPU = 16 << 10 };
	uint64_t kb = ALL_BUFFERS_KB / budget->online_cpus;

	if (kb > MOST_BUFFER_KB)
		kb = MOST_BUFFER_KB;
	if (kb < LEAST_BUFFER_KB)
		kb = LEAST_BUFFER_KB;
	return (struct demand){ .tables = (budget->event_files ? FOR_FILES_OF_EVENTS : FOR_EVENTS) +
					  budget->possible_cpus * FOR_CPU,
				.files = 3 * budget->possible_cpus,
				.buffers = budget->online_cpus,
				.buffer_bytes = (buffer_kb ? buffer_kb : kb) << 10 };
}

bool instance_make(struct instance *instance, const struct kprobe_events *file, uint64_t buffer_kb,
		   bool stack)
{
	struct question *question = instance->question;
	const char *header = kprobe_events_read(file, "events/header_page");
	uint32_t word = header ? event_format_word(header) : 0;

	if (kernel_pid_namespace())
		return fail(
			question->error, ERROR_UNSUPPORTED,
			"in a PID namespace, only the BPF engine can tell the kernel which tasks to follow, but %s; run it in the host's",
			question->options.why_no_bpf);
	if (!header)
		return fail(question->error, ERROR_KERNEL,
			    "cannot read tracefs's events/header_page: %m");
	if (!word)
		return fail(question->error, ERROR_KERNEL,
			    "the kernel's events/header_page cannot be understood");
	leftovers_clear(question, file);

	/* Left to itself, the library would mount tracefs and print its own complaints. */
	tracefs_set_tracing_dir(
		arena_join(question->arena, instance->kernel->root, file->directory));
	tracefs_set_loglevel(TEP_LOG_NONE);
	instance->handle = tracefs_instance_create(instance->name);
	if (!instance->handle)
		return fail(question->error, ERROR_KERNEL,
			    "cannot make the tracefs instance %s: %m", instance->name);

	/* A new instance takes its options from the top one. */
	if (!instance_set(instance, "tracing_on", "0") ||
	    !instance_set(instance, "buffer_size_kb",
			  arena_printf(question->arena, "%" PRIu64, buffer_kb)) ||
	    !instance_set(instance, "trace_clock", "mono") ||
	    !instance_set(instance, "options/overwrite", "1") ||
	    !instance_set(instance, "options/event-fork", "1"))
		return false;
	tracefs_instance_file_write(instance->handle, "options/userstacktrace", "0");
	instance->ring.word = word;
	return instance_set(instance, "options/stacktrace", stack ? "1" : "0") || !stack;
}

/* An interrupt's hit is not this program's, even if this is the task that it interrupted. */
bool instance_filter(struct instance *instance, const char *event, const char *filter,
		     bool without_self)
{
	struct question *question = instance->question;
	const char *others = arena_printf(
		question->arena, "(common_pid != %d || common_flags & %d)", getpid(), IN_INTERRUPT);

	if (without_self)
		filter = filter ? arena_printf(question->arena, "(%s) && %s", filter, others)
				: others;
	if (!filter || tracefs_event_file_write(instance->handle, instance->name, event, "filter",
						filter) >= 0)
		return true;
	return fail(question->error, ERROR_KERNEL, "the kernel refused the filter %s: %m", filter);
}

bool instance_start(struct instance *instance, const char *events)
{
	struct question *question = instance->question;

	return ring_open(&instance->ring, instance->handle, question->arena, question->error) &&
	       instance_set(instance, arena_printf(question->arena, "events/%s/enable", events),
			    "1") &&
	       instance_set(instance, "tracing_on", "1");
}

void instance_stop(struct instance *instance)
{
	tracefs_instance_file_write(instance->handle, "tracing_on", "0");
	tracefs_instance_file_write(instance->handle, "events/enable", "0");
}

uint64_t instance_lost(const struct instance *instance, const struct kprobe_events *file)
{
	uint64_t lost = 0;

	vec_each (cpu, &instance->ring.cpus) {
		const char *stats = kprobe_events_read(
			file, arena_printf(file->arena, "instances/%s/per_cpu/cpu%u/stats",
					   instance->name, cpu->number));

		lost += number_after(stats, "\noverrun:") + number_after(stats, "commit overrun:") +
			number_after(stats, "dropped events:");
	}
	return lost;
}

bool instance_remove(struct instance *instance, struct error *error)
{
	if (!instance->handle)
		return true;

	struct kprobe_events file = KPROBE_EVENTS_CLOSED;
	DEFER(kprobe_events_close, &file);
	bool locked =
		kprobe_events_open(&file, instance->kernel, true, instance->question->arena, error);

	ring_close(&instance->ring);
	tracefs_instance_free(instance->handle);
	instance->handle = NULL;
	return locked && group_remove(&file, instance->name, error);
}
