#include "indexer/read/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "schema/base/text.h"

enum { COMPRESSED_WITH_ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, which older headers lack */

/* No kernel's file unpacks to more, and a bomb must not fill the memory. */
#define MAX_UNPACKED (UINT64_C(16) << 30)

bool elf_section_next(struct elf_section *section)
{
	size_t names;

	section->handle = elf_nextscn(section->elf, section->handle);
	if (!section->handle || !gelf_getshdr(section->handle, &section->header) ||
	    elf_getshdrstrndx(section->elf, &names) != 0) {
		section->handle = NULL;
		return false;
	}
	section->name = elf_strptr(section->elf, names, section->header.sh_name);
	if (!section->name)
		section->name = "";
	return true;
}

struct elf_section elf_section_named(Elf *elf, const char *name)
{
	struct elf_section section = { .elf = elf };

	while (elf_section_next(&section) && !text_is(section.name, name))
		continue;
	return section;
}

struct bytes elf_section_bytes(const struct elf_section *section)
{
	Elf_Data *data = section->handle ? elf_getdata(section->handle, NULL) : NULL;

	return data && data->d_buf ? (struct bytes){ data->d_buf, data->d_size }
				   : (struct bytes){ 0 };
}

static bool append(int fd, const void *data, size_t size)
{
	for (ssize_t written; size; size -= (size_t)written) {
		written = write(fd, data, size);
		if (written <= 0)
			return false;
		data = (const char *)data + written;
	}
	return true;
}

static bool append_unzstd(int fd, struct bytes packed)
{
	ZSTD_DCtx *zstd = ZSTD_createDCtx();
	ZSTD_inBuffer in = { packed.at, packed.size, 0 };
	char chunk[1 << 16];
	uint64_t total = 0;
	size_t wanted = 1;

	/* A signature may follow a module's frame. */
	while (wanted && total < MAX_UNPACKED) {
		ZSTD_outBuffer out = { chunk, sizeof(chunk), 0 };

		wanted = ZSTD_decompressStream(zstd, &out, &in);
		total += out.pos;
		if (ZSTD_isError(wanted) || !append(fd, chunk, out.pos) ||
		    (in.pos == in.size && !out.pos))
			break;
	}
	ZSTD_freeDCtx(zstd);
	return !wanted;
}

/* Makes the file that of `fd`, which it then owns. */
static void adopt(struct elf_file *file, int fd)
{
	elf_file_close(file);
	file->fd = fd;
	file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
}

static bool unpack_file(struct elf_file *file, bool zstd)
{
	int copy = memfd_create("elf", MFD_CLOEXEC);
	Elf *packed = zstd ? elf_begin(file->fd, ELF_C_READ_MMAP, NULL) : dwelf_elf_begin(file->fd);
	struct bytes image = { 0 };

	image.at = (const uint8_t *)elf_rawfile(packed, &image.size);

	bool ok = image.at &&
		  (zstd ? append_unzstd(copy, image) : append(copy, image.at, image.size));

	elf_end(packed);
	adopt(file, copy);
	return ok;
}

static bool rewrite_header(const struct elf_file *file, int fd, size_t index, GElf_Shdr header)
{
	Elf32_Shdr narrow = {
		header.sh_name,
		header.sh_type,
		(Elf32_Word)header.sh_flags,
		(Elf32_Addr)header.sh_addr,
		(Elf32_Off)header.sh_offset,
		(Elf32_Word)header.sh_size,
		header.sh_link,
		header.sh_info,
		(Elf32_Word)header.sh_addralign,
		(Elf32_Word)header.sh_entsize,
	};
	bool wide = gelf_getclass(file->elf) == ELFCLASS64;
	Elf_Data data = { .d_buf = wide ? (void *)&header : (void *)&narrow,
			  .d_size = wide ? sizeof(header) : sizeof(narrow),
			  .d_type = ELF_T_SHDR,
			  .d_version = EV_CURRENT };

	return gelf_xlatetof(file->elf, &data, &data, file->header.e_ident[EI_DATA]) &&
	       pwrite(fd, data.d_buf, data.d_size,
		      (off_t)(file->header.e_shoff + index * data.d_size)) > 0;
}

/* libelf 0.188 cannot inflate zstd sections: append them, inflated, to a copy of the file. */
static bool unpack_sections(struct elf_file *file)
{
	struct bytes image = { 0 };
	bool ok = true;
	int copy = -1;

	image.at = (const uint8_t *)elf_rawfile(file->elf, &image.size);
	for (struct elf_section section = { .elf = file->elf }; ok && elf_section_next(&section);) {
		GElf_Shdr header = section.header;
		GElf_Chdr packing;

		if (!(header.sh_flags & SHF_COMPRESSED) ||
		    !gelf_getchdr(section.handle, &packing) ||
		    packing.ch_type != COMPRESSED_WITH_ZSTD)
			continue;
		if (copy < 0) {
			copy = memfd_create("elf", MFD_CLOEXEC);
			ok = append(copy, image.at, image.size);
		}

		struct cursor packed = cursor_over(elf_section_bytes(&section));

		get_raw(&packed, gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT));
		header.sh_offset = (GElf_Off)lseek(copy, 0, SEEK_END);
		header.sh_size = packing.ch_size;
		header.sh_addralign = 1;
		header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
		ok = ok && append_unzstd(copy, get_raw(&packed, packed.left)) &&
		     rewrite_header(file, copy, elf_ndxscn(section.handle), header);
	}
	if (copy >= 0)
		adopt(file, copy);
	return ok;
}

