/* --info and --check: about the index itself. */
#include <inttypes.h>

#include "query/commands/commands.h"
#include "schema/base/text.h"

static void print_count(FILE *out, const char *what, uint64_t count)
{
	print_line(out, "%-18s%" PRIu64, what, count);
}

static void print_counts(FILE *out, struct store *store)
{
	const struct build *build = store_build(store);
	uint64_t modules = 0, units = 0, bodies = 0, instances = 0, symbols = 0;

	for (uint32_t i = 0; i < build->objects; i++) {
		const struct module *module = store_module(store, i);

		modules += !is_vmlinux(module);
		units += module->object.units;
		bodies += module->object.bodies;
		instances += module->object.inline_instances;
		symbols += module->object.symbols;
	}
	print_count(out, "modules:", modules);
	print_count(out, "units:", units);
	print_count(out, "functions:", bodies);
	print_count(out, "inline instances:", instances);
	print_count(out, "symbols:", symbols);
	print_count(out, "types:", build->types);
	print_count(out, "source files:", build->files);
}

static void print_sizes(FILE *out, struct store *store)
{
	static const char *const names[STREAM_END] = {
		[0] = "other",
		[STREAM_BODIES] = "bodies",
		[STREAM_UNITS] = "units",
		[STREAM_SYMBOLS] = "symbols",
		[STREAM_BARRIERS] = "barriers",
		[STREAM_FUNCTIONS] = "functions",
		[STREAM_TYPES] = "types",
		[STREAM_FILES] = "files",
		[STREAM_NAMES] = "names",
		[STREAM_OBJECTS] = "objects",
		[STREAM_BUILD] = "build",
		[STREAM_LOCALS] = "locals",
		[STREAM_TEXTS] = "source",
	};
	struct store_sizes sizes;
	uint64_t stored = 0;

	store_measure(store, &sizes);
	print_count(out, "bytes:", sizes.file);
	putc('\n', out);
	print_line(out, "%-12s%8s%12s%7s%12s", "stream", "blocks", "bytes", "share", "unpacked");
	for (unsigned i = 0; i < STREAM_END; i++) {
		const struct stream_size *size = &sizes.streams[i];

		stored += size->stored;
		if (size->blocks)
			print_line(out, "%-12s%8" PRIu64 "%12" PRIu64 "%6.1f%%%12" PRIu64, names[i],
				   size->blocks, size->stored,
				   100.0 * (double)size->stored / (double)sizes.file, size->plain);
	}
	print_line(out, "%-20s%12" PRIu64 "%6.1f%%", "sqlite", sizes.file - stored,
		   100.0 * (double)(sizes.file - stored) / (double)sizes.file);
}

bool command_info(struct session *session)
{
	FILE *out = session->out;

	if (!session_needs_index(session))
		return false;
	vec_each (store, &session->query.stores) {
		const struct build *build = store_build(*store);
		const struct module *first = store_module(*store, 0);

		if (store != session->query.stores.at)
			putc('\n', out);
		print_line(out, "%-18s%s", "index:", store_path(*store));
		print_count(out, "format:", FORMAT_VERSION);
		print_line(out, "%-18s%s",
			   "release:", *build->release ? build->release : "unknown");
		print_line(out, "%-18s%s", "architecture:", build->arch);
		if (is_vmlinux(first))
			print_line(out, "%-18s%s", "build id:",
				   first->object.build_id.size
					   ? bytes_hex(session->query.arena, first->object.build_id)
					   : "none");
		print_counts(out, *store);
		print_sizes(out, *store);
	}
	return true;
}

bool command_check(struct session *session)
{
	if (!session_needs_index(session))
		return false;
	vec_each (store, &session->query.stores) {
		store_check(*store);
		if (!session->options->quiet)
			print_line(session->out, "%s: ok", store_path(*store));
	}
	return true;
}
