/* The value is compiled as for a hit, into a program that the kernel runs when it is asked to. */
#include "query/trace/snapshot.h"

#include "query/bpf/programs.h"
#include "query/sites/modules.h"
#include "query/trace/bpf_objects.h"
#include "query/trace/decode.h"

static const struct resolved *resolve_anywhere(struct question *question,
					       const struct argument *argument, struct site *site)
{
	*site = (struct site){ .function = "" };
	if (!module_of_option(question, &site->module))
		return NULL;
	if (!site->module)
		site->module = indexes_vmlinux(question->indexes);
	if (argument->kind != ARGUMENT_VALUE) {
		error_set(question->error, ERROR_SYNTAX,
			  "%s exists only at a probe; name a global variable", argument->text);
		return NULL;
	}

	const struct resolved *resolved = argument_resolve(question, site, argument);

	question_adopt(question, &resolved->remarks);
	if (resolved->why_not)
		error_set(question->error, resolved->code, "%s%s", resolved->why_not,
			  resolved->unknown
				  ? variable_suggestions(question, site, resolved->unknown)
				  : "");
	return resolved->why_not ? NULL : resolved;
}

static bool place_symbols(const struct kernel *kernel, const struct bpf_data *data,
			  struct bpf_objects *objects)
{
	struct question *question = data->question;
	struct layout layout;

	if (!layout_read_start(&layout, kernel, question))
		return false;
	vec_each (module, &question->remarks.involved) {
		if (kernel_compare(kernel, *module, question->arena, question->error) !=
		    MODULE_MATCHES)
			return false;
		bpf_objects_place(objects, data, &layout, *module, question->arena);
	}
	return true;
}

bool snapshot_read(struct question *question, struct addresses *addresses, const struct site *site,
		   const struct display *display, struct datum *value)
{
	struct bpf_data data = { .question = question,
				 .machine = bpf_machine_of(question->indexes->arch) };
	CLEANUP(bpf_objects_close) struct bpf_objects objects = { .question = question };
	struct probe_program program;
	struct display copy;

	if (!snapshot_program(&program, &data, site, display, &copy) || !question_intact(question))
		return false;

	size_t size = sizeof(struct bpf_scratch) + data.record_size;

	if (!bpf_objects_share(&objects, &data) ||
	    !bpf_objects_map(&objects, MAP_SCRATCH, BPF_MAP_TYPE_ARRAY, sizeof(uint32_t), size,
			     1) ||
	    !place_symbols(addresses->kernel, &data, &objects) ||
	    !bpf_run_once(&objects, program.compiler.out) ||
	    (program.record.needs_addresses && !addresses->loaded && !addresses_load(addresses)))
		return false;

	const struct bpf_scratch *scratch = bpf_objects_scratch(&objects, size);
	struct decoder decoder = { .record = { (const uint8_t *)&scratch->header,
					       data.record_size },
				   .slots = program.record.slots.at,
				   .word = question->indexes->word,
				   .time = kernel_clock(addresses->kernel),
				   .addresses = addresses,
				   .arena = question->arena };

	*value = decode_value(&decoder, &copy);
	return true;
}

bool snapshot_take(struct question *question, struct addresses *addresses,
		   const struct argument *argument, struct snapshot *snapshot)
{
	struct site site;
	const struct resolved *resolved = resolve_anywhere(question, argument, &site);

	snapshot->c_type = resolved ? resolved->formatted->c_type : "";
	return resolved &&
	       snapshot_read(question, addresses, &site, resolved->display, &snapshot->value);
}
