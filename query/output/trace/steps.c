#include "query/output/trace/steps.h"

#include <inttypes.h>

#include "query/output/values.h"
#include "query/term/errnos.h"
#include "schema/base/text.h"

/* A loop is folded if it has so many rounds, and at most so many steps in each. */
enum { FEWEST_ROUNDS = 5, LONGEST_ROUND = 64, FIRST_ROUNDS = 2 };

static const char *const endings[] = {
	[CALL_UNDER_WAY] = "(it had not returned when the trace ended)",
	[CALL_RETURNED] = "returns",
	[CALL_LEFT] = "(its return was not seen)",
	[CALL_TASK_ENDED] = "(its task ended)",
	[CALL_GIVEN_UP] = "(too many calls were under way, so this one was not followed further)",
};

static const char *line_text(const struct stepped *function, uint32_t line, struct arena *arena)
{
	return line && line <= function->source.lines.count
		       ? text_trimmed(arena, function->source.lines.at[line - 1])
		       : "";
}

static void print_values(FILE *out, const char *before, const datum_vec *values,
			 struct arena *arena)
{
	datum_vec named = *values;

	/* The errors that never leave the kernel have numbers that few people know. */
	vec_detach(arena, &named);
	vec_each (value, &named)
		if (-value->number >= FIRST_INTERNAL_ERRNO)
			*value = datum_as_error(value, arena);

	struct datum record = datum_record(&named);

	fputs(values->count ? before : "", out);
	print_items(out, &record, " ");
	putc('\n', out);
}

/* Prints FILE:LINE, the line's text if there is source, the values that changed, and a newline. */
static void print_step(FILE *out, const struct stepped *function, const struct step *step,
		       struct arena *arena)
{
	const char *text = line_text(function, step->line, arena);

	print_name(out, function->path);
	fprintf(out, ":%u%s%s", step->line, step->unsure ? " " UNSURE_MARK : "", *text ? "  " : "");
	while (*text) {
		size_t length = *text == '\t' ? 0 : printable_length((const uint8_t *)text);

		if (length)
			fwrite(text, 1, length, out);
		else
			putc(' ', out);
		text += length ? length : 1;
	}
	print_values(out, function->source.lines.count ? "  // " : "  ", &step->changed, arena);
}

static bool is_alike(const struct step *a, const struct step *b)
{
	return a->line == b->line && a->unsure == b->unsure &&
	       (a->call ? a->call->function : NULL) == (b->call ? b->call->function : NULL);
}

/* Gives the period of the loop that covers the most steps from `start`, or 0 if none does. */
static uint32_t find_loop(const struct stepped_call *call, uint32_t start, uint32_t *rounds)
{
	const struct step *steps = call->steps.at + start;
	uint32_t left = call->steps.count - start, best = 0;

	*rounds = 0;
	for (uint32_t period = 1; period <= LONGEST_ROUND; period++) {
		uint32_t length = period;

		while (length < left && is_alike(&steps[length], &steps[length - period]))
			length++;
		if (length / period >= FEWEST_ROUNDS && length / period * period > best * *rounds) {
			best = period;
			*rounds = length / period;
		}
	}
	return best;
}

static datum_vec last_changes(const struct step *steps, uint32_t count, struct arena *arena)
{
	datum_vec changes = { 0 };

	for (const struct step *step = steps; step < steps + count; step++) {
		vec_each (value, &step->changed) {
			uint32_t i = 0;

			while (i < changes.count && !text_is(changes.at[i].name, value->name))
				i++;
			if (i == changes.count)
				vec_push(arena, &changes, *value);
			changes.at[i] = *value;
		}
	}
	return changes;
}

static void print_call(FILE *out, const struct stepped_call *call, int indent, struct arena *arena);

static void print_steps(FILE *out, const struct stepped_call *call, int indent, struct arena *arena)
{
	uint32_t fold_at = 0, folded = 0, period = 0, next_search = 0, rounds;

	for (uint32_t i = 0; i < call->steps.count; i++) {
		if (i >= next_search && (period = find_loop(call, i, &rounds))) {
			fold_at = i + FIRST_ROUNDS * period;
			folded = rounds - FIRST_ROUNDS - 1;
			next_search = i + rounds * period;
		}
		if (folded && i == fold_at) {
			datum_vec changes =
				last_changes(&call->steps.at[i], folded * period, arena);

			fprintf(out, "%*s(%u more rounds)", indent, "", folded);
			print_values(out, "  ", &changes, arena);
			i += folded * period;
		}

		const struct step *step = &call->steps.at[i];

		fprintf(out, "%*s", indent, "");
		if (step->call)
			print_call(out, step->call, indent + 2, arena);
		else
			print_step(out, call->function, step, arena);
	}
}

