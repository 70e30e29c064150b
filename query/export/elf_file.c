#include "query/export/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "query/export/symbols.h"
#include "schema/base/file.h"
#include "schema/base/text.h"
#include "schema/export.h"

#define BUILD_ID_SECTION ".note.gnu.build-id"
#define NOTE_OWNER "probedex"

enum { NOTE_STAMP = 1, MOST_SECTIONS = SHN_LORESERVE - 32, LARGEST_ALIGNMENT = 1 << 16 };

struct elf_writer {
	Elf *elf;
	const struct output *output;
	const struct object *object;
	const struct object_detail *detail; /* or NULL */
	struct arena *arena;
	struct buffer section_names;
	uint32_t *headers;	    /* for each of the object's sections, the index of its own */
	uint32_t symbols, build_id; /* the indexes of those sections */
};

static Elf_Data *add_section(struct elf_writer *writer, const char *name, GElf_Shdr header,
			     struct bytes content, Elf_Type type)
{
	Elf_Scn *section = allocated(elf_newscn(writer->elf));
	Elf_Data *data = allocated(elf_newdata(section));

	header.sh_name = (GElf_Word)writer->section_names.size;
	put_text(&writer->section_names, name);
	gelf_update_shdr(section, &header);
	data->d_buf = (void *)content.at;
	data->d_size = content.size;
	data->d_type = type;
	data->d_align = MAX(header.sh_addralign, 1);
	return data;
}

static uint32_t last_section(const struct elf_writer *writer)
{
	size_t count = 0;

	elf_getshdrnum(writer->elf, &count);
	return (uint32_t)count - 1;
}

/* A section of `count` zeroed entries. */
static Elf_Data *add_table(struct elf_writer *writer, const char *name, GElf_Shdr header,
			   Elf_Type type, uint32_t count)
{
	header.sh_entsize = gelf_fsize(writer->elf, type, 1, EV_CURRENT);
	header.sh_addralign = writer->output->arch->word;

	size_t size = header.sh_entsize * count;

	return add_section(writer, name, header,
			   (struct bytes){ arena_zalloc(writer->arena, size), size }, type);
}

static void put_padded(struct buffer *out, struct bytes bytes)
{
	put_raw(out, bytes.at, bytes.size);
	put_raw(out, "\0\0", -bytes.size % 4);
}

static void add_note(struct elf_writer *writer, const char *name, uint64_t flags, const char *owner,
		     uint32_t type, struct bytes content)
{
	struct buffer note = { .arena = writer->arena };

	put_fixed(writer->output, &note, strlen(owner) + 1, 4);
	put_fixed(writer->output, &note, content.size, 4);
	put_fixed(writer->output, &note, type, 4);
	put_padded(&note, (struct bytes){ (const uint8_t *)owner, strlen(owner) + 1 });
	put_padded(&note, content);
	add_section(writer, name,
		    (GElf_Shdr){ .sh_type = SHT_NOTE, .sh_flags = flags, .sh_addralign = 4 },
		    buffer_bytes(&note), ELF_T_BYTE);
}

static void add_build_id(struct elf_writer *writer, uint64_t flags)
{
	add_note(writer, BUILD_ID_SECTION, flags, "GNU", NT_GNU_BUILD_ID, writer->object->build_id);
	writer->build_id = last_section(writer);
}

/* Without details, code comes first, since tools take an address for the first section's that has
 * it. */
static struct section_detail detail_of(const struct elf_writer *writer, uint32_t position)
{
	if (writer->detail)
		return writer->detail->sections.at[position];
	if (writer->object->sections.at[position].flags & SECTION_CODE)
		return (struct section_detail){ 0, SHT_PROGBITS, SHF_EXECINSTR, 1 };
	return (struct section_detail){ 1, SHT_PROGBITS, SHF_WRITE, 1 };
}

static bool is_linked_at_zero(const struct object *object, const struct section *section)
{
	return section->flags & SECTION_PER_CPU && object->base + section->address == 0;
}

static bool unwinds_all(const struct elf_writer *writer)
{
	return writer->detail && writer->detail->flags & DETAIL_UNWINDS_ALL;
}

