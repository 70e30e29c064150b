#include "query/engine/bpf/tasks.h"

#include <inttypes.h>
#include <unistd.h>

#include "query/bpf/terms.h"
#include "query/engine/bpf/snapshot.h"
#include "query/expr/snippets.h"
#include "query/sites/symbols.h"
#include "schema/base/text.h"

enum { DEFAULT_PID_MAX = 32768, MOST_PID_MAX = 4 << 20, USUAL_STACK_LIMIT = 32 << 10 };

/* So many bits of the preemption count are for hard interrupts. */
enum { HARD_INTERRUPT_BITS = 4 };

#define CURRENT "current"
#define CHILD "((struct task_struct *)child)"
#define UPID(task, level) "(" task "->thread_pid->numbers + " level ")"

/* A task has an id in each namespace from its own up to the first; outside ours, it counts as 0. */
#define ID_IN_NAMESPACE(task)                                                                \
	task "->thread_pid->level >= level && " UPID(task, "level") "->ns == space ? " UPID( \
		task, "level") "->nr : 0"

static void define(struct snippets *snippets, const char *name, struct term term)
{
	snippets_define(snippets, name, term_new(snippets->question->arena, term));
}

static bool kernel_has(const struct snippets *snippets, const char *name, enum name_kind kind)
{
	return indexes_kernel_has(snippets->question->indexes, name, kind,
				  snippets->question->arena);
}

/*
 * These bits of the preemption count are set in a hard interrupt, an NMI, or a soft interrupt that
 * is being served. Kernels that also count how often interrupts were disabled have the first two a
 * byte higher.
 */
static uint32_t interrupt_bits(const struct snippets *snippets)
{
	return kernel_has(snippets, "local_interrupt_disable_state", NAMED_DATA) ? 0x7f000100
										 : 0xff0100;
}

static const struct term *in_interrupt(struct snippets *snippets, const struct bpf_machine *machine,
				       uint32_t bits)
{
	struct arena *arena = snippets->question->arena;

	for (const char *const *text = machine->preempt_counts; *text; text++) {
		const char *root = arena_strndup(arena, *text, identifier_length(*text));

		if (!text_is(root, CURRENT) && !kernel_has(snippets, root, NAMED_DATA))
			continue;

		struct integer count = { snippet_term(snippets, *text), 4, false };

		if (count.term)
			return integer_operate(arena, OP_AND, count,
					       integer_constant(arena, bits, 4, false))
				.term;
	}
	return NULL;
}

/* An interrupt's first and last functions run on its stack, but do not count as within it. */
static const struct term *off_task_stack(struct snippets *snippets)
{
	struct question *question = snippets->question;
	uint64_t start, end, size = USUAL_STACK_LIMIT;

	if (address_of_symbol(question, snippets->site.module, "__start_init_stack", &start) &&
	    address_of_symbol(question, snippets->site.module, "__end_init_stack", &end))
		size = end - start;
	define(snippets, "sp", (struct term){ .kind = TERM_STACK });
	define(snippets, "size", (struct term){ .offset = (int64_t)size });
	return snippet_term(snippets, "sp - (unsigned long)" CURRENT "->stack >= size");
}

/* Only the kernel knows how deep our namespace is, and where. */
static bool learn_namespace(const struct kernel *kernel, struct snippets *snippets,
			    struct bpf_data *data)
{
	const struct term *asked[] = { snippet_term(snippets, CURRENT "->thread_pid->level"),
				       snippet_term(snippets, UPID(CURRENT, CURRENT
								   "->thread_pid->level") "->ns") };
	u64_vec numbers = { 0 };

	if (!snapshot_numbers(snippets->question, kernel, (struct range){ 0 },
			      (term_vec){ asked, 2, 2 }, &numbers))
		return false;
	define(snippets, "level", (struct term){ .offset = (int64_t)numbers.at[0] });
	define(snippets, "space", (struct term){ .offset = (int64_t)numbers.at[1] });
	return (data->pid = snippet_term(snippets, ID_IN_NAMESPACE(CURRENT))) &&
	       (data->tgid = snippet_term(snippets, ID_IN_NAMESPACE(CURRENT "->group_leader")));
}

static uint32_t thread_limit(const struct engine *engine)
{
	const char *text =
		kernel_read(engine->kernel, "/proc/sys/kernel/pid_max", engine->question->arena);
	uint64_t limit = text ? strtoull(text, NULL, 10) : 0;

	if (limit < DEFAULT_PID_MAX)
		return DEFAULT_PID_MAX;
	return limit > MOST_PID_MAX ? MOST_PID_MAX : (uint32_t)(limit + 7) / 8 * 8;
}