/*
 * The kernel ignores the addresses of a module's sections, and its linker script leaves some set.
 * libdwfl keeps those, and lays out the others from 64 kB on, whatever is there already.
 */
static bool has_clashing_addresses(const struct elf_file *file)
{
	enum { LAYOUT_START = 0x10000 };
	GElf_Addr end = 0;

	for (struct elf_section section = { .elf = file->elf }; elf_section_next(&section);) {
		if (!(section.header.sh_flags & SHF_ALLOC) || !section.header.sh_addr)
			continue;
		if (section.header.sh_addr < end ||
		    section.header.sh_addr + section.header.sh_size > LAYOUT_START)
			return true;
		end = section.header.sh_addr + section.header.sh_size;
	}
	return false;
}

static bool clear_addresses(struct elf_file *file)
{
	int copy = memfd_create("elf", MFD_CLOEXEC);
	size_t size = 0;
	const char *image = elf_rawfile(file->elf, &size);
	bool ok = append(copy, image, size);

	for (struct elf_section section = { .elf = file->elf }; ok && elf_section_next(&section);) {
		section.header.sh_addr = 0;
		ok = rewrite_header(file, copy, elf_ndxscn(section.handle), section.header);
	}
	adopt(file, copy);
	return ok;
}

static bool is_boot_image(const char *start)
{
	return !memcmp(start + 0x202, "HdrS", 4) || !memcmp(start + 0x38, "ARM\x64", 4) ||
	       !memcmp(start, "MZ", 2);
}

static bool is_whole(const struct elf_file *file)
{
	size_t size = 0, sections = 0;

	elf_rawfile(file->elf, &size);
	if (file->header.e_shoff && (elf_getshdrnum(file->elf, &sections) != 0 || !sections))
		return false;
	for (struct elf_section section = { .elf = file->elf }; elf_section_next(&section);)
		if (section.header.sh_type != SHT_NOBITS &&
		    (section.header.sh_offset > size ||
		     section.header.sh_size > size - section.header.sh_offset))
			return false;
	return true;
}

bool elf_file_open(struct elf_file *file, const char *path, struct error *error)
{
	static const char advice[] = "give the vmlinux of the kernel's debug package or build tree";
	char start[0x210] = { 0 };
	struct stat status;

	*file = ELF_FILE_CLOSED;
	file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (file->fd < 0 || fstat(file->fd, &status) != 0)
		return fail(error, ERROR_INPUT, "cannot open %s: %m", path);
	if (!S_ISREG(status.st_mode) || pread(file->fd, start, sizeof(start), 0) <= 0)
		return fail(error, ERROR_INPUT, "%s is empty or not a regular file; %s", path,
			    advice);

	bool zstd = !memcmp(start, "\x28\xb5\x2f\xfd", 4);

	if (!memcmp(start, ELFMAG, SELFMAG))
		file->elf = elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
	else if (is_boot_image(start))
		return fail(error, ERROR_INPUT, "%s is a boot image, which has no DWARF; %s", path,
			    advice);
	else if (!unpack_file(file, zstd) || elf_kind(file->elf) != ELF_K_ELF)
		return fail(error, ERROR_INPUT, "%s is not an ELF file, plain or compressed; %s",
			    path, advice);

	if (!gelf_getehdr(file->elf, &file->header) || !is_whole(file))
		return fail(error, ERROR_INPUT,
			    "%s is cut short or damaged; copy or unpack it again", path);
	if (!unpack_sections(file))
		return fail(error, ERROR_INPUT,
			    "%s has a damaged zstd section; copy or unpack it again", path);
	return file->header.e_type != ET_REL || !has_clashing_addresses(file) ||
	       clear_addresses(file) ||
	       fail(error, ERROR_INPUT, "cannot copy %s into memory: %m", path);
}

void elf_file_close(struct elf_file *file)
{
	elf_end(file->elf);
	if (file->fd >= 0)
		close(file->fd);
	file->elf = NULL;
	file->fd = -1;
}
