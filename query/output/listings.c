#include "query/output/listings.h"

#include <inttypes.h>

#include "query/sites/symbols.h"
#include "schema/base/text.h"

/* Gives @<SYMBOL+[FROM-TO,...]> for each symbol that the ranges are in. */
static const char *ranges_text(struct question *question, const struct site *site,
			       const range_vec *ranges)
{
	const char *text = "", *current = NULL;

	vec_each (range, ranges) {
		struct symbolic start = address_symbol(site->module, range->start, site->function);

		if (!start.symbol)
			continue;
		if (start.symbol == current)
			text = arena_join(question->arena, text, ",");
		else
			text = arena_printf(question->arena, "%s%s@<%s+[", text,
					    current ? "]> " : "", start.symbol);
		text = arena_printf(question->arena, "%s%" PRIu64 "-%" PRIu64, text, start.offset,
				    start.offset + (range->end - range->start));
		current = start.symbol;
	}
	return current ? arena_printf(question->arena, "%s]>", text) : "";
}

static void print_sorted(FILE *out, string_vec *lines)
{
	strings_sort_unique(lines);
	vec_each (line, lines)
		print_line(out, "\t\t%s", *line);
}

void print_variables(FILE *out, struct question *question, const struct site *site,
		     const listed_vec *variables, bool with_ranges)
{
	struct arena *arena = question->arena;
	string_vec available = { 0 }, others = { 0 };

	vec_each (variable, variables) {
		const struct visible_variable *visible = &variable->visible;
		const char *line = arena_printf(arena, "%s\t%s", visible->c_type, visible->name);
		string_vec *lines =
			visible->why_not && !variable->ranges.count ? &others : &available;

		if (variable->ranges.count)
			line = arena_printf(arena, "[%s]\t%s\t%s", visible->why_not ? "INV" : "VAL",
					    line, ranges_text(question, site, &variable->ranges));
		else if (visible->why_not)
			line = arena_printf(arena, "%s\t(%s)", line, visible->why_not);
		else if (with_ranges)
			line = arena_printf(arena, "[EXT]\t%s", line);
		vec_push(arena, lines, line);
	}
	print_line(out, "\t@<%s>", site_name(question, site));
	if (!available.count)
		print_line(out, "\t\t(No matched variables)");
	print_sorted(out, &available);
	print_sorted(out, &others);
}

/* Prints one line for the run of left-out lines that starts at `line`, and gives its last. */
static uint32_t print_gap(FILE *out, const struct source_listing *listing, uint32_t line,
			  bool is_first)
{
	uint32_t count = 1;

	while (line + count <= listing->last && source_leaves_out(listing->source, line + count))
		count++;
	print_line(out, "         [%u line%s left out%s]", count, plural(count),
		   is_first ? ": the index has statements only, and -s SRCDIR shows all" : "");
	return line + count - 1;
}

u64_vec listing_bare_lines(const struct source_listing *listing, uint32_t line, struct arena *arena)
{
	u64_vec lines = { 0 };

	vec_each (probeable, &listing->probeable)
		if (*probeable >= line)
			vec_push(arena, &lines, *probeable);
	vec_each (fact, &listing->facts)
		if (fact->line >= line && fact->kind != FACT_STATEMENT)
			vec_push(arena, &lines, fact->line);
	u64s_sort_unique(&lines);
	return lines;
}

static void print_bare_line(FILE *out, struct arena *arena, const struct source_listing *listing,
			    uint64_t line)
{
	line_fact_vec facts = facts_of_line(&listing->facts, line);
	const char *text = "";

	vec_each (fact, &facts) {
		if (fact->kind == FACT_LABEL)
			text = arena_printf(arena, "%s  %s:", text, fact->name);
		else if (fact->kind == FACT_CALL)
			text = arena_printf(arena, "%s%s%s()", text, *text ? " " : "  \t",
					    fact->name);
	}
	if (u64s_have(&listing->probeable, line))
		print_line(out, "%7" PRIu64 "%s", line - listing->base, text);
	else
		print_line(out, "       %s", text);
}

void print_source(FILE *out, struct arena *arena, const struct source_listing *listing)
{
	const string_vec *text = &listing->source->lines;
	const u64_vec *probeable = &listing->probeable;
	uint32_t line = listing->first;
	bool has_gap = false;

	print_line(out, "<%s%s%s:%u>", listing->function ? listing->function : "",
		   listing->function ? "@" : "", listing->source->path,
		   listing->first - listing->base);
	for (; line <= listing->last && line <= text->count; line++) {
		if (u64s_have(probeable, line)) {
			print_line(out, "%7u  %s", line - listing->base, text->at[line - 1]);
		} else if (source_leaves_out(listing->source, line)) {
			line = print_gap(out, listing, line, !has_gap);
			has_gap = true;
		} else {
			print_line(out, "         %s", text->at[line - 1]);
		}
	}

	u64_vec bare = listing_bare_lines(listing, line, arena);

	vec_each (number, &bare)
		print_bare_line(out, arena, listing, *number);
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
	if (text_is(position->module, "vmlinux"))
		print_line(out, "%s+0x%" PRIx64, position->symbol, position->offset);
	else
		print_line(out, "%s+0x%" PRIx64 " [%s]", position->symbol, position->offset,
			   position->module);
	print_source_frames(out, position, "");
}
