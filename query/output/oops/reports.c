#include "query/output/oops/reports.h"

#include <inttypes.h>

#include "query/output/listings.h"
#include "query/output/objects.h"
#include "query/output/values.h"

enum { MOST_OTHERS = 3 };

static const char *marks_of(const struct decoded_frame *frame, struct arena *arena)
{
	const char *place = frame->recalled ? "above: " : "";

	if (frame->recalled && frame->scanned.address)
		place = arena_printf(arena, "above: %#" PRIx64 ": ", frame->scanned.address);
	return arena_printf(arena, "%s%s%s", place, frame->unchecked ? "unchecked: " : "",
			    frame->scanned.doubtful ? "? " : "");
}

static void print_frame(FILE *out, const struct decoded_frame *frame, struct arena *arena)
{
	struct position one = frame->position;

	for (uint32_t i = 0; i < frame->position.frames.count; i++) {
		one.frames = (frame_vec){ &frame->position.frames.at[i], 1, 0 };
		print_source_frames(out, &one, marks_of(frame, arena));
		if (i < frame->statements.count && *frame->statements.at[i])
			print_line(out, "\t\t%s", frame->statements.at[i]);
	}
}

static void print_access(FILE *out, const struct access *access, struct arena *arena)
{
	fprintf(out, "\t%s ", access->writes ? "writing" : "reading");
	print_name(out, access->expression);
	fputs(", and ", out);
	print_name(out, access->pointer.name);
	fputs(" is ", out);
	print_datum(out, &access->pointer);
	if (access->others.count)
		print_line(out, " (those bytes are also in %s)",
			   strings_join(arena, &access->others, ", ", MOST_OTHERS));
	else
		putc('\n', out);
}

void finding_print(FILE *out, const struct finding *finding, bool with_doubtful,
		   struct arena *arena)
{
	vec_each (frame, &finding->frames)
		if (with_doubtful || !frame->scanned.doubtful)
			print_frame(out, frame, arena);
	vec_each (frame, &finding->variables) {
		fputs("\tin ", out);
		print_name(out, frame->function);
		fputs(frame->inlined ? " (inlined): " : ": ", out);
		print_items(out, &frame->values, " ");
		putc('\n', out);
	}
	if (finding->access.expression)
		print_access(out, &finding->access, arena);
	if (finding->next)
		finding_print(out, finding->next, with_doubtful, arena);
}

static void put_frame(json_object *object, const struct decoded_frame *frame, struct arena *arena)
{
	const struct printed_frame *printed = &frame->scanned.printed;
	struct position position = frame->position;

	position.symbol = printed->symbol;
	position.offset = printed->offset;
	if (!position.module && !frame_is_bare(&frame->scanned))
		position.module = printed->module ? printed->module : "vmlinux";
	json_put_position(object, &position);
	if (frame->scanned.lacks_offset)
		json_put(object, "offset", NULL);
	json_put(object, "size", printed->size ? json_object_new_uint64(printed->size) : NULL);
	json_put_bool(object, "reliable", !frame->scanned.doubtful);
	json_put_bool(object, "exact", frame->exact);
	json_put_number(object, "stack", frame->stack);
	json_put_text(object, "address",
		      frame->scanned.address
			      ? arena_printf(arena, "%#" PRIx64, frame->scanned.address)
			      : NULL);
	json_put_bool(object, "unchecked", frame->unchecked);
	json_put_texts(object, "statements", &frame->statements);
}

static json_object *access_object(const struct access *access, struct arena *arena)
{
	json_object *object = json_object_new_object();
	struct datum value = access->pointer;

	value.name = "value";
	json_put_bool(object, "writes", access->writes);
	json_put_text(object, "expression", access->expression);
	json_put_text(object, "pointer", access->pointer.name);
	json_put_datum(object, "value", &value, arena);
	json_put_texts(object, "others", &access->others);
	return object;
}

void report_print_object(FILE *out, struct report *report)
{
	json_object *object = json_begin("report");

	json_put_text(object, "type", report_kind_name(report->kind));
	json_put_text(object, "title", report->title);
	json_put_number(object, "input_line", report->line);
	json_put_text(object, "release", report->kernel.release);
	json_put_text(object, "build_id", report->kernel.build_id);
	json_put_text(object, "signature", report_signature(report));
	json_put_bool(object, "interleaved", report->interleaved);

	json_object *frames = json_put_array(object, "frames"),
		    *variables = json_put_array(object, "variables");

	vec_each (frame, &report->frames)
		put_frame(json_append(frames), frame, report->arena);
	vec_each (frame, &report->variables) {
		json_object *own = json_append(variables);

		json_put_text(own, "function", frame->function);
		json_put_bool(own, "inlined", frame->inlined);
		json_put_datum(own, "values", &frame->values, report->arena);
	}
	json_put(object, "access",
		 report->access.expression ? access_object(&report->access, report->arena) : NULL);
	json_print(out, object);
}
