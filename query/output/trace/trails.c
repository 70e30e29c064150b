#include "query/output/trace/trails.h"

#include <inttypes.h>

#include "query/output/trace/steps.h"
#include "query/output/values.h"
#include "query/term/errnos.h"
#include "schema/base/text.h"

enum { MOST_NAMED = 6 };

static const struct link *origin_of(const struct trail *trail)
{
	return &trail->links.at[trail->origin];
}

/* Gives the body's own frame, where the function is declared. */
static struct frame frame_of(const struct position *function)
{
	struct frame frame = function->frames.count ? *vec_last(&function->frames)
						    : (struct frame){ "", "", 0, false };

	frame.function = *frame.function ? frame.function : function->symbol;
	return frame;
}

/* Goes from the outside in, and leaves out the wrapper of a system call's arguments. */
static frame_vec frames_of(const struct link *link, struct arena *arena)
{
	frame_vec frames = { 0 };

	for (uint32_t i = link->call.frames.count; i--;)
		if (!starts_with(link->call.frames.at[i].function, "__se_sys_"))
			vec_push(arena, &frames, link->call.frames.at[i]);
	if (!frames.count) {
		vec_push(arena, &frames, frame_of(&link->function));
		frames.at->line = 0;
	}
	return frames;
}

static void print_link(FILE *out, const struct link *link, struct arena *arena)
{
	frame_vec frames = frames_of(link, arena);
	const char *module = link->function.module;

	vec_each (frame, &frames) {
		const char *place = *frame->path ? arena_join(arena, " in ", frame->path) : "";
		const char *ending = link->error ? "" : " (its return was not seen)";

		if (*frame->path && frame->line)
			place = arena_printf(arena, " at %s:%u", frame->path, frame->line);
		print_line(out, "  %s%s%s%s",
			   *frame->function ? frame->function : link->function.symbol, place,
			   text_is(module, "vmlinux") ? "" : arena_printf(arena, " [%s]", module),
			   frame->inlined ? " (inlined)" : ending);
	}
}

static bool is_certain(const struct trail *trail)
{
	for (const struct link *link = trail->links.at; link < origin_of(trail); link++)
		if (link->went_on)
			return false;
	return !trail->unseen.count && !trail->indirect && !trail->blind && !trail->stored &&
	       origin_of(trail)->function.owner;
}

static void print_verdict(FILE *out, const struct trail *trail, struct arena *arena)
{
	const struct link *origin = origin_of(trail);
	const char *error = error_text(origin->error, arena),
		   *name = frame_of(&origin->function).function;

	print_line(out,
		   is_certain(trail) ? "%s began in %s%s"
				     : "%s was first seen as the result of %s%s",
		   error, name,
		   trail->inlined.count && is_certain(trail)
			   ? arena_printf(arena, ", or in what is inlined there: %s",
					  strings_join(arena, &trail->inlined, ", ", MOST_NAMED))
			   : "");
	if (!origin->function.owner)
		print_line(out, "  The index lacks that function, so what it calls is not known.");
	if (trail->inlined.count && !is_certain(trail))
		print_line(out, "  These are inlined there: %s",
			   strings_join(arena, &trail->inlined, ", ", MOST_NAMED));
	if (trail->unseen.count)
		print_line(
			out,
			"  It may have come from one of these, whose errors could not be seen: %s",
			strings_join(arena, &trail->unseen, ", ", MOST_NAMED));
	if (trail->indirect)
		print_line(
			out,
			"  It may have come from a call through a pointer, whose target was not probed.");
	if (trail->stored)
		print_line(out,
			   "  Other code may have stored the error, for that function to read.");
	if (trail->blind)
		print_line(
			out,
			"  It may have come from a call that is made while BPF programs are switched off.");
	for (const struct link *link = trail->links.at; link < origin; link++)
		if (link->went_on)
			print_line(
				out,
				"  %s went on to call %s, so it may have handled this error, and then failed by itself.",
				link->function.symbol, link->went_on);
}

/* Gives the innermost frame that is not a header's helper. */
static const struct frame *last_call_frame(const struct trail *trail)
{
	vec_each (frame, &trail->last_call.frames)
		if (ends_with(frame->path, ".c"))
			return frame;
	return NULL;
}

static void print_last_call(FILE *out, const struct trail *trail)
{
	const struct frame *frame = last_call_frame(trail);

	if (frame)
		print_line(out, "  Its last call with a result was %s%s, in %s at %s:%u.",
			   trail->last_callee ? "of " : "through a pointer",
			   trail->last_callee ? trail->last_callee : "", frame->function,
			   frame->path, frame->line);
}

static void print_earlier(FILE *out, const struct trail *trail, struct arena *arena)
{
	int error = origin_of(trail)->error;

	for (const struct link *link = origin_of(trail) + 1, *first = link;
	     link <= vec_last(&trail->links); link++) {
		if (!link->error || link->error == error)
			continue;
		for (; first < link && first->error; first++)
			continue;
		print_line(out, "The last call of %s had failed with %s, which may have become %s:",
			   first[-1].function.symbol, error_text(link->error, arena),
			   error_text(error, arena));
		error = link->error;
		for (; first <= vec_last(&trail->links) && (first->error == error || !first->error);
		     first++)
			print_link(out, first, arena);
	}
}

static bool is_last(const struct trails *trails, const struct failure_count *failure)
{
	const struct trail *last = &trails->last;

	return last->links.count && failure->error == last->links.at->error &&
	       text_is(failure->origin, origin_of(last)->function.symbol) &&
	       text_is(failure->system_call,
		       last->system_call ? last->system_call : last->links.at->function.symbol);
}

