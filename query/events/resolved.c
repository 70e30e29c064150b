#include "query/events/resolved.h"

#include "query/bpf/record.h"
#include "query/expr/names.h"
#include "query/expr/resolve.h"
#include "query/kprobe/lower.h"
#include "query/kprobe/record.h"

static bool lower_added(struct question *question, const struct site *site,
			struct resolved *resolved)
{
	if (!fetch_lower(question, site, resolved->formatted, &resolved->fetch))
		return false;
	resolved->bulky = resolved->fetch.format.count && !resolved->formatted->format.count;
	return true;
}

static bool try_engine(struct question *question, const struct site *site, enum backend backend,
		       const struct display *display, struct display *copy)
{
	if (backend == BACKEND_TRACEFS)
		return display_record(question, site, display, &(struct fetch_slots){ 0 }, copy);

	struct bpf_data data = { .question = question,
				 .machine = bpf_machine_of(question->indexes->arch) };
	struct site attached = *site;

	if (site->tracepoint && display_has_term(display, term_reads_event, NULL))
		attached.attachment = ATTACH_EVENT;

	struct compiler compiler = compiler_new(&data, &attached);

	return data.machine && display_compile(&compiler, display, &(struct bpf_record){ 0 }, copy);
}

/* Whether the value can be recorded by itself. A trace records it beside the site's others. */
static bool lower_traced(struct question *question, const struct site *site, enum backend backend,
			 struct resolved *resolved)
{
	struct display *display = arena_new(question->arena, struct display), recorded;

	if (!display_of(question, site, resolved->formatted, display) ||
	    !try_engine(question, site, backend, display, &recorded))
		return false;
	resolved->display = display;
	resolved->bulky = display_is_bulky(display);
	vec_each (item, &recorded.items)
		resolved->partial |= item->kind == DISPLAY_ABSENT;
	return true;
}

/* Completes `resolved` and ends the trial. `value` is NULL if finding it has failed. */
static const struct resolved *finish(struct question *question, const struct site *site,
				     const struct value *value, struct resolved *resolved,
				     const struct trial *trial)
{
	struct formatted *formatted = arena_alloc(question->arena, sizeof(*formatted));
	bool readable = false;

	if (value && format_apply(question, site, value, resolved->argument, formatted)) {
		resolved->formatted = formatted;
		readable = is_traced(question) ? lower_traced(question, site,
							      question->options.backend, resolved)
					       : lower_added(question, site, resolved);
	}
	if (!readable) {
		resolved->why_not = arena_strdup(question->arena, question->error->message);
		resolved->code = question->error->code;
	}
	resolved->diagnostics = trial_undo(trial);
	return resolved;
}

const struct resolved *argument_resolve(struct question *question, const struct site *site,
					enum event_role role, const struct argument *argument)
{
	struct resolved *resolved = arena_new(question->arena, struct resolved);
	struct trial trial = trial_begin(question);
	struct resolver resolver = {
		.question = question, .site = site, .text = argument->text, .role = role
	};
	struct value value;
	bool found = resolve_argument(&resolver, argument, &value);

	resolved->argument = argument;
	resolved->unknown = resolver.unknown;
	return finish(question, site, found ? &value : NULL, resolved, &trial);
}

const struct resolved *variable_resolve(struct question *question, const struct site *site,
					const struct found_variable *found)
{
	struct resolved *resolved = arena_new(question->arena, struct resolved);
	struct trial trial = trial_begin(question);
	struct value value = variable_value(question, site, found);

	resolved->argument = argument_of_variable(question->arena, found->variable->name);
	return finish(question, site, &value, resolved, &trial);
}

static bool could_trace(struct question *question, const struct site *site, enum backend backend,
			const struct resolved *resolved)
{
	struct trial trial = trial_begin(question);
	bool readable = lower_traced(question, site, backend,
				     &(struct resolved){ .formatted = resolved->formatted });

	trial_undo(&trial);
	return readable;
}

const char *resolved_if_traced(struct question *question, const struct site *site,
			       const struct resolved *resolved)
{
	enum backend backend = question->options.backend;

	if (!resolved->formatted || backend == BACKEND_BPF)
		return "";
	if (backend == BACKEND_ADDED && could_trace(question, site, BACKEND_TRACEFS, resolved))
		return "; --trace can show it";
	if (!site->module || !could_trace(question, site, BACKEND_BPF, resolved))
		return "";
	return backend == BACKEND_ADDED
		       ? "; --trace can show it"
		       : arena_printf(question->arena, "; the BPF engine can show it, but %s",
				      question->options.why_no_bpf);
}