static void print_call(FILE *out, const struct stepped_call *call, int indent, struct arena *arena)
{
	struct datum parameters = datum_record(&call->parameters),
		     result = datum_as_error(&call->result, arena);
	u64_vec gaps = call_gaps(call, arena);
	string_vec unprobed = { 0 };

	print_name(out, call->function->name);
	putc('(', out);
	print_items(out, &parameters, ", ");
	fputs(call_is_inlined(call) ? ") (inlined)" : ")", out);
	fputs(call->unsure ? " " UNSURE_MARK "\n" : "\n", out);
	print_steps(out, call, indent, arena);
	if (call->uncounted)
		fprintf(out, "%*s(%" PRIu64 " more steps, which were not kept)\n", indent, "",
			call->uncounted);
	vec_each (line, &gaps)
		vec_push(arena, &unprobed, arena_printf(arena, "%" PRIu64, *line));
	if (unprobed.count)
		fprintf(out, "%*s(line%s %s may have run too, but take%s no probe)\n", indent, "",
			plural(unprobed.count),
			strings_join(arena, &unprobed, ", ", unprobed.count),
			unprobed.count == 1 ? "s" : "");
	if (call_is_inlined(call) && call->end != CALL_GIVEN_UP)
		return;
	fprintf(out, "%*s%s", indent, "", endings[call->end]);
	if (call->result.name) {
		putc(' ', out);
		print_datum(out, &result);
	}
	putc('\n', out);
}

void call_print(FILE *out, const struct stepped_call *call, bool has_gaps, struct arena *arena)
{
	print_escaped(out, call->task, 0);
	fprintf(out, "/%u ", call->pid);
	print_call(out, call, 2, arena);
	if (has_gaps)
		fputs("  (hits have been lost, so steps may be lacking)\n", out);
}

static void put_step(json_object *object, const struct stepped *function, const struct step *step,
		     struct arena *arena)
{
	struct datum record = datum_record(&step->changed);

	json_put_number(object, "line", step->line);
	json_put_flag(object, "unsure", step->unsure);
	json_put_text(object, "text", line_text(function, step->line, arena));
	json_put_datum(object, "changed", &record, arena);
}

static void put_call(json_object *object, const struct stepped_call *call, struct arena *arena)
{
	struct datum parameters = datum_record(&call->parameters);
	u64_vec gaps = call_gaps(call, arena);
	json_object *ending = call->end == CALL_RETURNED ? json_object_new_object() : NULL;

	json_put_number(object, "time_ns", call->time);
	json_put_text(object, "function", call->function->name);
	json_put_text(object, "file", call->function->path);
	json_put_bool(object, "inlined", call_is_inlined(call));
	json_put_flag(object, "unsure", call->unsure);
	json_put_datum(object, "parameters", &parameters, arena);

	json_object *steps = json_put_array(object, "steps"),
		    *unprobed = json_put_array(object, "unprobed_lines");

	vec_each (step, &call->steps) {
		if (step->call)
			put_call(json_append(steps), step->call, arena);
		else
			put_step(json_append(steps), call->function, step, arena);
	}
	vec_each (line, &gaps)
		json_object_array_add(unprobed, json_object_new_uint64(*line));
	json_put_number(object, "steps_left_out", call->uncounted);
	if (ending) {
		json_put_number(ending, "duration", call->duration);
		json_put_datum(ending, "retval", &call->result, arena);
	}
	json_put(object, "return", ending);
	json_put_flag(object, "task_ended", call->end == CALL_TASK_ENDED);
	json_put_flag(object, "given_up", call->end == CALL_GIVEN_UP);
}

void call_print_object(FILE *out, const struct stepped_call *call, bool has_gaps,
		       struct arena *arena)
{
	json_object *object = json_begin("call");

	json_put_number(object, "pid", call->pid);
	json_put(object, "comm", json_string(call->task));
	put_call(object, call, arena);
	json_put_bool(object, "after_losses", has_gaps);
	json_print(out, object);
}
