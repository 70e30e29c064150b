#include "indexer/read/survey.h"

#include <elfutils/libdwelf.h>
#include <glib.h>
#include <xxhash.h>
#include <zlib.h>

#include "indexer/read/elf_file.h"
#include "schema/base/text.h"

static uint64_t unpacked_size(const struct elf_section *section)
{
	GElf_Chdr packing;

	if (section->header.sh_flags & SHF_COMPRESSED && gelf_getchdr(section->handle, &packing))
		return packing.ch_size;
	return section->header.sh_size;
}

static void read_modinfo(struct survey *survey, struct bytes modinfo, struct arena *arena)
{
	for (struct cursor in = cursor_over(modinfo); in.left;) {
		const char *entry = get_text(&in);
		const char *value = entry + strcspn(entry, "=") + 1;

		if (starts_with(entry, "name=") && *value)
			survey->name = module_name(arena, value);
		if (starts_with(entry, "vermagic="))
			survey->release = arena_strndup(arena, value, strcspn(value, " "));
	}
}

/* The kernel's build adds a unit NAME.mod.c to each module, and the symbols name every unit. */
static const char *name_from_symbols(Elf *elf, struct arena *arena)
{
	struct elf_section table = elf_section_named(elf, ".symtab");
	Elf_Data *data = table.handle ? elf_getdata(table.handle, NULL) : NULL;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		if (GELF_ST_TYPE(symbol.st_info) != STT_FILE)
			continue;

		const char *unit = elf_strptr(elf, table.header.sh_link, symbol.st_name);

		if (unit && ends_with(unit, ".mod.c"))
			return module_name(arena, unit);
	}
	return NULL;
}

static bool is_named_as_module(const char *path)
{
	return ends_with(path, ".ko") || strstr(path_base(path), ".ko.");
}

/* A debug-only file has no .modinfo, and its own name may be only a build id. "" if nothing tells.
 */
static const char *name_without_modinfo(const struct survey *survey, Elf *elf, struct arena *arena)
{
	g_autofree char *real_path = realpath(survey->path, NULL);
	const char *target = real_path ? real_path : survey->path;
	const char *name = name_from_symbols(elf, arena);

	if (name)
		return name;
	if (is_named_as_module(target))
		return module_name(arena, target);
	if (is_named_as_module(survey->path) || ends_with(survey->path, ".o"))
		return module_name(arena, survey->path);
	return "";
}

static void read_sections(struct survey *survey, Elf *elf, struct arena *arena)
{
	uint64_t info = 0, others = 0;

	for (struct elf_section section = { .elf = elf }; elf_section_next(&section);) {
		if (section.header.sh_type == SHT_NOBITS)
			continue;
		survey->has_code |= (section.header.sh_flags & SHF_EXECINSTR) != 0;
		survey->has_symbols |= section.header.sh_type == SHT_SYMTAB;
		if (text_is(section.name, ".debug_info") || text_is(section.name, ".zdebug_info"))
			info += unpacked_size(&section);
		/* With split DWARF these are what tells how much work there is. */
		if (text_is(section.name, ".debug_line") || text_is(section.name, ".debug_addr"))
			others += unpacked_size(&section);
		survey->has_shared_dwarf |= text_is(section.name, ".gnu_debugaltlink");
		if (survey->module && text_is(section.name, ".modinfo"))
			read_modinfo(survey, elf_section_bytes(&section), arena);
	}
	survey->dwarf_size = info ? info + others : 0;
}

/* The path of the unit NAME.mod.c, among a section's strings; or NULL. */
static const char *place_among(Elf *elf, const char *section_name, struct arena *arena)
{
	static const char ending[] = ".mod.c";
	struct elf_section section = elf_section_named(elf, section_name);

	if (section.handle && section.header.sh_flags & SHF_COMPRESSED)
		elf_compress(section.handle, 0, 0);

	struct bytes strings = elf_section_bytes(&section);

	for (const uint8_t *end = strings.at;
	     end &&
	     (end = memmem(end, strings.size - (size_t)(end - strings.at), ending, sizeof(ending)));
	     end++) {
		const uint8_t *start = end;

		while (start > strings.at && start[-1])
			start--;
		if (memchr(start, '/', (size_t)(end - start)))
			return arena_printf(arena, "%.*s.ko", (int)(end - start), start);
	}
	return NULL;
}