/* crash takes only per-CPU symbols whose section has contents. Some megabytes are only room for the
 * boot, and what BTF and ORC say is in the DWARF too. */
static bool is_worth_keeping(const struct elf_writer *writer, const struct section *section,
			     struct bytes content)
{
	bool is_blank = !content.size ||
			(!content.at[0] && !memcmp(content.at, content.at + 1, content.size - 1));

	if (starts_with(section->name, ".orc_"))
		return !is_blank && !unwinds_all(writer);
	return !is_blank && !text_is(section->name, ".BTF");
}

/*
 * The kernel's own notes are left as plain data. One of them says that no unit refers into another,
 * which pahole would believe.
 */
static void add_loaded_section(struct elf_writer *writer, uint32_t position, struct bytes content)
{
	const struct section *section = &writer->object->sections.at[position];
	struct section_detail detail = detail_of(writer, position);
	bool is_module = writer->object->flags & OBJECT_MODULE;
	GElf_Shdr header = { .sh_type = detail.type == SHT_RELA ? SHT_RELA : SHT_PROGBITS,
			     .sh_flags = SHF_ALLOC | (detail.flags & (SHF_WRITE | SHF_EXECINSTR)),
			     .sh_addr = is_module ? 0 : writer->object->base + section->address,
			     .sh_addralign =
				     MIN(detail.alignment & -detail.alignment, LARGEST_ALIGNMENT) };

	if (!is_worth_keeping(writer, section, content)) {
		header.sh_type = SHT_NOBITS;
		content.size = section->size;
		content.at = NULL;
	}
	if (is_module && text_is(section->name, BUILD_ID_SECTION))
		add_build_id(writer, SHF_ALLOC);
	else
		add_section(writer, section->name, header, content, ELF_T_BYTE);
	writer->headers[position] = last_section(writer);
}

static void add_loaded_sections(struct elf_writer *writer, section_contents contents)
{
	u64_vec order = { 0 };

	for (uint32_t i = 0; i < writer->object->sections.count; i++)
		vec_push(writer->arena, &order, (uint64_t)detail_of(writer, i).order << 32 | i);
	u64s_sort_unique(&order);
	writer->headers = arena_array(writer->arena, uint32_t, order.count);
	vec_each (each, &order) {
		uint32_t position = (uint32_t)*each;

		add_loaded_section(writer, position,
				   contents.count ? contents.at[position] : (struct bytes){ 0 });
	}
	if (!writer->build_id && writer->object->build_id.size)
		add_build_id(writer, 0);
}

/*
 * For a file without an ORC table, drgn reads the one in the kernel's memory, and unwinds no stack
 * at all if that is newer than drgn is. So the file has a table whose one entry says nothing.
 */
static void add_blank_orc_table(struct elf_writer *writer)
{
	static const uint8_t zeros[6];
	GElf_Shdr header = { .sh_type = SHT_PROGBITS, .sh_addralign = 4 };

	if (!unwinds_all(writer))
		return;
	add_section(writer, ".orc_unwind_ip", header, (struct bytes){ zeros, 4 }, ELF_T_BYTE);
	add_section(writer, ".orc_unwind", header, (struct bytes){ zeros, 6 }, ELF_T_BYTE);
}

static void add_symbols(struct elf_writer *writer)
{
	struct symbol_table table =
		symbol_table_of(writer->output->module, writer->headers, writer->arena);

	add_section(writer, ".strtab", (GElf_Shdr){ .sh_type = SHT_STRTAB },
		    buffer_bytes(&table.names), ELF_T_BYTE);

	Elf_Data *data = add_table(writer, ".symtab",
				   (GElf_Shdr){ .sh_type = SHT_SYMTAB,
						.sh_link = last_section(writer),
						.sh_info = table.locals },
				   ELF_T_SYM, table.symbols.count);

	writer->symbols = last_section(writer);
	for (uint32_t i = 0; i < table.symbols.count; i++)
		gelf_update_sym(data, (int)i, &table.symbols.at[i]);
}

