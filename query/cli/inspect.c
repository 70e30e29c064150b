/* --info and --check: about the index itself. */
#include <inttypes.h>

#include "query/cli/commands.h"
#include "query/output/json.h"
#include "schema/base/text.h"

/* Facts go into a JSON object if there is one, and else out as text. */
struct sheet {
	FILE *out;
	json_object *object;
	struct arena *arena;
};

static void put_fact(const struct sheet *sheet, const char *name, const char *text,
		     json_object *value)
{
	char *key = arena_join(sheet->arena, name, sheet->object ? "" : ":");

	if (!sheet->object) {
		print_line(sheet->out, "%-18s%s", key, text);
		json_object_put(value);
		return;
	}
	for (char *blank; (blank = strchr(key, ' '));)
		*blank = '_';
	json_put(sheet->object, key, value);
}

static void put_name(const struct sheet *sheet, const char *name, const char *text,
		     const char *if_empty)
{
	put_fact(sheet, name, *text ? text : if_empty, json_text(text));
}

static void put_count(const struct sheet *sheet, const char *name, uint64_t count)
{
	put_fact(sheet, name, arena_printf(sheet->arena, "%" PRIu64, count),
		 json_object_new_uint64(count));
}

static void put_counts(const struct sheet *sheet, struct store *store)
{
	const struct build *build = store_build(store);
	uint64_t modules = 0, units = 0, bodies = 0, instances = 0, symbols = 0;

	for (uint32_t i = 0; i < build->objects; i++) {
		const struct module *module = store_module(store, i);

		if (!is_vmlinux(module))
			modules++;
		units += module->object.units;
		bodies += module->object.bodies;
		instances += module->object.inline_instances;
		symbols += module->object.symbols;
	}
	put_count(sheet, "modules", modules);
	put_count(sheet, "units", units);
	put_count(sheet, "functions", bodies);
	put_count(sheet, "inline instances", instances);
	put_count(sheet, "symbols", symbols);
	put_count(sheet, "types", build->types);
	put_count(sheet, "source files", build->files);
}

static const char *const stream_names[STREAM_END] = {
	[0] = "other",
	[STREAM_BODIES] = "bodies",
	[STREAM_UNITS] = "units",
	[STREAM_SYMBOLS] = "symbols",
	[STREAM_NOKPROBE] = "barriers",
	[STREAM_FUNCTIONS] = "functions",
	[STREAM_TYPES] = "types",
	[STREAM_FILES] = "files",
	[STREAM_NAMES] = "names",
	[STREAM_OBJECTS] = "objects",
	[STREAM_BUILD] = "build",
	[STREAM_LOCALS] = "locals",
	[STREAM_TEXTS] = "source",
	[STREAM_ENUMERATORS] = "enumerators",
	[STREAM_ENUM_UNITS] = "enum_units",
	[STREAM_MACROS] = "macros",
	[STREAM_CALLS] = "calls",
	[STREAM_LOCAL_ENUMS] = "local_enums",
	[STREAM_DOUBTS] = "doubts",
	[STREAM_STATEMENTS] = "statements",
	[STREAM_TYPE_DETAILS] = "type_info",
	[STREAM_FUNCTION_DETAILS] = "func_info",
	[STREAM_OBJECT_DETAILS] = "object_info",
	[STREAM_UNWIND] = "unwind",
	[STREAM_LABELS] = "labels",
	[STREAM_HAZARDS] = "hazards",
	[STREAM_TRACEPOINTS] = "tracepoints",
};

static void print_sizes(FILE *out, const struct store_sizes *sizes)
{
	uint64_t rest = sizes->file;

	putc('\n', out);
	print_line(out, "%-12s%8s%12s%7s%12s", "stream", "blocks", "bytes", "share", "unpacked");
	for (unsigned i = 0; i < STREAM_END; i++) {
		const struct stream_size *size = &sizes->streams[i];

		rest -= size->stored;
		if (size->blocks)
			print_line(out, "%-12s%8" PRIu64 "%12" PRIu64 "%6.1f%%%12" PRIu64,
				   stream_names[i], size->blocks, size->stored,
				   100.0 * (double)size->stored / (double)sizes->file, size->plain);
	}
	print_line(out, "%-20s%12" PRIu64 "%6.1f%%", "sqlite", rest,
		   100.0 * (double)rest / (double)sizes->file);
}

static void put_sizes(json_object *streams, const struct store_sizes *sizes)
{
	for (unsigned i = 0; i < STREAM_END; i++) {
		if (!sizes->streams[i].blocks)
			continue;

		json_object *stream = json_append(streams);

		json_put_text(stream, "name", stream_names[i]);
		json_put_number(stream, "blocks", sizes->streams[i].blocks);
		json_put_number(stream, "bytes", sizes->streams[i].stored);
		json_put_number(stream, "unpacked", sizes->streams[i].plain);
	}
}

static void describe_index(const struct sheet *sheet, struct store *store)
{
	const struct build *build = store_build(store);
	const struct module *first = store_module(store, 0);
	struct store_sizes sizes;

	put_name(sheet, "index", store_path(store), "");
	put_count(sheet, "format", FORMAT_VERSION);
	put_name(sheet, "release", build->release, "unknown");
	put_name(sheet, "architecture", build->arch, "");
	put_name(sheet, "build id",
		 is_vmlinux(first) ? bytes_hex(sheet->arena, first->object.build_id) : "", "none");
	put_counts(sheet, store);
	store_measure(store, &sizes);
	put_count(sheet, "bytes", sizes.file);
	if (sheet->object) {
		put_sizes(json_put_array(sheet->object, "streams"), &sizes);
		json_print(sheet->out, sheet->object);
	} else {
		print_sizes(sheet->out, &sizes);
	}
}

bool command_info(struct session *session)
{
	bool json = session->options->json;

	vec_each (store, &session->indexes.stores) {
		if (store != session->indexes.stores.at && !json)
			putc('\n', session->out);
		describe_index(&(struct sheet){ session->out, json ? json_begin("info") : NULL,
						session->question.arena },
			       *store);
	}
	return true;
}

bool command_check(struct session *session)
{
	vec_each (store, &session->indexes.stores) {
		store_check(*store);
		if (session->options->json) {
			json_object *object = json_begin("checked");

			json_put_text(object, "index", store_path(*store));
			json_print(session->out, object);
		} else if (!session->options->quiet) {
			print_line(session->out, "%s: ok", store_path(*store));
		}
	}
	return true;
}