static const char *place_of_module(const struct survey *survey, Elf *elf, struct arena *arena)
{
	const char *place = place_among(elf, ".debug_line_str", arena);

	if (!place)
		place = place_among(elf, ".debug_str", arena);
	return place ? place : survey->name;
}

static void identify(struct survey *survey, Elf *elf, struct arena *arena)
{
	const void *id;
	ssize_t id_size = dwelf_elf_gnu_build_id(elf, &id);
	size_t size = 0;
	const char *image = elf_rawfile(elf, &size);

	survey->file_size = size;
	if (id_size > 0) {
		survey->build_id =
			(struct bytes){ arena_copy(arena, id, (size_t)id_size), (size_t)id_size };
		survey->identity = bytes_hex(arena, survey->build_id);
	} else {
		survey->identity = arena_printf(arena, "none (content %016llx)",
						(unsigned long long)XXH3_64bits(image, size));
	}
}

bool survey_file(const char *path, struct arena *arena, struct survey *survey, struct error *error)
{
	struct elf_file file = ELF_FILE_CLOSED;
	DEFER(elf_file_close, &file);

	if (!elf_file_open(&file, path, error))
		return false;

	const GElf_Ehdr *header = &file.header;

	*survey = (struct survey){ .path = path,
				   .location = path,
				   .module = header->e_type == ET_REL };
	survey->arch =
		arch_of_elf(header->e_machine, header->e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4,
			    header->e_ident[EI_DATA] == ELFDATA2MSB);
	if (!survey->arch)
		return fail(
			error, ERROR_INPUT,
			"%s is for ELF machine %u; probedex knows x86-64, i386, arm64, arm, riscv64, s390x and ppc64le",
			path, header->e_machine);
	if (header->e_type == ET_CORE)
		return fail(
			error, ERROR_INPUT,
			"%s is a memory dump, which has no debug information; give the kernel's vmlinux",
			path);
	if (!survey->module && header->e_type != ET_EXEC && header->e_type != ET_DYN)
		return fail(error, ERROR_INPUT,
			    "%s is neither linked nor a module; give vmlinux or a .ko file", path);

	read_sections(survey, file.elf, arena);
	if (!survey->name)
		survey->name =
			survey->module ? name_without_modinfo(survey, file.elf, arena) : "vmlinux";
	survey->place = survey->module ? place_of_module(survey, file.elf, arena) : "";
	identify(survey, file.elf, arena);

	const char *link = dwelf_elf_gnu_debuglink(file.elf, &survey->debug_link_crc);

	survey->debug_link = link ? arena_strdup(arena, path_base(link)) : NULL;
	return true;
}

bool survey_is_linked_twin(const struct survey *stripped, const struct survey *debug)
{
	if (stripped->build_id.size || debug->build_id.size)
		return bytes_equal(stripped->build_id, debug->build_id);
	if (!stripped->debug_link || !text_is(stripped->debug_link, path_base(debug->path)))
		return false;

	g_autoptr(GMappedFile) file = g_mapped_file_new(debug->path, FALSE, NULL);

	return file && stripped->debug_link_crc ==
			       crc32_z(0, (const Bytef *)g_mapped_file_get_contents(file),
				       g_mapped_file_get_length(file));
}

/* A directory comes before the names that start with its own. */
static int rank_in_path(char c)
{
	return c == '/' ? 1 : 2 * (unsigned char)c;
}

int objects_order(const struct survey *a, const struct survey *b)
{
	size_t i = 0;

	if (a->module != b->module)
		return ORDER(a->module, b->module);
	while (a->place[i] && a->place[i] == b->place[i])
		i++;
	return ORDER(rank_in_path(a->place[i]), rank_in_path(b->place[i]));
}