static uint32_t address_relocation(uint16_t machine)
{
	static const uint16_t kinds[][2] = {
		{ EM_386, R_386_32 },	 { EM_AARCH64, R_AARCH64_ABS64 },
		{ EM_ARM, R_ARM_ABS32 }, { EM_RISCV, R_RISCV_64 },
		{ EM_S390, R_390_64 },	 { EM_PPC64, R_PPC64_ADDR64 }
	};

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if (kinds[i][0] == machine)
			return kinds[i][1];
	return R_X86_64_64;
}

/* They are for the last section, and the symbol of the object's section N is number N + 1. */
static void add_relocations(struct elf_writer *writer, const char *name, const struct chunk *chunk)
{
	const struct arch *arch = writer->output->arch;
	bool has_addends = arch->word == 8;
	GElf_Shdr header = { .sh_type = has_addends ? SHT_RELA : SHT_REL,
			     .sh_flags = SHF_INFO_LINK,
			     .sh_link = writer->symbols,
			     .sh_info = last_section(writer) };
	Elf_Data *data =
		add_table(writer, arena_join(writer->arena, has_addends ? ".rela" : ".rel", name),
			  header, has_addends ? ELF_T_RELA : ELF_T_REL, chunk->relocations.count);

	for (uint32_t i = 0; i < chunk->relocations.count; i++) {
		const struct relocation *own = &chunk->relocations.at[i];
		GElf_Xword info = GELF_R_INFO(own->section + 1, address_relocation(arch->machine));

		if (has_addends)
			gelf_update_rela(
				data, (int)i,
				&(GElf_Rela){ own->offset, info, (GElf_Sxword)own->addend });
		else
			gelf_update_rel(data, (int)i, &(GElf_Rel){ own->offset, info });
	}
}

static void add_debug_sections(struct elf_writer *writer)
{
	static const char *const names[DEBUG_SECTIONS] = {
		[DEBUG_INFO] = ".debug_info",	      [DEBUG_ABBREV] = ".debug_abbrev",
		[DEBUG_ARANGES] = ".debug_aranges",   [DEBUG_LINE] = ".debug_line",
		[DEBUG_LINE_STR] = ".debug_line_str", [DEBUG_STR] = ".debug_str",
		[DEBUG_LOCLISTS] = ".debug_loclists", [DEBUG_RNGLISTS] = ".debug_rnglists",
		[DEBUG_FRAME] = ".debug_frame",
	};

	for (unsigned i = 0; i < DEBUG_SECTIONS; i++) {
		const struct chunk *chunk = &writer->output->sections[i];

		if (chunk->bytes.size)
			add_section(
				writer, names[i],
				(GElf_Shdr){ .sh_type = SHT_PROGBITS,
					     .sh_addralign = i == DEBUG_FRAME
								     ? writer->output->arch->word
								     : 1 },
				buffer_bytes(&chunk->bytes), ELF_T_BYTE);
		if (chunk->relocations.count)
			add_relocations(writer, names[i], chunk);
	}
}

static void add_section_names(struct elf_writer *writer)
{
	Elf_Data *data = add_section(writer, ".shstrtab", (GElf_Shdr){ .sh_type = SHT_STRTAB },
				     (struct bytes){ 0 }, ELF_T_BYTE);

	data->d_buf = writer->section_names.at;
	data->d_size = writer->section_names.size;
}

static bool write_header(struct elf_writer *writer)
{
	const struct arch *arch = writer->output->arch;
	GElf_Ehdr header;

	if (!gelf_getehdr(writer->elf, &header))
		return false;
	header.e_ident[EI_DATA] = arch->big_endian ? ELFDATA2MSB : ELFDATA2LSB;
	header.e_machine = arch->machine;
	header.e_version = EV_CURRENT;
	header.e_shstrndx = (GElf_Half)last_section(writer);
	header.e_type = writer->object->flags & OBJECT_MODULE ? ET_REL : ET_EXEC;
	if (writer->detail) {
		header.e_flags = writer->detail->elf_flags;
		header.e_entry = writer->detail->entry;
		if (header.e_type == ET_EXEC && writer->detail->elf_type == ET_DYN)
			header.e_type = ET_DYN;
	}
	return gelf_update_ehdr(writer->elf, &header);
}

/*
 * Each section is a segment. x86-64's per-CPU section at address 0 is the object's last, but its
 * segment must be between others, since drgn takes the first and the last for the kernel's ends.
 * Without the code, drgn takes the lowest and the highest, so that section then has no segment.
 */