/* Linux 6.15 began to give BPF's maps locks that fail in place of a deadlock. The LRU came last. */
static bool has_resilient_locks(struct snippets *snippets)
{
	return kernel_has(snippets, "resilient_queued_spin_lock_slowpath", NAMED_CODE) &&
	       snippet_term(snippets, "((struct bpf_lru_list *)0)->lock.locked");
}

static void plan_guard(struct snippets *snippets, struct bpf_data *data)
{
	uint32_t bits = interrupt_bits(snippets);
	uint32_t above_soft = bits & ~(uint32_t)SOFT_INTERRUPT_BIT;
	uint32_t lowest_hard_bit = above_soft & -above_soft;

	data->guard =
		(struct bpf_guard){ .needed = !has_resilient_locks(snippets),
				    .interrupt_bits = in_interrupt(snippets, data->machine, bits),
				    .lowest_nmi_bit = lowest_hard_bit << HARD_INTERRUPT_BITS };

	/* This takes the addresses that the term needs, so that they are the first. */
	struct compiler trial = compiler_new(data, &snippets->site);

	if (data->guard.interrupt_bits)
		compile_term(&trial, data->guard.interrupt_bits, 32);
	data->guard.addresses = data->addresses.count;
}

bool bpf_tasks_plan(const struct engine *engine, struct bpf_data *data, struct bpf_tasks *tasks)
{
	struct question *question = engine->question;
	struct snippets *snippets = arena_new(question->arena, struct snippets);
	struct bpf_selection *selection = &tasks->selection;
	bool live = !engine->options->dry_run;

	*snippets = snippets_of_kernel(question);
	*selection = (struct bpf_selection){ .self = (uint32_t)getpid(),
					     .cgroup = engine->options->cgroup };
	if (live && kernel_pid_namespace() && !learn_namespace(engine->kernel, snippets, data))
		return false;
	plan_guard(snippets, data);
	if (!engine->options->selects_tasks) {
		selection->in_interrupt = data->guard.interrupt_bits;
		return true;
	}
	if (engine->options->many_returns.count &&
	    !(selection->in_interrupt = off_task_stack(snippets)))
		return false;

	selection->threads = thread_limit(engine);
	define(snippets, "child", (struct term){ .kind = TERM_ARGUMENT, .number = 1 });
	tasks->fork = compiler_new(data, &snippets->site);

	if (!live)
		return true;

	const struct term *child =
		snippet_term(snippets, data->pid ? ID_IN_NAMESPACE(CHILD) : CHILD "->pid");

	return child && fork_program(&tasks->fork, selection, child);
}

/* The kernel adds threads that start from here on, and a second look finds those in between. */
static bool follow_process(const struct engine *engine, const struct bpf_selection *selection,
			   uint8_t *table, uint64_t pid)
{
	struct question *question = engine->question;

	/* A program that probedex starts selects itself. */
	if (engine->options->starts_program && pid < selection->threads)
		return true;
	for (int look = 0; look < 2; look++) {
		u64_vec threads = kernel_thread_ids(engine->kernel, pid, question->arena);

		if (!threads.count)
			return fail(question->error, ERROR_NOT_FOUND,
				    "there is no process %" PRIu64, pid);
		vec_each (thread, &threads) {
			if (*thread >= selection->threads)
				return fail(question->error, ERROR_LIMIT,
					    "thread %" PRIu64
					    " is beyond kernel.pid_max; raise that",
					    *thread);
			table[*thread] = true;
		}
	}
	return true;
}

static const char *cgroup_directory(const struct engine *engine)
{
	const char *given = engine->options->cgroup;
	const char *within = arena_printf(engine->question->arena, "%s/sys/fs/cgroup/%s",
					  engine->kernel->root, *given == '/' ? given + 1 : given);

	return access(within, F_OK) == 0 ? within : given;
}

bool bpf_tasks_follow(const struct engine *engine, const struct bpf_tasks *tasks,
		      struct bpf_objects *objects, const u64_vec *pids)
{
	const struct bpf_selection *selection = &tasks->selection;

	if ((selection->cgroup && !bpf_objects_cgroup(objects, cgroup_directory(engine))) ||
	    (selection->threads &&
	     !bpf_attach_to_tracepoint(objects, tasks->fork.out, FORK_TRACEPOINT)))
		return false;
	vec_each (pid, pids)
		if (!follow_process(engine, selection, objects->threads, *pid))
			return false;
	return true;
}
