/*
 * client INDEX|BUILD_ID VERB [SUBJECT [MODULE]]: calls the library once, and prints every member of
 * the result but its messages. It ends with the call's status.
 */
#include <inttypes.h>
#include <probedex.h>
#include <stdio.h>
#include <string.h>

static void print_position(const struct probedex_position *position)
{
	printf("position %s:%s+%" PRIu64 "\n", position->module, position->symbol,
	       position->offset);
	for (const struct probedex_frame *const *frame = position->frames; *frame; frame++)
		printf(" frame %s %s:%u inlined=%d\n", (*frame)->function, (*frame)->file,
		       (*frame)->line, (*frame)->inlined);
}

static void print_value(const struct probedex_value *value)
{
	printf(" value %s '%s' '%s' lacking=%d parameter=%d base=%d '%s' %" PRIu64, value->name,
	       value->type, value->fetch, value->why_not != NULL, value->is_parameter,
	       (int)value->base, value->base_name, value->constant);
	for (size_t i = 0; i < value->offset_count; i++)
		printf(" [%" PRId64 "]", value->offsets[i]);
	printf(" user=%u bytes=%u bits=%u shift=%u count=%u signed=%d string=%d\n",
	       value->user_reads, value->bytes, value->bits, value->shift, value->count,
	       value->is_signed, value->is_string);
}

static void print_site(const struct probedex_site *site)
{
	printf("site %s+%" PRIu64 " return=%d %s:%s '%s'\n", site->attach_symbol,
	       site->attach_offset, site->is_return, site->group, site->event, site->line);
	print_position(site->position);
	for (const struct probedex_value *const *value = site->values; *value; value++)
		print_value(*value);
}

static void print_type(const struct probedex_type *type, int depth)
{
	printf("%*s%s '%s' size=%" PRIu64 "\n", depth, "", type->keyword, type->name, type->size);
	for (const struct probedex_member *const *at = type->members; *at; at++) {
		const struct probedex_member *member = *at;

		printf("%*s'%s' '%s' value=%" PRId64 " at=%" PRIu64 " bits=%u size=%" PRIu64 "\n",
		       depth + 1, "", member->name, member->type, member->value, member->bit_offset,
		       member->bit_size, member->size);
		if (member->body)
			print_type(member->body, depth + 2);
	}
}

static enum probedex_status ask(struct probedex *handle, const char *verb, const char *subject,
				const char *module)
{
	struct probedex_options options = { .size = sizeof(options), .module = module };
	const char *definitions[] = { subject, NULL };
	const struct probedex_kernel *kernel = NULL;
	const struct probedex_site *const *sites = NULL;
	const struct probedex_position *position = NULL;
	const struct probedex_type *const *types = NULL;
	enum probedex_status status;

	if (strcmp(verb, "resolve") == 0)
		status = probedex_resolve(handle, subject, &options, &sites);
	else if (strcmp(verb, "variables") == 0)
		status = probedex_variables(handle, subject, &options, &sites);
	else if (strcmp(verb, "symbolize") == 0)
		status = probedex_symbolize(handle, subject, 5, PROBEDEX_ADDRESS_RETURN, &options,
					    &position);
	else if (strcmp(verb, "types") == 0)
		status = probedex_types(handle, subject, &options, &types);
	else if (strcmp(verb, "add") == 0)
		status = probedex_add(handle, definitions, &options, &sites);
	else if (strcmp(verb, "delete") == 0)
		status = probedex_delete(handle, subject);
	else
		status = probedex_info(handle, &kernel);

	if (kernel)
		printf("kernel '%s' %s %s pointer=%u big_endian=%d\n", kernel->release,
		       kernel->build_id, kernel->architecture, kernel->pointer_bytes,
		       kernel->is_big_endian);
	if (position)
		print_position(position);
	for (; sites && *sites; sites++)
		print_site(*sites);
	for (; types && *types; types++)
		print_type(*types, 0);
	return status;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return PROBEDEX_USAGE;

	const char *paths[] = { argv[1], NULL };
	struct probedex_open_options options = { .size = sizeof(options) };
	struct probedex *handle;

	if (strchr(argv[1], '.'))
		options.paths = paths;
	else
		options.build_id = argv[1];

	enum probedex_status status = probedex_open(&options, &handle);

	if (status == PROBEDEX_OK)
		status = ask(handle, argv[2], argv[3], argc > 4 ? argv[4] : NULL);
	printf("%s\n", probedex_status_name(status));
	fprintf(stderr, "libprobedex %s: %s\n", probedex_version(), probedex_message(handle));
	for (const char *const *warning = probedex_warnings(handle); *warning; warning++)
		fprintf(stderr, "warning: %s\n", *warning);
	probedex_close(handle);
	return (int)status;
}
