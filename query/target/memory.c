#include "query/target/memory.h"

#include <inttypes.h>
#include <unistd.h>

#include "schema/base/text.h"

enum { DEFAULT_BUDGET = 256 * MIB, SHARE_OF_AVAILABLE = 10 };

/* These are in bytes, with the waste of the kernel's allocators. */
enum { FOR_RETURN_SLOT = 64, FOR_MAPPED_AREA = 256 };

/* The kernel gives an added return probe two slots for each CPU, and at least so many. */
enum { FEWEST_DEFAULT_SLOTS = 10 };

/* The file has a list such as "0-3,8". */
static uint64_t count_cpus(const struct kernel *kernel, const char *which, struct arena *arena)
{
	char *list =
		kernel_read(kernel, arena_join(arena, "/sys/devices/system/cpu/", which), arena);
	uint64_t count = 0;

	for (char *range; (range = strsep(&list, ","));) {
		uint64_t first = strtoull(range, &range, 10);
		uint64_t last = *range == '-' ? strtoull(range + 1, NULL, 10) : first;

		count += last - first + 1;
	}
	return count ? count : 1;
}

/* The least room that this process's cgroup, or one above it, has left. BPF maps count there. */
static uint64_t room_in_cgroups(const struct kernel *kernel, struct arena *arena)
{
	const char *groups = kernel_read(kernel, "/proc/self/cgroup", arena);
	const char *own = groups ? strstr(groups, "0::/") : NULL;
	uint64_t least = UINT64_MAX;

	if (!own)
		return least;
	own += strlen("0::");

	char *path = arena_printf(arena, "/sys/fs/cgroup%.*s/", (int)strcspn(own, "\n"), own);

	for (char *slash; (slash = strrchr(path, '/'));) {
		*slash = '\0';

		const char *most =
			kernel_read(kernel, arena_join(arena, path, "/memory.max"), arena);
		const char *uses =
			kernel_read(kernel, arena_join(arena, path, "/memory.stat"), arena);

		if (!most || !uses || starts_with(most, "max"))
			continue;

		/* The cache of files makes way, so it is not counted. */
		uint64_t limit = strtoull(most, NULL, 10);
		uint64_t used = number_after(uses, "anon ") + number_after(uses, "\nshmem ") +
				number_after(uses, "\nslab_unreclaimable ");
		uint64_t room = used < limit ? limit - used : 0;

		if (room < least)
			least = room;
	}
	return least;
}

static uint64_t available_bytes(const struct kernel *kernel, struct arena *arena)
{
	const char *memory = kernel_read(kernel, "/proc/meminfo", arena);

	if (!memory)
		return UINT64_MAX;

	uint64_t machine = number_after(memory, "MemAvailable:") << 10;
	uint64_t cgroup = room_in_cgroups(kernel, arena);

	return machine < cgroup ? machine : cgroup;
}

/* Distributions port these features back, so the index tells. Without one, the worst is assumed. */
static void learn_features(struct budget *budget, struct question *question)
{
	const struct module *vmlinux = indexes_vmlinux(question->indexes);

	budget->pools_per_cpu = !vmlinux || indexes_kernel_has(question->indexes, "objpool_init",
							       NAMED_CODE, question->arena);
	budget->link_has_pool = !indexes_kernel_has(question->indexes, "fprobe_return", NAMED_CODE,
						    question->arena);
	budget->event_files = !indexes_kernel_has(question->indexes, "eventfs_create_dir",
						  NAMED_CODE, question->arena);
}

struct budget machine_budget(const struct kernel *kernel, struct question *question, uint64_t given)
{
	struct arena *arena = question->arena;
	uint64_t share = available_bytes(kernel, arena) / SHARE_OF_AVAILABLE;

	/* /proc/loadavg reads: 0.10 0.20 0.30 RUNNING/THREADS LAST-PID */
	const char *load = kernel_read(kernel, "/proc/loadavg", arena);
	struct budget budget = { .bytes = DEFAULT_BUDGET,
				 .origin = "the default",
				 .possible_cpus = count_cpus(kernel, "possible", arena),
				 .online_cpus = count_cpus(kernel, "online", arena),
				 .threads = number_after(load, "/"),
				 .page = (uint64_t)sysconf(_SC_PAGESIZE) };

	if (given) {
		budget.bytes = given;
		budget.origin = "as given";
	} else if (share < budget.bytes) {
		budget.bytes = share;
		budget.origin = "a tenth of what is available";
	}
	learn_features(&budget, question);

	/*
	 * Links lost their pool in Linux 6.14, and with it most registers. x86-64 got the stack
	 * pointer back in 6.18, but with a wrong value until 7.0.
	 */
	budget.link_has_stack =
		budget.link_has_pool ||
		(question->indexes->arch && text_is(question->indexes->arch->name, "x86_64") &&
		 !kernel_is_older(kernel, "7.0", arena));
	return budget;
}

uint64_t power_of_two_from(uint64_t number)
{
	uint64_t power = 1;

	while (power < number)
		power *= 2;
	return power;
}

uint64_t pool_bytes(const struct budget *budget, uint64_t slots)
{
	uint64_t cpus = budget->possible_cpus;

	if (!budget->pools_per_cpu)
		return slots * FOR_RETURN_SLOT;

	uint64_t part = (power_of_two_from(slots) + 2) * sizeof(uint64_t) +
			(slots + cpus - 1) / cpus * FOR_RETURN_SLOT;
	uint64_t pages = (part + budget->page - 1) / budget->page;

	/* A page has a word in its area's list, and one in a page table. */
	return cpus * (pages * (budget->page + 2 * sizeof(uint64_t)) + FOR_MAPPED_AREA);
}

const char *mebibytes(uint64_t bytes, struct arena *arena)
{
	return arena_printf(arena, "%.1f MiB", (double)bytes / MIB);
}

bool budget_allows_added_returns(const struct budget *budget, uint64_t probes,
				 struct question *question)
{
	uint64_t slots = 2 * budget->possible_cpus;
	uint64_t bytes =
		probes *
		pool_bytes(budget, slots > FEWEST_DEFAULT_SLOTS ? slots : FEWEST_DEFAULT_SLOTS);

	return bytes <= budget->bytes ||
	       fail(question->error, ERROR_LIMIT,
		    "%" PRIu64
		    " return probes would take about %s of the kernel's memory, with %" PRIu64
		    " possible CPUs, and the budget is %s (%s); add fewer, or raise it with --max-memory MIB",
		    probes, mebibytes(bytes, question->arena), budget->possible_cpus,
		    mebibytes(budget->bytes, question->arena), budget->origin);
}
