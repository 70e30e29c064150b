#include "query/engine/budget.h"

#include <inttypes.h>
#include <sys/resource.h>

#include "query/syntax/limits.h"
#include "schema/base/text.h"

/* By default: the calls that one return probe has room for, and that all have together. */
enum { LEAST_ACTIVE = 512, ALL_ACTIVE = 1 << 20 };

/* Neither is halved below this to fit the budget. */
enum { FEWEST_ACTIVE = 256, SMALLEST_BUFFER = 256 << 10 };

/*
 * What the kernel takes for each thing, in bytes, with the waste of its allocators. The guest suite
 * `server` holds the sums against the kernel's own count.
 */
enum {
	FOR_ANY_TRACE = 1 * MIB,
	FOR_ANY_TRACE_AND_CPU = 48 << 10, /* mostly perf's buffers for an event's record */
	FOR_KPROBE = 1 << 10,
	FOR_EVENT = 8 << 10,
	FOR_EVENT_FILES = 8 << 10,
	FOR_PROGRAM = 12 << 10,
	FOR_INSTRUCTION = 16,
	FOR_COUNTERS_OF_CPU = 48, /* of a kprobe, an event or a program */
	FOR_LINKED_FUNCTION = 192,
	FOR_SHADOW_STACK = 4 << 10, /* of each thread, where a link on returns has no pool */
};

/* Files besides those of a demand: indexes, signals, maps, and those that are read in passing. */
enum { SPARE_FILES = 32 };

struct budget budget_of(const struct kernel *kernel, struct question *question,
			const struct trace_options *options)
{
	struct budget budget = machine_budget(kernel, question, options->max_memory);

	budget.bytes -= options->memory_held < budget.bytes ? options->memory_held : budget.bytes;
	return budget;
}

uint64_t budget_link_bytes(const struct budget *budget, uint64_t functions)
{
	if (!functions)
		return 0;
	if (budget->link_has_pool)
		return functions * FOR_LINKED_FUNCTION +
		       pool_bytes(budget, 2 * functions * budget->possible_cpus);
	return functions * FOR_LINKED_FUNCTION +
	       (budget->threads + budget->possible_cpus) * FOR_SHADOW_STACK;
}

enum estimate_part { PART_PROBES, PART_RETURNS, PART_BUFFERS, PART_TABLES, PARTS };

struct estimate {
	uint64_t parts[PARTS];
	uint64_t total;
};

static struct estimate estimate_of(const struct budget *budget, const struct demand *demand)
{
	uint64_t counters = budget->possible_cpus * FOR_COUNTERS_OF_CPU;
	uint64_t event = FOR_EVENT + (budget->event_files ? FOR_EVENT_FILES : 0);
	uint64_t buffers = demand->buffers * demand->buffer_bytes;
	struct estimate estimate = { 0 };

	estimate.parts[PART_PROBES] = demand->kprobes * (FOR_KPROBE + counters) +
				      demand->events * (event + counters) +
				      demand->programs * (FOR_PROGRAM + counters) +
				      demand->instructions * FOR_INSTRUCTION +
				      demand->linked_entries * FOR_LINKED_FUNCTION;
	if (demand->linked_entries && !demand->linked_returns && !budget->link_has_pool)
		estimate.parts[PART_PROBES] += budget_link_bytes(budget, 1);
	estimate.parts[PART_RETURNS] =
		demand->return_probes * pool_bytes(budget, demand->max_active) +
		budget_link_bytes(budget, demand->linked_returns);

	/* Each page of a buffer has a descriptor. */
	estimate.parts[PART_BUFFERS] = buffers + buffers / 32;
	estimate.parts[PART_TABLES] =
		demand->tables + FOR_ANY_TRACE + budget->possible_cpus * FOR_ANY_TRACE_AND_CPU;
	for (int part = 0; part < PARTS; part++)
		estimate.total += estimate.parts[part];
	return estimate;
}

static bool refuse(const struct budget *budget, const struct estimate *estimate, const char *amount,
		   struct question *question)
{
	static const char *const advice[] = {
		[PART_PROBES] = "for probes; trace fewer sites",
		[PART_RETURNS] = "for return probes; trace fewer returns, lower --max-active",
		[PART_BUFFERS] = "for buffers; lower --buffer",
		[PART_TABLES] = "for tables; lower --max-keys or --max-spans, show fewer values",
	};
	int largest = 0;

