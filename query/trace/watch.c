#include "query/trace/watch.h"

#include <inttypes.h>
#include <unistd.h>

#include "query/bpf/terms.h"
#include "query/bpf/watch.h"
#include "query/engine/bpf/snapshot.h"
#include "query/events/define.h"
#include "query/events/names.h"
#include "query/expr/resolve.h"
#include "query/sites/modules.h"
#include "schema/base/text.h"

/* Fills in the watch's object, as a site has it. */
static bool locate(struct question *question, const struct site *site, struct watch *watch)
{
	const char *text = watch->argument.text;
	struct resolver resolver = { .question = question, .site = site, .text = text };
	struct value *object = &watch->object;

	if (!resolve_expression(&resolver, watch->argument.expression, object))
		return fail(
			question->error, question->error->code, "%s%s", question->error->message,
			resolver.unknown ? variable_suggestions(question, site, resolver.unknown)
					 : "");

	uint64_t bits = object->bit_size;

	if (!bits && value_has_type(object))
		bits = 8 * type_shape(question, object->typed).size;

	struct storage storage = value_storage(question, object, bits ? bits : 8);

	if (storage.kind != STORAGE_MEMORY || !bits)
		return fail(
			question->error, ERROR_UNAVAILABLE,
			"%s is no object in memory whose size is known; name a variable or a member, or write *(TYPE *)ADDRESS",
			text);
	if (storage.shift + bits > UINT64_C(8) * MAX_WATCHED)
		return fail(
			question->error, ERROR_LIMIT,
			"%s has %" PRIu64
			" bytes, and the debug registers can watch %d; name a member or an element",
			text, bits / 8, MAX_WATCHED);
	watch->address = storage.term;
	watch->shift = (uint32_t)storage.shift;
	watch->size = (uint32_t)(storage.shift + bits + 7) / 8;
	return true;
}

static bool locate_at_hits(struct question *question, event_vec *events, struct watch *watch)
{
	uint32_t sites = 0, located = 0;

	vec_each (event, events) {
		if (event->fields.count)
			return fail(
				question->error, ERROR_USAGE,
				"with --watch, --from takes a point and a filter, but no arguments");
		vec_each (probe, &event->probes) {
			struct watch own = *watch;

			sites++;
			if (locate(question, &probe->site, &own) && !located++)
				*watch = own;
		}
	}
	if (located && located < sites)
		question_warn(question, "%u of the %u sites of --from cannot start the watch: %s",
			      sites - located, sites, question->error->message);
	return located;
}

static bool is_per_cpu(const struct watch *watch)
{
	return !watch->waits && watch->address->kind == TERM_PER_CPU && !watch->address->right;
}

static const struct term *copy_address(struct arena *arena, const struct watch *watch, uint32_t cpu)
{
	struct term address = *watch->address;

	if (is_per_cpu(watch))
		address.right = term_new(arena, (struct term){ .offset = cpu });
	return term_new(arena, address);
}

/* Without --from, probedex works the address out itself, before any program has started. */
static bool check_context(struct question *question, const struct site *site,
			  const struct watch *watch)
{
	struct bpf_data data = { .question = question,
				 .machine = bpf_machine_of(question->indexes->arch) };
	struct compiler trial = compiler_new(&data, site);

	trial.variable = watch->argument.text;
	if (!compile_term(&trial, copy_address(question->arena, watch, 0), 64))
		return false;
	if (data.asks_task)
		return fail(
			question->error, ERROR_UNAVAILABLE,
			"%s depends on the running task, which would be probedex itself; add --from with a point that the task passes, such as --from sched:sched_process_exec",
			watch->argument.text);
	if (data.asks_cpu)
		return fail(
			question->error, ERROR_UNAVAILABLE,
			"%s depends on the CPU that probedex happens to run on; name one with per_cpu(), or add --from",
			watch->argument.text);
	return true;
}

const struct module *watch_module(const struct watch *watch)
{
	const struct term *base =
		watch->address->kind == TERM_PER_CPU ? watch->address->left : watch->address;

	return base->kind == TERM_ADDRESS ? base->module : NULL;
}

static void warn_of_limits(struct question *question, const struct watch *watch)
{
	const char *text = watch->argument.text;

	if (!watch_module(watch))
		question_warn(
			question,
			"%s is watched at its address, even if that memory is freed and used for something else",
			text);
	if (is_per_cpu(watch))
		question_warn(
			question,
			"each CPU watches its own %s, so a write to another's is missed; per_cpu() names one copy for all to watch",
			text);
}

