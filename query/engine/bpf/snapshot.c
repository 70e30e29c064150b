/* The value is compiled as for a hit, into a program that the kernel runs when it is asked to. */
#include "query/engine/bpf/snapshot.h"

#include <sched.h>
#include <unistd.h>

#include "query/decode/decode.h"
#include "query/engine/bpf/maps.h"
#include "query/expr/snippets.h"
#include "query/sites/modules.h"

static const struct resolved *resolve_anywhere(struct question *question,
					       const struct argument *argument, struct site *site)
{
	*site = (struct site){ .function = "" };
	if (!module_if_named(question, question->options.module, &site->module))
		return NULL;
	if (!site->module)
		site->module = indexes_vmlinux(question->indexes);
	if (argument->kind != ARGUMENT_VALUE) {
		error_set(question->error, ERROR_SYNTAX,
			  "%s exists only at a probe; name a global variable", argument->text);
		return NULL;
	}

	const struct resolved *resolved = argument_resolve(question, site, ROLE_HIT, argument);

	question_adopt(question, &resolved->diagnostics);
	if (!resolved->why_not)
		return resolved;
	error_set(question->error, resolved->code, "%s%s", resolved->why_not,
		  resolved->unknown ? variable_suggestions(question, site, resolved->unknown) : "");
	return NULL;
}

static bool place_symbols(const struct kernel *kernel, const struct bpf_data *data,
			  struct bpf_objects *objects)
{
	struct question *question = data->question;
	struct load_map load_map;

	if (!data->addresses.count)
		return true;
	if (!load_map_read_start(&load_map, kernel, question))
		return false;
	vec_each (module, &question->diagnostics.modules) {
		if (kernel_compare(kernel, *module, question->arena, question->error) !=
		    MODULE_MATCHES)
			return false;
		bpf_maps_place(objects, data, &load_map, *module, question->arena);
	}
	return true;
}

/* The kernel runs the program on the caller's CPU, so the caller stays on one to know which. */
static bool run_on_one_cpu(struct bpf_objects *objects, const struct assembler *program,
			   uint32_t *cpu)
{
	enum { MOST_CPUS = 8192 };
	cpu_set_t allowed[MOST_CPUS / CPU_SETSIZE], one[MOST_CPUS / CPU_SETSIZE] = { 0 };

	*cpu = (uint32_t)sched_getcpu();
	CPU_SET_S(*cpu, sizeof(one), one);
	if (sched_getaffinity(0, sizeof(allowed), allowed) ||
	    sched_setaffinity(0, sizeof(one), one))
		return fail(objects->question->error, ERROR_KERNEL,
			    "cannot stay on one CPU to read its data: %m; name one with per_cpu()");

	bool ok = bpf_run_once(objects, program);

	sched_setaffinity(0, sizeof(allowed), allowed);
	return ok;
}

static bool snapshot_read(struct question *question, struct addresses *addresses,
			  struct range per_cpu, const struct site *site,
			  const struct display *display, struct snapshot *snapshot)
{
	struct bpf_data data = { .question = question,
				 .machine = bpf_machine_of(question->indexes->arch),
				 .per_cpu_pointers = per_cpu };
	struct bpf_objects objects = { .question = question };
	DEFER(bpf_objects_close, &objects);
	struct probe_program program;
	struct display copy;

	if (!snapshot_program(&program, &data, site, display, &copy) || !question_intact(question))
		return false;

	size_t size = bpf_scratch_size(&data);

	if (!bpf_objects_share(&objects, &data) ||
	    !bpf_objects_map(&objects, MAP_SCRATCH, BPF_MAP_TYPE_ARRAY, sizeof(uint32_t), size,
			     1) ||
	    !place_symbols(addresses->kernel, &data, &objects))
		return false;
	snapshot->of_task = data.asks_task;
	snapshot->of_cpu = data.asks_cpu;
	if (!(data.asks_cpu ? run_on_one_cpu(&objects, program.compiler.out, &snapshot->cpu)
			    : bpf_run_once(&objects, program.compiler.out)))
		return false;
	if (program.record.needs_addresses && !addresses->loaded && !addresses_load(addresses))
		return false;

	const struct bpf_scratch *scratch = bpf_maps_scratch(&objects, size);
	struct decoder decoder = { .record = { (const uint8_t *)&scratch->header,
					       data.record_size },
				   .slots = program.record.slots.at,
				   .word = question->indexes->word,
				   .time = kernel_clock(addresses->kernel),
				   .addresses = addresses,
				   .arena = question->arena };

	snapshot->value = decode_value(&decoder, &copy);
	return true;
}