static bool write_segments(struct elf_writer *writer)
{
	uint32_t count = writer->object->sections.count;
	GElf_Shdr header;
	bool swaps_last =
		count > 2 && is_linked_at_zero(writer->object, vec_last(&writer->object->sections));

	if (writer->object->flags & OBJECT_MODULE || !count)
		return true;
	if (!gelf_getshdr(elf_getscn(writer->elf, writer->headers[count - 1]), &header))
		return false;
	if (swaps_last && header.sh_type == SHT_NOBITS) {
		swaps_last = false;
		count--;
	}
	if (!gelf_newphdr(writer->elf, count) || elf_update(writer->elf, ELF_C_NULL) < 0)
		return false;
	for (uint32_t i = 0; i < count; i++) {
		if (!gelf_getshdr(elf_getscn(writer->elf, writer->headers[i]), &header))
			return false;

		GElf_Phdr segment = { .p_type = PT_LOAD,
				      .p_flags = PF_R | (header.sh_flags & SHF_WRITE ? PF_W : 0) |
						 (header.sh_flags & SHF_EXECINSTR ? PF_X : 0),
				      .p_offset = header.sh_offset,
				      .p_vaddr = header.sh_addr,
				      .p_paddr = header.sh_addr,
				      .p_filesz = header.sh_type == SHT_NOBITS ? 0 : header.sh_size,
				      .p_memsz = header.sh_size,
				      .p_align = 1 };
		uint32_t place = swaps_last && i + 2 >= count ? 2 * count - 3 - i : i;

		if (!gelf_update_phdr(writer->elf, (int)place, &segment))
			return false;
	}
	return true;
}

bool elf_file_write(int fd, const struct output *output, section_contents contents,
		    const char *stamp, struct error *error)
{
	struct elf_writer writer = { .elf = allocated(elf_begin(fd, ELF_C_WRITE, NULL)),
				     .output = output,
				     .object = &output->module->object,
				     .detail = store_object_detail(output->module),
				     .arena = output->arena,
				     .section_names.arena = output->arena };
	DEFER(elf_end, writer.elf);

	if (writer.object->sections.count > MOST_SECTIONS)
		return fail(error, ERROR_LIMIT, "it would have more than %d sections",
			    MOST_SECTIONS);
	allocated(gelf_newehdr(writer.elf, output->arch->word == 8 ? ELFCLASS64 : ELFCLASS32));
	put_byte(&writer.section_names, 0);
	add_loaded_sections(&writer, contents);
	add_note(&writer, EXPORT_NOTE_SECTION, 0, NOTE_OWNER, NOTE_STAMP, bytes_of(stamp));
	add_blank_orc_table(&writer);
	add_symbols(&writer);
	add_debug_sections(&writer);
	add_section_names(&writer);
	errno = 0;
	return (write_header(&writer) && write_segments(&writer) &&
		elf_update(writer.elf, ELF_C_WRITE) >= 0) ||
	       fail(error, ERROR_OUTPUT, "%s", errno ? strerror(errno) : elf_errmsg(-1));
}

struct existing_file elf_file_examine(const char *path, struct arena *arena)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	DEFER(close_file, &fd);
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	DEFER(elf_end, elf);
	struct existing_file file = { 0 };
	GElf_Shdr header;

	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		Elf_Data *data = header.sh_type == SHT_NOTE ? elf_getdata(section, NULL) : NULL;
		size_t owner, content;
		GElf_Nhdr note;

		for (size_t next = 0;
		     data && (next = gelf_getnote(data, next, &note, &owner, &content));) {
			const char *at = data->d_buf,
				   *name = arena_strndup(arena, at + owner, note.n_namesz);

			if (note.n_type == NOTE_STAMP && text_is(name, NOTE_OWNER))
				file.stamp = arena_strndup(arena, at + content, note.n_descsz);
			if (note.n_type == NT_GNU_BUILD_ID && text_is(name, "GNU"))
				file.build_id = (struct bytes){ arena_copy(arena, at + content,
									   note.n_descsz),
								note.n_descsz };
		}
	}
	return file;
}