bool watch_define(struct question *question, const char *text, event_vec *events,
		  struct watch *watch)
{
	struct probe probe = { .site = { .function = "", .attachment = ATTACH_WATCHPOINT } };
	struct definition *definition = arena_new(question->arena, struct definition);

	*watch = (struct watch){ .waits = events->count };
	if (!argument_parse(text_trimmed(question->arena, text), question->arena, &watch->argument,
			    question->error) ||
	    !module_if_named(question, question->options.module, &probe.site.module))
		return false;
	if (watch->argument.kind != ARGUMENT_VALUE)
		return fail(question->error, ERROR_SYNTAX, "--watch takes one variable or member");
	if (!probe.site.module)
		probe.site.module = indexes_vmlinux(question->indexes);
	if (watch->waits && !locate_at_hits(question, events, watch))
		return false;
	if (!watch->waits &&
	    (!locate(question, &probe.site, watch) || !check_context(question, &probe.site, watch)))
		return false;
	watch->copies = is_per_cpu(watch) ? (uint32_t)sysconf(_SC_NPROCESSORS_CONF) : 1;
	if (watch_module(watch))
		question_involve(question, watch_module(watch));
	warn_of_limits(question, watch);

	probe.place.text = watch->argument.text;
	definition->event = definition->point.function =
		watch->argument.name ? watch->argument.name
				     : argument_natural_name(question, &watch->argument, 0);

	/* A write to a neighbour rewrites the bitfield's bytes too, and looks no different. */
	if (watch->object.bit_size)
		definition->filter = filter_parse("old != new", question->arena, question->error);
	return events_define_at(question, definition, &(probe_vec){ &probe, 1, 1 }, events);
}

static bool add_value(struct question *question, const struct watch *watch, const char *name,
		      const struct term *address, struct traced_site *site)
{
	struct argument *argument =
		arena_copy(question->arena, &watch->argument, sizeof(watch->argument));
	struct traced_argument traced = { .name = name, .argument = argument };
	struct value value = { .typed = watch->object.typed,
			       .storage = { .kind = STORAGE_MEMORY, .term = address },
			       .bit_offset = watch->shift,
			       .bit_size = watch->object.bit_size,
			       .name = name };

	argument->name = name;
	if (!traced_argument_finish(question, &site->probe->site, &value, &traced))
		return false;
	vec_push(question->arena, &site->arguments, traced);
	return true;
}

bool watch_plan_values(struct question *question, const struct watch *watch, traced_site_vec *sites)
{
	return add_value(question, watch, "old", watched_before(question->arena),
			 vec_last(sites)) &&
	       add_value(question, watch, "new", watched_after(question->arena), vec_last(sites));
}

void watch_plan_address(struct question *question, const struct watch *watch,
			traced_site_vec *sites)
{
	vec_each (site, sites) {
		struct watch own = *watch;

		if (site->event->role != ROLE_WATCH_START)
			continue;
		if (!locate(question, &site->probe->site, &own) || own.size != watch->size ||
		    own.shift != watch->shift)
			site->dropped = true;

		struct display *address = arena_new(question->arena, struct display);

		*address = display_of_address(question->arena, own.address, watch->argument.text);
		vec_push(question->arena, &site->arguments,
			 (struct traced_argument){ "address", &watch->argument, NULL, address });
	}
}

bool watch_addresses(struct question *question, const struct kernel *kernel,
		     const struct watch *watch, u64_vec *addresses)
{
	struct error *error = question->error;
	term_vec copies = { 0 };

	for (uint32_t cpu = 0; cpu < watch->copies; cpu++)
		vec_push(question->arena, &copies, copy_address(question->arena, watch, cpu));
	return snapshot_numbers(question, kernel, snapshot_per_cpu(question, kernel), copies,
				addresses) ||
	       fail(error, error->code, "%s has no address now: %s", watch->argument.text,
		    error->message);
}

bool watch_check_address(struct question *question, const struct kernel *kernel,
			 const struct watch *watch, uint64_t address)
{
	if ((int64_t)address >= 0)
		return fail(question->error, ERROR_UNAVAILABLE,
			    "its address, %#" PRIx64 ", is not the kernel's memory", address);
	if (watch_module(watch))
		return true;

	struct range per_cpu = snapshot_per_cpu(question, kernel);

	if (address >= per_cpu.start && address < per_cpu.end)
		return fail(
			question->error, ERROR_UNAVAILABLE,
			"its address, %#" PRIx64
			", may be a __percpu pointer; follow that with this_cpu_ptr() or per_cpu_ptr()",
			address);
	return true;
}
