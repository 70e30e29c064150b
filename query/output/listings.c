#include "query/output/listings.h"

#include <inttypes.h>

#include "query/sites/symbols.h"
#include "schema/base/text.h"

/* @<SYMBOL+[FROM-TO,...]>, for each symbol that the ranges are in. */
static const char *ranges_text(struct question *question, const struct site *site,
			       const range_vec *ranges)
{
	const char *text = "", *current = NULL;

	vec_each (range, ranges) {
		struct symbolic start = address_symbol(site->module, range->start, site->function);

		if (!start.symbol)
			continue;
		text = arena_printf(question->arena, "%s%s%" PRIu64 "-%" PRIu64, text,
				    start.symbol == current
					    ? ","
					    : arena_printf(question->arena, "%s@<%s+[",
							   current ? "]> " : "", start.symbol),
				    start.offset, start.offset + (range->end - range->start));
		current = start.symbol;
	}
	return current ? arena_printf(question->arena, "%s]>", text) : "";
}

void print_variables(FILE *out, struct question *question, const struct site *site,
		     const listed_vec *variables, bool with_ranges)
{
	struct arena *arena = question->arena;
	string_vec lines[2] = { 0 }; /* those that can be fetched or have ranges, and the rest */

	vec_each (variable, variables) {
		const struct visible_variable *visible = &variable->visible;
		const char *line = arena_printf(arena, "%s\t%s", visible->c_type, visible->name);

		if (variable->ranges.count)
			line = arena_printf(arena, "[%s]\t%s\t%s", visible->why_not ? "INV" : "VAL",
					    line, ranges_text(question, site, &variable->ranges));
		else if (visible->why_not)
			line = arena_printf(arena, "%s\t(%s)", line, visible->why_not);
		else if (with_ranges)
			line = arena_printf(arena, "[EXT]\t%s", line);
		vec_push(arena, &lines[visible->why_not && !variable->ranges.count], line);
	}
	print_line(out, "\t@<%s>", site_name(question, site));
	if (!lines[0].count)
		print_line(out, "\t\t(No matched variables)");
	for (size_t i = 0; i < COUNT_OF(lines); i++) {
		strings_sort_unique(&lines[i]);
		vec_each (line, &lines[i])
			print_line(out, "\t\t%s", *line);
	}
}

void print_source(FILE *out, const struct source_listing *listing)
{
	const string_vec *text = &listing->source->lines;
	uint32_t next = 0;

	print_line(out, "<%s%s%s:%u>", listing->function ? listing->function : "",
		   listing->function ? "@" : "", listing->source->path,
		   listing->first - listing->base);
	for (uint32_t line = listing->first ? listing->first : 1;
	     line <= listing->last && line <= text->count; line++) {
		if (next < listing->probeable.count && listing->probeable.at[next] == line)
			print_line(out, "%7" PRIu64 "  %s",
				   listing->probeable.at[next++] - listing->base,
				   text->at[line - 1]);
		else
			print_line(out, "         %s", text->at[line - 1]);
	}
	while (next < listing->probeable.count)
		print_line(out, "%7" PRIu64, listing->probeable.at[next++] - listing->base);
}

void print_source_frames(FILE *out, const struct position *position, const char *mark)
{
	vec_each (frame, &position->frames)
		print_line(out, "\t%s%s at %s:%u%s", mark,
			   *frame->function ? frame->function : position->symbol,
			   *frame->path ? frame->path : "??", frame->line,
			   frame->inlined ? " (inlined)" : "");
}

void print_position(FILE *out, const struct position *position)
{
	bool in_module = !text_is(position->module, "vmlinux");

	print_line(out, "%s+0x%" PRIx64 "%s%s%s", position->symbol, position->offset,
		   in_module ? " [" : "", in_module ? position->module : "", in_module ? "]" : "");
	print_source_frames(out, position, "");
}