	for (int part = 1; part < PARTS; part++)
		if (estimate->parts[part] > estimate->parts[largest])
			largest = part;
	return fail(
		question->error, ERROR_LIMIT,
		"this trace would take %s %s of the kernel's memory, with %" PRIu64
		" possible CPU%s, and its budget is %s (%s). Most of that is %s, or raise the budget with --max-memory MIB",
		amount, mebibytes(estimate->total, question->arena), budget->possible_cpus,
		plural(budget->possible_cpus), mebibytes(budget->bytes, question->arena),
		budget->origin, advice[largest]);
}

bool budget_allows_kprobes(const struct budget *budget, uint64_t kprobes, struct question *question)
{
	struct estimate estimate =
		estimate_of(budget, &(struct demand){ .kprobes = kprobes, .programs = kprobes });

	return estimate.total <= budget->bytes || refuse(budget, &estimate, "at least", question);
}

/* Every thread may be waiting in the function, whether it is traced or not. */
static uint32_t usual_max_active(const struct budget *budget, uint64_t return_probes)
{
	uint64_t most = 2 * budget->threads;

	if (return_probes && most > ALL_ACTIVE / return_probes)
		most = ALL_ACTIVE / return_probes;
	if (most < LEAST_ACTIVE)
		return LEAST_ACTIVE;
	return most < MAX_ACTIVE ? (uint32_t)most : MAX_ACTIVE;
}

bool budget_suits_link(const struct budget *budget, uint64_t functions)
{
	return budget_link_bytes(budget, functions) <= budget->bytes / 2 &&
	       (!budget->link_has_pool ||
		2 * functions * budget->possible_cpus >= usual_max_active(budget, 1));
}

/* Halves whichever takes more. False if neither may be halved. */
static bool economise(const struct trace_options *options, const struct estimate *estimate,
		      struct demand *demand)
{
	bool buffers_can = !options->buffer_kb && demand->buffer_bytes / 2 >= SMALLEST_BUFFER;
	bool returns_can =
		!options->max_active && demand->return_probes && demand->max_active > FEWEST_ACTIVE;
	bool returns_take_more = estimate->parts[PART_RETURNS] > estimate->parts[PART_BUFFERS];

	if (returns_can && (returns_take_more || !buffers_can))
		demand->max_active = (uint32_t)power_of_two_from(demand->max_active) / 2;
	else if (buffers_can)
		demand->buffer_bytes /= 2;
	return returns_can || buffers_can;
}

/* The soft limit of open files is often far below what a process may ask for. */
static bool allow_files(uint64_t files, struct error *error)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
		return fail(error, ERROR_KERNEL, "cannot read the limit of open files: %m");
	limit.rlim_cur = limit.rlim_max;
	if (limit.rlim_max >= files && setrlimit(RLIMIT_NOFILE, &limit) == 0)
		return true;
	return fail(error, ERROR_LIMIT,
		    "this trace needs up to %" PRIu64 " open files, and the limit is %" PRIu64
		    "; raise that with ulimit -n",
		    files, (uint64_t)limit.rlim_max);
}

bool budget_fit(const struct budget *budget, const struct trace_options *options,
		struct demand *demand, struct question *question)
{
	struct arena *arena = question->arena;
	struct estimate estimate;

	demand->max_active = options->max_active ? (uint32_t)options->max_active
						 : usual_max_active(budget, demand->return_probes);
	while ((estimate = estimate_of(budget, demand)).total > budget->bytes)
		if (!economise(options, &estimate, demand))
			return refuse(budget, &estimate, "about", question);
	question_note(
		question,
		"the trace takes about %s of the kernel's memory, and its budget is %s (%s): %s for buffers, %s for probes, %s for returns and %s for tables",
		mebibytes(estimate.total, arena), mebibytes(budget->bytes, arena), budget->origin,
		mebibytes(estimate.parts[PART_BUFFERS], arena),
		mebibytes(estimate.parts[PART_PROBES], arena),
		mebibytes(estimate.parts[PART_RETURNS], arena),
		mebibytes(estimate.parts[PART_TABLES], arena));
	return options->dry_run || allow_files(demand->files + SPARE_FILES, question->error);
}
