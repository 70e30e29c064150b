#include "query/output/listings.h"

#include <inttypes.h>

#include "query/resolve/address.h"
#include "schema/base/text.h"

void print_variables(FILE *out, struct arena *arena, const char *site, listed_vec *variables)
{
	string_vec lines[2] = { 0 }; /* those that can be fetched or have ranges, and the rest */

	vec_each (variable, variables) {
		const struct offer *offer = &variable->offer;
		const char *line = arena_printf(arena, "%s\t%s", offer->c_type, offer->name);

		if (variable->ranges)
			line = arena_printf(arena, "[%s]\t%s%s%s",
					    offer->why_not		? "INV"
					    : *variable->ranges == '\0' ? "EXT"
									: "VAL",
					    line, *variable->ranges ? "\t" : "", variable->ranges);
		else if (offer->why_not)
			line = arena_printf(arena, "%s\t(%s)", line, offer->why_not);
		vec_push(arena, &lines[offer->why_not && !variable->ranges], line);
	}
	print_line(out, "\t@<%s>", site);
	if (!lines[0].count)
		print_line(out, "\t\t(No matched variables)");
	for (size_t i = 0; i < COUNT_OF(lines); i++) {
		strings_sort_unique(&lines[i]);
		vec_each (line, &lines[i])
			print_line(out, "\t\t%s", *line);
	}
}

const char *ranges_text(struct query *query, const struct site *site, const range_vec *ranges)
{
	const char *text = "", *current = NULL;

	vec_each (range, ranges) {
		struct symbolic start = address_symbol(site->module, range->start, site->function);

		if (!start.symbol)
			continue;
		text = arena_printf(query->arena, "%s%s%" PRIu64 "-%" PRIu64, text,
				    start.symbol == current
					    ? ","
					    : arena_printf(query->arena, "%s@<%s+[",
							   current ? "]> " : "", start.symbol),
				    start.offset, start.offset + (range->end - range->start));
		current = start.symbol;
	}
	return current ? arena_printf(query->arena, "%s]>", text) : "";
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

void print_address(FILE *out, const char *symbol, uint64_t offset, const char *module,
		   const frame_vec *frames)
{
	print_line(out, "%s+0x%" PRIx64 "%s%s%s", symbol, offset, *module ? " [" : "", module,
		   *module ? "]" : "");
	vec_each (frame, frames)
		print_line(out, "\t%s at %s:%u%s", *frame->function ? frame->function : symbol,
			   *frame->path ? frame->path : "??", frame->line,
			   frame->inlined ? " (inlined)" : "");
}
