/* A line table's header: its files, and their paths relative to the source tree. */
#include "indexer/read/reader.h"
#include "schema/base/text.h"

struct header {
	struct reader *reader;
	struct context *context;
	struct cursor in;
	unsigned offset_size;
	string_vec directories;
};

static uint64_t get_word(struct header *header, unsigned size)
{
	return get_fixed(&header->in, size, header->reader->image->arch->big_endian);
}

static const char *get_text_in(struct header *header, struct bytes section)
{
	struct cursor strings = cursor_over(section);

	get_raw(&strings, get_word(header, header->offset_size));

	const char *text = get_text(&strings);

	if (strings.bad)
		cursor_spoil(&header->in);
	return text;
}

/* Reads one field of a DWARF 5 entry, which is either text or a number. */
static uint64_t get_field(struct header *header, uint64_t form, const char **text)
{
	switch (form) {
	case DW_FORM_string:
		*text = get_text(&header->in);
		return 0;
	case DW_FORM_line_strp:
		*text = get_text_in(header, header->context->sections.line_str);
		return 0;
	case DW_FORM_strp:
		*text = get_text_in(header, header->context->sections.str);
		return 0;
	case DW_FORM_udata:
		return get_uint(&header->in);
	case DW_FORM_data1:
		return get_word(header, 1);
	case DW_FORM_data2:
		return get_word(header, 2);
	case DW_FORM_data4:
		return get_word(header, 4);
	case DW_FORM_data8:
		return get_word(header, 8);
	case DW_FORM_data16:
		return get_raw(&header->in, 16).size;
	case DW_FORM_block:
		return get_bytes(&header->in).size;
	default:
		return cursor_spoil(&header->in);
	}
}

static void add_file(struct header *header, const char *name, uint64_t directory)
{
	/* Directory 0 is the unit's own, which paths start from anyway. */
	const char *within = directory && directory < header->directories.count
				     ? header->directories.at[directory]
				     : "";

	vec_push(&header->reader->scratch, &header->context->files,
		 (struct source_file){ .directory = within, .name = name });
}

static void get_entries(struct header *header, bool files)
{
	unsigned fields = get_byte(&header->in);
	struct cursor formats = header->in;

	for (unsigned i = 0; i < 2 * fields; i++)
		get_uint(&header->in);
	for (uint64_t count = get_below(&header->in, header->in.left); count && !header->in.bad;
	     count--) {
		struct cursor format = formats;
		const char *path = "";
		uint64_t directory = 0;

		for (unsigned i = 0; i < fields; i++) {
			uint64_t content = get_uint(&format);
			const char *text = "";
			uint64_t number = get_field(header, get_uint(&format), &text);

			if (content == DW_LNCT_path)
				path = text;
			if (content == DW_LNCT_directory_index)
				directory = number;
		}
		if (files)
			add_file(header, path, directory);
		else
			vec_push(&header->reader->scratch, &header->directories, path);
	}
}

/* Before DWARF 5 both lists count from 1. */
static void get_old_entries(struct header *header)
{
	const char *name = "";

	do
		vec_push(&header->reader->scratch, &header->directories, name);
	while (*(name = get_text(&header->in)));
	add_file(header, "", 0);
	while (*(name = get_text(&header->in))) {
		add_file(header, name, get_uint(&header->in));
		get_uint(&header->in); /* time */
		get_uint(&header->in); /* size */
	}
}

static bool get_header(struct header *header)
{
	struct line_program *program = &header->context->program;
	uint64_t length = get_word(header, 4);

	header->offset_size = length == UINT32_MAX ? 8 : 4;
	header->in = cursor_over(
		get_raw(&header->in, length == UINT32_MAX ? get_word(header, 8) : length));

	uint64_t version = get_word(header, 2);

	get_raw(&header->in, version >= 5 ? 2 : 0); /* address and selector sizes */

	struct bytes fields = get_raw(&header->in, get_word(header, header->offset_size));

	program->code = get_raw(&header->in, header->in.left);
	header->in = cursor_over(fields);
	program->address_step = get_byte(&header->in);
	get_raw(&header->in, version >= 4); /* operations in an instruction */
	program->default_is_statement = get_byte(&header->in);
	program->line_base = (int8_t)get_byte(&header->in);
	program->line_range = get_byte(&header->in);
	program->opcode_base = get_byte(&header->in);
	program->operand_counts = get_raw(&header->in, program->opcode_base - 1U);
	if (version >= 5) {
		get_entries(header, false);
		get_entries(header, true);
	} else {
		get_old_entries(header);
	}
	return !header->in.bad && version >= 2 && version <= 5 && program->line_range;
}

static const char *joined(struct reader *reader, const char *directory, const char *name)
{
	return *directory && *name != '/' ? arena_printf(&reader->scratch, "%s/%s", directory, name)
					  : name;
}

/* Resolves a path against the unit's directory, by its text alone. */
static char *resolve(struct reader *reader, const struct context *context, const char *path)
{
	g_autofree char *directory = g_canonicalize_filename(context->directory, "/");
	g_autofree char *resolved = g_canonicalize_filename(path, directory);

	return arena_strdup(&reader->scratch, resolved);
}

/*
 * Paths are made relative to the build directory or, for a kernel built outside
 * its tree, to the tree. The third root serves a module from somewhere else.
 */
