/* --export: debug files for other tools. */
#include "query/export/export.h"

#include <inttypes.h>
#include <signal.h>

#include "query/cli/commands.h"
#include "query/output/json.h"
#include "schema/base/meter.h"
#include "schema/base/text.h"

struct totals {
	struct meter meter;
	uint32_t done, total;
	uint32_t outcomes[EXPORT_KEPT + 1];
	uint64_t bytes;
};

static void show_progress(void *listener, uint32_t done, uint32_t total)
{
	struct totals *totals = listener;

	meter_show(&totals->meter, "Exporting file %u of %u: %3" PRIu64 "%%", totals->done + 1,
		   totals->total, (uint64_t)done * 100 / total);
}

static void print_exported(FILE *out, const struct exported *exported)
{
	static const char *const outcomes[] = {
		[EXPORT_WRITTEN] = "written", [EXPORT_CURRENT] = "current", [EXPORT_KEPT] = "kept"
	};
	json_object *object = json_begin("exported");

	json_put_text(object, "module", exported->name);
	json_put_text(object, "build_id", exported->build_id);
	json_put_text(object, "path", exported->path);
	json_put_number(object, "bytes", exported->size);
	json_put_text(object, "outcome", outcomes[exported->outcome]);
	json_print(out, object);
}

static void print_summary(FILE *out, const char *directory, const struct totals *totals,
			  struct arena *arena)
{
	const uint32_t *count = totals->outcomes;
	const char *current = arena_printf(arena, "; %u up to date", count[EXPORT_CURRENT]);
	const char *kept =
		arena_printf(arena, "; kept %u from a debug package", count[EXPORT_KEPT]);

	print_line(out, "%s: wrote %u file%s, %s%s%s", directory, count[EXPORT_WRITTEN],
		   plural(count[EXPORT_WRITTEN]), size_text(arena, totals->bytes),
		   count[EXPORT_CURRENT] ? current : "", count[EXPORT_KEPT] ? kept : "");
}

bool command_export(struct session *session)
{
	const struct options *options = session->options;
	struct question *question = &session->question;
	struct totals totals = { .meter = meter_begin(!options->quiet) };
	DEFER(meter_clear, &totals.meter);
	struct export_options wanted = { options->export,
					 options->image,
					 session->kernel.root,
					 options->no_image,
					 { show_progress, &totals } };
	export_subjects subjects;
	struct exported exported;

	/* A limit on file size is then a failed write like any other, and is cleaned up after. */
	signal(SIGXFSZ, SIG_IGN);
	if (!export_choose(question, &subjects))
		return false;
	if (options->image && !indexes_vmlinux(question->indexes))
		return fail(question->error, ERROR_USAGE,
			    "--image is for vmlinux, and the index has only modules");
	totals.total = subjects.count;
	vec_each (subject, &subjects) {
		if (!export_object(question, &wanted, *subject, &exported))
			return false;
		totals.done++;
		totals.outcomes[exported.outcome]++;
		if (exported.outcome == EXPORT_WRITTEN)
			totals.bytes += exported.size;
		if (options->json)
			print_exported(session->out, &exported);
		indexes_trim(question->indexes);
	}
	if (!options->json && !options->quiet)
		print_summary(session->out, options->export, &totals, question->arena);
	return true;
}
