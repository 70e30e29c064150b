#include "query/engine/tracefs/survey.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "query/engine/tracefs/event_format.h"
#include "schema/base/file.h"
#include "schema/base/text.h"

#define SYSTEM_CALL_EVENT "raw_syscalls/sys_enter"

static const char *read_text(const struct kprobe_events *file, const char *name)
{
	const char *text = kprobe_events_read(file, name);

	return text ? text : "";
}

static bool learn_formats(struct survey *survey, const struct kprobe_events *file)
{
	const char *function = read_text(file, "events/ftrace/function/format");
	const char *system_call = read_text(file, "events/" SYSTEM_CALL_EVENT "/format");

	survey->function_id = event_format_id(function);
	survey->system_call_id = event_format_id(system_call);
	return survey->function_id && survey->system_call_id &&
	       event_format_offset(function, "common_pid", &survey->thread_offset) &&
	       event_format_offset(function, "common_flags", &survey->flags_offset) &&
	       event_format_offset(function, "ip", &survey->function_offset) &&
	       event_format_offset(function, "parent_ip", &survey->caller_offset) &&
	       event_format_offset(system_call, "id", &survey->number_offset);
}

bool survey_plan(struct survey *survey, struct question *question, const struct kernel *kernel,
		 const struct trace_options *options)
{
	struct budget budget = budget_of(kernel, question, options);
	struct kprobe_events file;

	*survey = (struct survey){ .instance = { .question = question,
						 .kernel = kernel,
						 .name = arena_printf(question->arena,
								      INSTANCE_PREFIX "%d_survey",
								      getpid()) },
				   .demand = instance_demand(&budget, options->buffer_kb) };
	if (!kprobe_events_open(&file, kernel, false, question->arena, question->error))
		return false;
	if (kernel_pid_namespace())
		return fail(question->error, ERROR_UNSUPPORTED,
			    "ftrace takes no ids of a PID namespace");
	if (!strstr(read_text(&file, "available_tracers"), "function") ||
	    !learn_formats(survey, &file))
		return fail(question->error, ERROR_UNSUPPORTED,
			    "this kernel has no function tracer");

	/* Most kernels have one such switch for all instances, and a stack for each call is dear.
	 */
	if (*read_text(&file, "options/func_stack_trace") == '1')
		return fail(question->error, ERROR_UNSUPPORTED,
			    "ftrace's option func_stack_trace is on");

	/* The other half is for the trace that runs beside it. */
	budget.bytes /= 2;
	return budget_fit(&budget, options, &survey->demand, question);
}

/* A function tracer that a killed probedex left would slow the machine until the next trace. */
static _Noreturn void guard(const char *instance, int lifeline)
{
	enum { TRIES = 50, PAUSE_MICROSECONDS = 100000 };
	char byte;

	setsid();
	dup2(lifeline, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	if (read(STDIN_FILENO, &byte, 1) == 0)
		for (int i = 0; i < TRIES && rmdir(instance) != 0; i++)
			usleep(PAUSE_MICROSECONDS);
	_exit(EXIT_SUCCESS);
}

static bool start_guardian(struct survey *survey, const struct kprobe_events *file)
{
	struct question *question = survey->instance.question;
	const char *instance = kprobe_events_path(
		file, arena_join(question->arena, "instances/", survey->instance.name));
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0)
		return fail(question->error, ERROR_LIMIT, "cannot make a pipe: %m");

	pid_t child = fork();

	if (!child)
		guard(instance, ends[0]);
	close(ends[0]);
	if (child < 0) {
		close(ends[1]);
		return fail(question->error, ERROR_LIMIT, "cannot start the survey's guardian: %m");
	}
	survey->guardian = child;
	survey->lifeline = ends[1];
	return true;
}

static bool is_among(const u64_vec *pids, uint64_t pid)
{
	vec_each (own, pids)
		if (*own == pid)
			return true;
	return false;
}

/* Leaves out all other tasks, with the children that they will have. 0 is the idle task. */
static bool exclude_others(struct survey *survey, const u64_vec *pids)
{
	struct instance *instance = &survey->instance;
	struct arena *arena = instance->question->arena;

	if (!instance_set(instance, "set_ftrace_notrace_pid", "0"))
		return false;

	string_vec processes =
		paths_matching(arena_join(arena, instance->kernel->root, "/proc/[0-9]*"), arena);

	vec_each (process, &processes) {
		uint64_t pid = strtoull(path_base(*process), NULL, 10);

		if (!is_among(pids, pid) &&
		    !instance_follow(instance, "set_ftrace_notrace_pid", pid) &&
		    instance->question->error->code != ERROR_NOT_FOUND)
			return false;
	}
	return true;
}

bool survey_start(struct survey *survey, const u64_vec *pids, bool with_workers)
{
	struct instance *instance = &survey->instance;
	struct question *question = instance->question;
	struct kprobe_events file = KPROBE_EVENTS_CLOSED;
	DEFER(kprobe_events_close, &file);

	if (!kprobe_events_open(&file, instance->kernel, true, question->arena, question->error) ||
	    !instance_make(instance, &file, survey->demand.buffer_bytes >> 10, false) ||
	    !start_guardian(survey, &file) || !instance_set(instance, "options/function-fork", "1"))
		return false;
	vec_each (pid, pids)
		if (!instance_follow(instance, "set_event_pid", *pid) ||
		    (!with_workers && !instance_follow(instance, "set_ftrace_pid", *pid)))
			return false;
	return (!with_workers || exclude_others(survey, pids)) &&
	       instance_set(instance, "current_tracer", "function") &&
	       instance_start(instance, SYSTEM_CALL_EVENT);
}

void survey_poll(struct survey *survey)
{
	ring_refill(&survey->instance.ring);
}

bool survey_next(struct survey *survey, uint64_t until, struct survey_record *record)
{
	struct ring *ring = &survey->instance.ring;

	for (struct cpu_buffer *cpu; (cpu = ring_earliest(ring, until));) {
		struct bytes data = cpu->next;
		uint64_t id = ring_number(data, 0, sizeof(uint16_t));
		bool is_wanted = (id == survey->function_id || id == survey->system_call_id) &&
				 !(ring_number(data, survey->flags_offset, 1) & IN_INTERRUPT);

		*record = (struct survey_record){ .thread = (uint32_t)ring_number(
							  data, survey->thread_offset,
							  sizeof(uint32_t)),
						  .time = cpu->time,
						  .follows_loss = ring->overrun };
		if (id == survey->function_id) {
			record->function = ring_number(data, survey->function_offset, ring->word);
			record->caller = ring_number(data, survey->caller_offset, ring->word);
		} else {
			record->system_call = ring_number(data, survey->number_offset, ring->word);
		}
		if (is_wanted)
			ring->overrun = false;
		ring_advance(ring, cpu);
		if (is_wanted)
			return true;
	}
	return false;
}

void survey_end(struct survey *survey)
{
	struct error error;

	if (!instance_remove(&survey->instance, &error))
		question_warn(survey->instance.question, "%s", error.message);
	if (!survey->guardian)
		return;
	kill(survey->guardian, SIGKILL);
	waitpid(survey->guardian, NULL, 0);
	close(survey->lifeline);
	survey->guardian = 0;
}