static void find_roots(struct header *header)
{
	static const char landmark[] = "/include/uapi/asm-generic/";
	struct context *context = header->context;
	char *source = resolve(header->reader, context, context->name);
	const char *arch = g_strrstr(source, "/arch/");

	context->roots[0] = resolve(header->reader, context, ".");
	context->roots[1] =
		arch && ends_with(source, ".S")
			? arena_strndup(&header->reader->scratch, source, (size_t)(arch - source))
			: context->roots[0];

	/* Compilers split a path between directory and name in different places. */
	vec_each (file, &context->files) {
		if (!strstr(file->directory, "asm-generic") && !strstr(file->name, "asm-generic"))
			continue;

		char *path = resolve(header->reader, context,
				     joined(header->reader, file->directory, file->name));
		char *mark = strstr(path, landmark);

		if (mark) {
			*mark = '\0';
			context->roots[1] = path;
			break;
		}
	}
	*strrchr(source, '/') = '\0';
	context->roots[2] = source;
}

void files_read_header(struct reader *reader, struct context *context)
{
	struct header header = { .reader = reader,
				 .context = context,
				 .in = cursor_over(context->sections.line) };
	Dwarf_Attribute found;
	Dwarf_Word offset;

	if (context->has_files)
		return;
	context->has_files = true;
	if (dwarf_formudata(dwarf_attr(&context->skeleton, DW_AT_stmt_list, &found), &offset) ==
	    0) {
		get_raw(&header.in, offset);
		if (!get_header(&header)) {
			context->program = (struct line_program){ 0 };
			reader_fail(reader, "its line table has a damaged header");
		}
	}
	if (context->numbered) {
		find_roots(&header);
		return;
	}
	/* What dwz shares between units is in the tree of the one that imports it. */
	memcpy(context->roots, reader->context->roots, sizeof(context->roots));
	if (!*context->directory)
		context->directory = reader->context->directory;
}

/* What follows `root` in `path`, or NULL if the path is not under it. */
static const char *under(const char *path, const char *root)
{
	size_t length = text_is(root, "/") ? 0 : strlen(root);

	return !strncmp(path, root, length) && path[length] == '/' ? path + length + 1 : NULL;
}

static bool is_of_system(const char *path)
{
	return starts_with(path, "/usr/include/") || starts_with(path, "/usr/lib/");
}

static const char *relative_path(const struct context *context, const char *path)
{
	const char *in_build = under(path, context->roots[0]),
		   *in_tree = under(path, context->roots[1]);

	if (in_build || in_tree)
		return !in_tree || (in_build && in_build > in_tree) ? in_build : in_tree;
	if (under(path, context->roots[2]))
		return under(path, context->roots[2]);
	return is_of_system(path) ? path : path_base(path);
}

static uint32_t intern_path(struct reader *reader, const char *path)
{
	struct file_record wanted = { .identity.hash = XXH3_128bits(path, strlen(path)) };
	struct file_record *file = g_hash_table_lookup(reader->files, &wanted);
	struct batch *batch = reader->batch;

	if (!file) {
		file = arena_copy(&batch->arena, &wanted, sizeof(wanted));
		file->path = arena_strdup(&batch->arena, path);
		vec_push(&batch->arena, &batch->files, file);
		file->identity.number = batch->files.count;
		g_hash_table_add(reader->files, file);
	}
	return file->identity.number;
}

static const char *path_of(struct reader *reader, struct context *context, struct source_file *file)
{
	if (file->path)
		return file->path;

	const char *named = joined(reader, file->directory, file->name);
	const char *path = resolve(reader, context, named);

	/* A build directory of "." resolves to "/", but the system's files are not within it. */
	file->path = is_of_system(named) && text_is(context->roots[0], "/")
			     ? path
			     : relative_path(context, path);
	return file->path;
}

static uint32_t number_of(struct reader *reader, struct context *context, struct source_file *file)
{
	if (!file->number && *file->name)
		file->number = intern_path(reader, path_of(reader, context, file));
	return file->number;
}

uint32_t file_numbered(struct reader *reader, struct context *context, uint64_t index)
{
	files_read_header(reader, context);
	return index < context->files.count ? number_of(reader, context, &context->files.at[index])
					    : 0;
}

/* The number is an index into the table of the unit that has the attribute. */
uint32_t file_of_attribute(struct reader *reader, struct attributes *attributes,
			   enum attribute which)
{
	if (!attribute(attributes, which))
		return 0;
	return file_numbered(reader, context_of(reader, attributes->at[which].cu),
			     attribute_number(attributes, which));
}

const char *file_name_of_attribute(struct reader *reader, struct attributes *attributes,
				   enum attribute which)
{
	if (!attribute(attributes, which))
		return "";

	struct context *context = context_of(reader, attributes->at[which].cu);
	uint64_t index = attribute_number(attributes, which);

	files_read_header(reader, context);
	return index < context->files.count ? context->files.at[index].name : "";
}

struct source_place place_of(struct reader *reader, struct attributes *attributes)
{
	if (!*file_name_of_attribute(reader, attributes, AT_FILE))
		return (struct source_place){ 0 };

	struct context *context = context_of(reader, attributes->at[AT_FILE].cu);
	struct source_file *file = &context->files.at[attribute_number(attributes, AT_FILE)];

	return (struct source_place){ arena_strdup(&reader->batch->arena,
						   path_of(reader, context, file)),
				      (uint32_t)attribute_number(attributes, AT_LINE) };
}

uint32_t file_of_unit(struct reader *reader)
{
	files_read_header(reader, reader->context);
	return number_of(reader, reader->context,
			 &(struct source_file){ .directory = "", .name = reader->context->name });
}
