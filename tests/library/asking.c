#include "tests/library/asking.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define each(item, list) for (__typeof__(*(list)) *item = (list); (item) && *(item); (item)++)

enum probedex_status open_as_told(struct probedex **handle)
{
	const char *paths[] = { getenv("INDEX"), NULL }, *cache = getenv("CACHE_BYTES");
	struct probedex_open_options options = { sizeof(options), paths, getenv("BUILD_ID"),
						 cache ? strtoul(cache, NULL, 10) : 0 };

	return probedex_open(&options, handle);
}

static void print_position(const struct probedex_position *position, FILE *out)
{
	fprintf(out, "%s+0x%" PRIx64, position->symbol, position->offset);
	if (strcmp(position->module, "vmlinux") != 0)
		fprintf(out, " [%s]", position->module);
	putc('\n', out);
	each(frame, position->frames)
		fprintf(out, "\t%s at %s:%u%s\n",
			*(*frame)->function ? (*frame)->function : position->symbol, (*frame)->file,
			(*frame)->line, (*frame)->inlined ? " (inlined)" : "");
}

static void print_value(const struct probedex_value *value, FILE *out)
{
	fprintf(out, "\t%s%s|%s|", value->is_parameter ? "parameter " : "", value->name,
		value->type);
	if (value->base == PROBEDEX_BASE_NONE) {
		fprintf(out, "%s\n", value->why_not);
		return;
	}
	if (value->base == PROBEDEX_BASE_CONSTANT)
		fprintf(out, "%" PRIu64, value->constant);
	else
		fputs(value->base == PROBEDEX_BASE_OTHER ? value->fetch : value->base_name, out);
	for (size_t i = 0; i < value->offset_count; i++)
		fprintf(out, "[%s%" PRId64 "]", value->user_reads >> i & 1 ? "user " : "",
			value->offsets[i]);
	if (value->user_reads >> value->offset_count)
		fputs(" of a user", out);
	if (value->count)
		fprintf(out, " times %u", value->count);
	if (value->is_string)
		fputs(" string", out);
	fprintf(out, "|%c%u of %u bytes from %u\n", value->is_signed ? 's' : 'u', value->bits,
		value->bytes, value->shift);
}

static void print_sites(const struct probedex_site *const *sites, bool as_data, FILE *out)
{
	each(site, sites)
	{
		if (!as_data) {
			fprintf(out, "%s\n", (*site)->line);
			continue;
		}
		fprintf(out, "%s+%" PRIu64 "%s\n", (*site)->attach_symbol, (*site)->attach_offset,
			(*site)->is_return ? " return" : "");
		each(value, (*site)->values) print_value(*value, out);
	}
}

static void print_type(const struct probedex_type *type, int depth, FILE *out)
{
	fprintf(out, "%*s%s %s|%" PRIu64 "\n", depth, "", type->keyword, type->name, type->size);
	each(at, type->members)
	{
		const struct probedex_member *member = *at;

		fprintf(out, "%*s%s|%s|%" PRIu64 ":%u|%" PRIu64 "|%" PRId64 "\n", depth + 1, "",
			member->name, member->type, member->bit_offset, member->bit_size,
			member->size, member->value);
		if (member->body)
			print_type(member->body, depth + 2, out);
	}
}

static enum probedex_status symbolize(struct probedex *handle, char *subject, uint32_t flags,
				      const struct probedex_options *options, FILE *out)
{
	const char *symbol = strchr(subject, '+') ? strsep(&subject, "+") : NULL;
	const struct probedex_position *position;
	enum probedex_status status = probedex_symbolize(
		handle, symbol, strtoull(subject, NULL, 16), flags, options, &position);

	if (position)
		print_position(position, out);
	return status;
}

static enum probedex_status answer(struct probedex *handle, const char *verb, char *subject,
				   FILE *out)
{
	struct probedex_options options = { sizeof(options), getenv("MODULE"),
					    .max_probes = 100000 };
	const struct probedex_site *const *sites = NULL;
	const struct probedex_type *const *types = NULL;
	const char *definitions[8] = { 0 };
	enum probedex_status status;

	if (!strcmp(verb, "resolve") || !strcmp(verb, "values")) {
		status = probedex_resolve(handle, subject, &options, &sites);
	} else if (!strcmp(verb, "variables")) {
		status = probedex_variables(handle, subject, &options, &sites);
	} else if (!strcmp(verb, "types")) {
		status = probedex_types(handle, subject, &options, &types);
	} else if (!strcmp(verb, "add")) {
		for (int i = 0; i < 7; i++)
			definitions[i] = strsep(&subject, ",");
		status = probedex_add(handle, definitions, &options, &sites);
	} else if (!strcmp(verb, "info")) {
		const struct probedex_kernel *kernel;

		if (!(status = probedex_info(handle, &kernel)))
			fprintf(out, "%s %s %s %u %d\n", kernel->release, kernel->build_id,
				kernel->architecture, kernel->pointer_bytes, kernel->is_big_endian);
	} else if (!strcmp(verb, "delete")) {
		status = probedex_delete(handle, subject);
	} else {
		unsigned flags = (strcmp(verb, "return") ? 0 : PROBEDEX_ADDRESS_RETURN) |
				 (strcmp(verb, "live") ? 0 : PROBEDEX_ADDRESS_LIVE);

		status = symbolize(handle, subject, flags, &options, out);
	}
	print_sites(sites, verb[0] == 'v', out);
	each(type, types) print_type(*type, 0, out);
	return status;
}

enum probedex_status ask(struct probedex *handle, const char *question, FILE *out)
{
	char verb[16] = "", subject[1024] = "";

	if (sscanf(question, "%15s %1023[^\n]", verb, subject) < 1)
		return PROBEDEX_USAGE;

	enum probedex_status status = answer(handle, verb, subject, out);

	each(warning, probedex_warnings(handle)) fprintf(out, "warning: %s\n", *warning);
	if (status)
		fprintf(out, "%s: %s\n", probedex_status_name(status), probedex_message(handle));
	return status;
}