bool snapshot_numbers(struct question *question, const struct kernel *kernel, struct range per_cpu,
		      term_vec terms, u64_vec *numbers)
{
	struct site site = { .module = indexes_vmlinux(question->indexes), .function = "" };
	struct addresses addresses;
	struct snapshot snapshot;

	addresses_init(&addresses, kernel, question);
	DEFER(addresses_free, &addresses);

	vec_each (term, &terms) {
		struct display display = display_of_address(question->arena, *term, "the value");

		if (!*term ||
		    !snapshot_read(question, &addresses, per_cpu, &site, &display, &snapshot))
			return false;
		if (snapshot.value.kind != DATUM_HEX)
			return fail(question->error, ERROR_UNAVAILABLE,
				    "a pointer on the way to it is not valid");
		vec_push(question->arena, numbers, snapshot.value.number);
	}
	return true;
}

/* Gives NULL if the section is linked at 0, where no real address is. */
static const struct section *per_cpu_section(const struct module *vmlinux)
{
	vec_each (section, &vmlinux->object.sections)
		if (section->flags & SECTION_PER_CPU && section->address + vmlinux->object.base)
			return section;
	return NULL;
}

struct range snapshot_per_cpu(struct question *question, const struct kernel *kernel)
{
	const struct module *vmlinux = indexes_vmlinux(question->indexes);
	const struct section *section = vmlinux ? per_cpu_section(vmlinux) : NULL;
	u64_vec numbers = { 0 };

	if (!section)
		return (struct range){ 0 };

	/* Warnings from here are dropped, and a failure only leaves the range empty. */
	struct trial trial = trial_begin(question);
	struct snippets snippets = snippets_of_kernel(question);
	struct term start = { .kind = TERM_ADDRESS, .module = vmlinux, .number = section->address };
	struct term page = { .offset = sysconf(_SC_PAGESIZE) };

	snippets_define(&snippets, "start", term_new(question->arena, start));
	snippets_define(&snippets, "page", term_new(question->arena, page));

	/* An address alone would be looked up after the run, which takes all of kallsyms. */
	const struct term *asked[] = {
		snippet_term(&snippets, "start | 0"),
		snippet_term(
			&snippets,
			"(char *)pcpu_first_chunk->base_addr - (char *)pcpu_base_addr + pcpu_first_chunk->nr_pages * page")
	};
	bool known = snapshot_numbers(question, kernel, (struct range){ 0 },
				      (term_vec){ asked, 2, 2 }, &numbers) &&
		     numbers.at[1] <= INT32_MAX;

	trial_undo(&trial);
	return known ? (struct range){ numbers.at[0], numbers.at[0] + numbers.at[1] }
		     : (struct range){ 0 };
}

bool snapshot_take(struct question *question, struct addresses *addresses,
		   const struct argument *argument, struct snapshot *snapshot)
{
	struct site site;
	const struct resolved *resolved = resolve_anywhere(question, argument, &site);

	if (!resolved)
		return false;
	snapshot->c_type = resolved->formatted->c_type;
	return snapshot_read(question, addresses, snapshot_per_cpu(question, addresses->kernel),
			     &site, resolved->display, snapshot);
}