void trails_print(FILE *out, const struct trails *trails, struct arena *arena)
{
	const struct trail *trail = &trails->last;
	bool others = false;

	vec_each (failure, &trails->counts) {
		uint64_t count = failure->count - is_last(trails, failure);

		if (count && !others)
			print_line(out, "%s", trail->links.count ? "Other failures:" : "Failures:");
		if (count)
			print_line(out, "  %s() %s, %" PRIu64 " time%s, from %s",
				   failure->system_call, error_text(failure->error, arena), count,
				   plural(count), failure->origin);
		others |= count;
	}
	if (!trail->links.count)
		return;
	fputs(others ? "\n" : "", out);
	print_escaped(out, trail->task, 0);
	print_line(out, "/%u %s() failed with %s", trail->pid,
		   trail->system_call ? trail->system_call : trail->links.at->function.symbol,
		   error_text(trail->links.at->error, arena));
	for (const struct link *link = trail->links.at; link <= origin_of(trail); link++)
		print_link(out, link, arena);
	print_verdict(out, trail, arena);
	print_last_call(out, trail);
	print_earlier(out, trail, arena);
}

static void put_links(json_object *array, const struct link *first, const struct link *end,
		      struct arena *arena)
{
	for (const struct link *link = first; link < end; link++) {
		frame_vec frames = frames_of(link, arena);

		vec_each (frame, &frames) {
			json_object *object = json_append(array);

			json_put_text(object, "function",
				      *frame->function ? frame->function : link->function.symbol);
			json_put_text(object, "module", link->function.module);
			json_put_text(object, "file", frame->path);
			json_put(object, "line",
				 frame->line ? json_object_new_uint64(frame->line) : NULL);
			json_put_bool(object, "inlined", frame->inlined);
			json_put_text(object, "error",
				      link->error && !frame->inlined
					      ? error_text(link->error, arena)
					      : NULL);
			json_put_text(object, "went_on", frame->inlined ? NULL : link->went_on);
		}
	}
}

static json_object *last_call_object(const struct trail *trail)
{
	const struct frame *frame = last_call_frame(trail);
	json_object *object = frame ? json_object_new_object() : NULL;

	if (frame) {
		json_put_text(object, "callee", trail->last_callee);
		json_put_text(object, "function", frame->function);
		json_put_text(object, "file", frame->path);
		json_put_number(object, "line", frame->line);
	}
	return object;
}

void trails_print_objects(FILE *out, const struct trails *trails, struct arena *arena)
{
	const struct trail *trail = &trails->last;

	vec_each (failure, &trails->counts) {
		if (failure->count == is_last(trails, failure))
			continue;

		json_object *object = json_begin("other_failure");

		json_put_text(object, "call", failure->system_call);
		json_put_text(object, "error", error_text(failure->error, arena));
		json_put_text(object, "origin", failure->origin);
		json_put_number(object, "count", failure->count - is_last(trails, failure));
		json_print(out, object);
	}
	if (!trail->links.count)
		return;

	json_object *object = json_begin("failure");

	json_put_number(object, "time_ns", trail->time);
	json_put_number(object, "pid", trail->pid);
	json_put(object, "comm", json_string(trail->task));
	json_put_text(object, "call",
		      trail->system_call ? trail->system_call : trail->links.at->function.symbol);
	json_put_text(object, "error", error_text(trail->links.at->error, arena));
	json_put_text(object, "origin", frame_of(&origin_of(trail)->function).function);
	json_put_bool(object, "certain", is_certain(trail));
	json_put_texts(object, "inlined", &trail->inlined);
	json_put_texts(object, "unseen", &trail->unseen);
	json_put_bool(object, "indirect", trail->indirect || trail->blind);
	json_put(object, "last_call", last_call_object(trail));
	put_links(json_put_array(object, "chain"), trail->links.at, origin_of(trail) + 1, arena);
	put_links(json_put_array(object, "earlier"), origin_of(trail) + 1,
		  vec_last(&trail->links) + 1, arena);
	json_print(out, object);
}

static void print_lines_run(FILE *out, const struct stepped_call *call, struct arena *arena)
{
	string_vec lines = { 0 };

	vec_each (step, &call->steps)
		vec_push(arena, &lines, arena_printf(arena, "%u", step->line));
	print_line(out, "Over several failures, these lines of %s were seen to run: %s",
		   call->function->name, strings_join(arena, &lines, ", ", lines.count));
}

void decision_print(FILE *out, const struct stepped_call *call, int error, struct arena *arena)
{
	struct decision decision = decision_of(call, error);

	putc('\n', out);
	if (call->entry)
		call_print(out, call, false, arena);
	else
		print_lines_run(out, call, arena);
	if (!decision.step)
		return;

	const char *name = decision.call->function->name;

	if (decision.seen)
		print_line(out, "%s left its normal path here, with these values:", name);
	else
		print_line(out, "The path of %s ended here, with these values:", name);
	fputs("  ", out);
	line_print(out, decision.call->function, decision.step, &decision.step->values, arena);
}

void decision_print_object(FILE *out, const struct stepped_call *call, int error,
			   struct arena *arena)
{
	struct decision decision = decision_of(call, error);

	if (call->entry)
		call_print_object(out, call, false, arena);
	if (!decision.step)
		return;

	json_object *object = json_begin("decision");

	json_put_text(object, "function", decision.call->function->name);
	json_put_text(object, "file", decision.call->function->path);
	json_put_bool(object, "error_seen", decision.seen);
	json_put_line(object, decision.call->function, decision.step, "values",
		      &decision.step->values, arena);
	json_print(out, object);
}
