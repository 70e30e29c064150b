#include <unistd.h>

#include "indexer/read/load.h"
#include "indexer/read/reader.h"
#include "indexer/read/unwind.h"
#include "schema/base/text.h"
#include "schema/export.h"

void reading_init(void)
{
	elf_version(EV_CURRENT);
}

struct debug_sections debug_sections_of(Elf *elf)
{
	struct debug_sections sections = { 0 };
	const struct {
		const char *name;
		struct bytes *bytes;
	} wanted[] = {
		{ "info", &sections.info }, { "line", &sections.line },
		{ "str", &sections.str },   { "line_str", &sections.line_str },
		{ "loc", &sections.loc },   { "loclists", &sections.loclists },
		{ "addr", &sections.addr }, { "frame", &sections.frame },
	};

	for (struct elf_section section = { .elf = elf }; elf_section_next(&section);) {
		if (!starts_with(section.name, ".debug_") && !starts_with(section.name, ".zdebug_"))
			continue;

		const char *name = strchr(section.name, '_') + 1;
		size_t length = strcspn(name, "."); /* before ".dwo" */

		for (size_t i = 0; i < COUNT_OF(wanted); i++)
			if (!strncmp(name, wanted[i].name, length) && !wanted[i].name[length] &&
			    !wanted[i].bytes->size)
				*wanted[i].bytes = elf_section_bytes(&section);
	}
	return sections;
}

Dwarf *binary_dwarf(struct binary *binary)
{
	pthread_mutex_lock(&binary->lock);

	Dwarf *dwarf = dwarf_begin_elf(binary->elf, DWARF_C_READ, NULL);

	pthread_mutex_unlock(&binary->lock);
	return dwarf;
}

/* The standard search would ask debuginfod servers; the caller has found the files already. */
static int find_no_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			     const char *path, const char *link, GElf_Word crc, char **found)
{
	(void)module, (void)data, (void)name, (void)base, (void)path, (void)link, (void)crc,
		(void)found;
	return -1;
}

/* libdwfl gives the sections addresses, and applies the relocations of the DWARF. */
static bool lay_out_module(struct binary *binary, struct error *error)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_no_debuginfo,
						  .section_address = dwfl_offline_section_address };
	const struct survey *debug = binary->input->debug;
	Dwarf_Addr bias;

	binary->dwfl = dwfl_begin(&callbacks);

	int fd = dup(binary->debug_file.fd);
	Dwfl_Module *module = dwfl_report_offline(binary->dwfl, debug->name, debug->path, fd);

	if (!module)
		close(fd);
	dwfl_report_end(binary->dwfl, NULL, NULL);
	if (module && debug->dwarf_size)
		binary->elf = dwarf_getelf(dwfl_module_getdwarf(module, &bias));
	else
		binary->elf = module ? dwfl_module_getelf(module, &bias) : NULL;
	return binary->elf || fail(error, ERROR_INPUT, "%s", dwfl_errmsg(-1));
}

/* The first unit in C stands for all. */
static void note_compiler(struct binary *binary, Dwarf_Die *unit)
{
	const char **compiler = &binary->image.record.detail.compiler;
	Dwarf_Attribute found;

	if (**compiler || dwarf_srclang(unit) == DW_LANG_Mips_Assembler ||
	    dwarf_srclang(unit) == DW_LANG_Rust)
		return;

	const char *producer = dwarf_formstring(dwarf_attr(unit, DW_AT_producer, &found));

	if (producer)
		*compiler = producer_compiler(producer, &binary->arena);
}

static bool find_units(struct binary *binary, struct error *error)
{
	Dwarf *dwarf = binary_dwarf(binary);
	Dwarf_CU *cu = NULL;
	Dwarf_Die die;
	uint8_t type;
	int status;

	if (!dwarf)
		return fail(error, ERROR_INPUT, "%s", dwarf_errmsg(-1));
	while ((status = dwarf_get_units(dwarf, cu, &cu, NULL, &type, &die, NULL)) == 0) {
		if (type == DW_UT_compile || type == DW_UT_skeleton)
			vec_push(&binary->arena, &binary->units, dwarf_dieoffset(&die));
		if (type == DW_UT_compile)
			note_compiler(binary, &die);
	}
	if (status < 0)
		binary->problem = dwarf_errmsg(-1);
	binary->sections = debug_sections_of(binary->elf);
	dwarf_end(dwarf);
	return true;
}

static bool load(struct binary *binary, struct error *error)
{
	const struct survey *debug = binary->input->debug, *image = binary->input->image;
	struct object *object = &binary->image.record.object;

	binary->image.arch = debug->arch;
	object->name = image->name;
	object->build_id = debug->build_id;
	object->flags =
		(debug->module ? OBJECT_MODULE : 0) | (debug->dwarf_size ? 0 : OBJECT_NO_DWARF);
	binary->image.record.detail.compiler = "";
	binary->elf = binary->debug_file.elf;
	binary->is_export = elf_section_named(binary->elf, EXPORT_NOTE_SECTION).handle;
	if ((debug->module && !lay_out_module(binary, error)) ||
	    (debug->dwarf_size && !find_units(binary, error)))
		return false;
	object->units = binary->units.count;
	if (!image_load(&binary->image, binary->elf,
			image == debug ? binary->elf : binary->image_file.elf, &binary->arena,
			error))
		return false;
	unwind_read(&binary->image, binary->elf, binary->sections.frame, &binary->arena);
	return true;
}

struct binary *binary_open(const struct input *input, struct error *error)
{
	struct binary *binary = g_new0(struct binary, 1);

	binary->input = input;
	binary->debug_file = binary->image_file = ELF_FILE_CLOSED;
	arena_init(&binary->arena);
	pthread_mutex_init(&binary->lock, NULL);
	if (elf_file_open(&binary->debug_file, input->debug->location, error) &&
	    (input->image == input->debug ||
	     elf_file_open(&binary->image_file, input->image->location, error))) {
		if (load(binary, error))
			return binary;
		error_set(error, ERROR_INPUT, "cannot read %s: %s", input->debug->path,
			  error->message);
	}
	binary_close(binary);
	return NULL;
}

void binary_close(struct binary *binary)
{
	if (!binary)
		return;
	for (GSList *idle = binary->idle_frames; idle; idle = idle->next)
		dwarf_end(idle->data);
	g_slist_free(binary->idle_frames);
	image_unload(&binary->image);
	dwfl_end(binary->dwfl);
	elf_file_close(&binary->image_file);
	elf_file_close(&binary->debug_file);
	pthread_mutex_destroy(&binary->lock);
	arena_free(&binary->arena);
	g_free(binary);
}

struct image *binary_image(struct binary *binary, struct arena **arena)
{
	*arena = &binary->arena;
	return &binary->image;
}
