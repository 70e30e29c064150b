#include "query/oops/report.h"

#include <inttypes.h>
#include <xxhash.h>

#include "query/syntax/name_filter.h"
#include "schema/base/text.h"

enum { SIGNED_FRAMES = 6 };

static void keep_text(struct arena *arena, const char **text)
{
	*text = *text ? arena_strdup(arena, *text) : NULL;
}

void report_add_frame(struct report *report, struct decoded_frame frame)
{
	struct arena *arena = report->arena;

	if (report->frames.count == MOST_REPORT_FRAMES)
		return;
	keep_text(arena, &frame.scanned.printed.symbol);
	keep_text(arena, &frame.scanned.printed.module);
	frame.scanned.module_id = NULL;
	keep_text(arena, &frame.position.symbol);
	keep_text(arena, &frame.position.module);
	frame.position.owner = NULL;
	vec_detach(arena, &frame.position.frames);
	vec_each (inner, &frame.position.frames) {
		keep_text(arena, &inner->function);
		keep_text(arena, &inner->path);
	}
	vec_detach(arena, &frame.statements);
	vec_each (statement, &frame.statements)
		keep_text(arena, statement);
	vec_push(arena, &report->frames, frame);
}

static void keep_datum(struct arena *arena, struct datum *datum)
{
	keep_text(arena, &datum->name);
	datum->text.at = arena_copy(arena, datum->text.at, datum->text.size);
	vec_detach(arena, &datum->items);
	vec_each (item, &datum->items)
		keep_datum(arena, item);
}

void report_keep_variables(struct report *report, const frame_values_vec *variables)
{
	report->variables = *variables;
	vec_detach(report->arena, &report->variables);
	vec_each (frame, &report->variables) {
		keep_text(report->arena, &frame->function);
		keep_datum(report->arena, &frame->values);
		frame->pointers.count = 0;
	}
}

void report_keep_access(struct report *report, const struct access *access)
{
	report->access = *access;
	keep_text(report->arena, &report->access.expression);
	keep_datum(report->arena, &report->access.pointer);
	vec_detach(report->arena, &report->access.others);
	vec_each (other, &report->access.others)
		keep_text(report->arena, other);
}

static bool has_symbols(const struct report *report)
{
	vec_each (frame, &report->frames)
		if (!frame_is_bare(&frame->scanned))
			return true;
	return false;
}

static void drop_bare_frames(struct report *report)
{
	uint32_t kept = 0;

	vec_each (frame, &report->frames)
		if (!frame_is_bare(&frame->scanned))
			report->frames.at[kept++] = *frame;
	report->frames.count = kept;
}

void report_finish(struct report *report, const struct kernels *kernels)
{
	if (has_symbols(report))
		drop_bare_frames(report);
	vec_each (frame, &report->frames) {
		if (!frame->position.symbol ||
		    !kernels_distrusts(kernels, &report->kernel, frame->position.module))
			continue;
		frame->unchecked = true;
		frame->statements.count = 0;
		if (frame->scanned.role == ROLE_STOPPED) {
			report->variables.count = 0;
			report->access.expression = NULL;
		}
	}
}

bool report_is_bare(const struct report *report)
{
	return report->frames.count && !has_symbols(report);
}

/* These functions print the report, and are the same for all of its kind. */
static bool only_reports(const char *symbol)
{
	static const char *const patterns[] = {
		"dump_*",      "show_stack", "print_*",	       "*kasan_*",	"__asan_*",
		"*ubsan_*",    "check_*",    "validate_chain", "*lock_acquire", "mark_lock*",
		"__switch_to", "*schedule*", "*panic",	       "__might_*",	"*_kexec",
	};

	return ANY_GLOB_MATCHES(patterns, symbol);
}

/* What lies beyond these frames depends on when the interrupt came. */
static bool starts_interrupt(const char *symbol)
{
	return frame_is_interrupt_entry(symbol) || text_is(symbol, "__do_softirq") ||
	       text_is(symbol, "handle_softirqs");
}

/* A lockup is found by an interrupt, in any function of its loop, so only the outer ones count. */
static void add_outer_frames(const struct report *report, struct arena *arena, string_vec *parts)
{
	enum { OUTER_FRAMES = 4 };

	for (uint32_t i = report->frames.count; i-- && parts->count <= OUTER_FRAMES;) {
		const struct decoded_frame *frame = &report->frames.at[i];

		if (frame->stack || frame->scanned.doubtful)
			continue;
		if (frame->exact)
			return;
		vec_push(arena, parts, frame->scanned.printed.symbol);
	}
}

/* crash lists the handlers of an exception before its place. They are the same for every crash. */
static uint32_t first_own_frame(const struct report *report)
{
	if (!report->frames.count || !report->frames.at->scanned.numbered)
		return 0;
	for (uint32_t i = 0; i < report->frames.count; i++)
		if (report->frames.at[i].scanned.role == ROLE_STOPPED)
			return i;
	return 0;
}

static void add_inner_frames(const struct report *report, struct arena *arena, string_vec *parts)
{
	for (uint32_t i = first_own_frame(report); i < report->frames.count; i++) {
		const struct decoded_frame *frame = &report->frames.at[i];
		const struct printed_frame *printed = &frame->scanned.printed;
		bool first = parts->count == 1;

		if (frame->stack || parts->count > SIGNED_FRAMES ||
		    (!first && (frame->interrupted || starts_interrupt(printed->symbol))))
			return;
		if (frame->scanned.doubtful ||
		    (first && !frame->exact && only_reports(printed->symbol)))
			continue;
		if (first && frame->scanned.lacks_offset)
			return;
		vec_push(
			arena, parts,
			first ? arena_printf(arena, "%s+%" PRIx64, printed->symbol, printed->offset)
			      : printed->symbol);
	}
}

const char *report_signature(struct report *report)
{
	string_vec parts = { 0 };

	if (report->interleaved || report_is_bare(report))
		return NULL;
	vec_push(report->arena, &parts, report_kind_name(report->kind));
	if (report->kind == REPORT_LOCKUP)
		add_outer_frames(report, report->arena, &parts);
	else
		add_inner_frames(report, report->arena, &parts);
	if (parts.count == 1)
		return NULL;

	const char *text = strings_join(report->arena, &parts, " ", parts.count);

	return arena_printf(report->arena, "%016" PRIx64, XXH3_64bits(text, strlen(text)));
}
