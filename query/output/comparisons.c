#include "query/output/comparisons.h"

#include <sys/param.h>

#include "query/output/json.h"
#include "schema/base/text.h"

static int column_width(const string_vec *kernels, uint32_t column)
{
	return (int)MAX(strlen("changed"), kernels->count > 1 ? strlen(kernels->at[column]) : 0);
}

void print_comparison_heads(FILE *out, const string_vec *kernels)
{
	struct arena arena;
	const char *heads = "";

	arena_init(&arena);
	DEFER(arena_free, &arena);
	for (uint32_t i = 0; i < kernels->count; i++)
		heads = arena_printf(&arena, "%s%-*s  ", heads, column_width(kernels, i),
				     kernels->at[i]);
	if (kernels->count > 1)
		print_line(out, "%ssubject", heads);
}

void print_comparisons(FILE *out, const char *subject, const string_vec *kernels,
		       const struct comparison *comparisons)
{
	for (uint32_t i = 0; i < kernels->count; i++)
		fprintf(out, "%-*s  ", column_width(kernels, i),
			verdict_name(comparisons[i].verdict));
	print_clean(out, subject);
	for (uint32_t i = 0; i < kernels->count; i++) {
		const struct comparison *comparison = &comparisons[i];
		const char *kernel = kernels->count > 1 ? kernels->at[i] : "",
			   *colon = *kernel ? ": " : "";

		vec_each (reason, &comparison->reasons)
			print_line(out, "\t%s%s%s", kernel, colon, *reason);
		if (comparison->spelling)
			print_line(out, "\t%s%s%s: %s", kernel, colon,
				   comparison->verdict == VERDICT_BROKEN ? "try" : "write",
				   comparison->spelling);
		if (comparison->lasting)
			print_line(out, "\t%s%sor, to last: %s", kernel, colon,
				   comparison->lasting);
	}
}

void print_comparison_object(FILE *out, const char *subject, const char *kernel,
			     const struct comparison *comparison)
{
	json_object *object = json_begin("comparison");

	json_put_text(object, "subject", subject);
	json_put_text(object, "old", kernel);
	json_put_text(object, "verdict", verdict_name(comparison->verdict));
	json_put_texts(object, "reasons", &comparison->reasons);
	json_put_text(object, "spelling", comparison->spelling);
	json_put_text(object, "lasting", comparison->lasting);
	json_print(out, object);
}
