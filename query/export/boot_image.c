#include "query/export/boot_image.h"

#include <archive.h>
#include <gelf.h>
#include <unistd.h>

#include "schema/base/file.h"
#include "schema/base/text.h"
#include "schema/system.h"

/* An image is wrapped a few times at most, and a bomb must not fill the memory. */
enum { MAX_WRAPPINGS = 4, MAX_IMAGE_SIZE = 1 << 30, CHUNK = 1 << 20 };

static bool has_mark(struct bytes image, size_t offset, const char *mark)
{
	return image.size >= offset + strlen(mark) &&
	       !memcmp(image.at + offset, mark, strlen(mark));
}

static struct bytes slice(struct bytes image, uint64_t offset, uint64_t size)
{
	struct cursor in = cursor_over(image);

	get_raw(&in, offset);
	return get_raw(&in, size);
}

/* The kernel's build appends the unpacked size, unless the format ends with that, as gzip does. */
static struct bytes payload_of_bzimage(struct bytes image)
{
	uint64_t protected_mode = (bytes_number(image, 0x1f1, 1, false) + 1) * 512;
	struct bytes payload = slice(image, protected_mode + bytes_number(image, 0x248, 4, false),
				     bytes_number(image, 0x24c, 4, false));

	return has_mark(payload, 0, "\x1f\x8b") ? payload : slice(payload, 0, payload.size - 4);
}

/* Nothing if it is not compressed, or is damaged. */
static struct bytes unpacked(struct bytes packed, struct arena *arena)
{
	struct archive *archive = allocated(archive_read_new());
	DEFER(archive_read_free, archive);
	struct buffer plain = { .arena = arena };
	struct archive_entry *entry;
	la_ssize_t got = 1;

	archive_read_support_filter_gzip(archive);
	archive_read_support_filter_bzip2(archive);
	archive_read_support_filter_lzma(archive);
	archive_read_support_filter_xz(archive);
	archive_read_support_filter_lz4(archive);
	archive_read_support_filter_zstd(archive);
	archive_read_support_format_raw(archive);
	if (archive_read_open_memory(archive, packed.at, packed.size) != ARCHIVE_OK ||
	    archive_read_next_header(archive, &entry) != ARCHIVE_OK ||
	    archive_filter_count(archive) < 2)
		return (struct bytes){ 0 };
	while (got > 0 && plain.size < MAX_IMAGE_SIZE) {
		got = archive_read_data(archive, buffer_reserve(&plain, CHUNK), CHUNK);
		plain.size += got > 0 ? (size_t)got : 0;
	}
	return got ? (struct bytes){ 0 } : buffer_bytes(&plain);
}

static bool is_flat(struct bytes image)
{
	return has_mark(image, 0x38, "ARM\x64") || has_mark(image, 0x38, "RSC\x05");
}

static struct bytes unwrapped(struct bytes image, struct arena *arena)
{
	for (unsigned i = 0; i < MAX_WRAPPINGS && image.size; i++) {
		if (has_mark(image, 0, ELFMAG) || is_flat(image))
			return image;
		if (has_mark(image, 0x202, "HdrS"))
			image = payload_of_bzimage(image);
		else if (has_mark(image, 4, "zimg"))
			image = slice(image, bytes_number(image, 8, 4, false),
				      bytes_number(image, 12, 4, false));
		else
			image = unpacked(image, arena);
	}
	return (struct bytes){ 0 };
}

/* Sections are matched by name, since x86 links that of per-CPU data at address 0. */
static void take_elf_sections(struct bytes image, const struct object *object,
			      section_contents *contents)
{
	Elf *elf = elf_memory((char *)image.at, image.size);
	DEFER(elf_end, elf);
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names) != 0)
		return;
	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		const char *name = elf_strptr(elf, names, header.sh_name);

		vec_each (own, &object->sections)
			if (name && header.sh_type != SHT_NOBITS && text_is(own->name, name) &&
			    own->size == header.sh_size)
				contents->at[own - object->sections.at] =
					slice(image, header.sh_offset, header.sh_size);
	}
}

/* Such an image is a copy of the memory from the first section on. */
static void take_flat_sections(struct bytes image, const struct module *vmlinux,
			       section_contents *contents)
{
	const struct object_detail *detail = store_object_detail(vmlinux);

	for (uint32_t i = 0; i < contents->count; i++) {
		const struct section *section = &vmlinux->object.sections.at[i];

		if (!detail || detail->sections.at[i].type != SHT_NOBITS)
			contents->at[i] = slice(image, section->address, section->size);
	}
}

static bool is_of_build(const struct module *vmlinux, const section_contents *contents)
{
	for (uint32_t i = 0; i < contents->count; i++)
		if (starts_with(vmlinux->object.sections.at[i].name, ".note") &&
		    vmlinux->object.build_id.size &&
		    bytes_equal(
			    notes_build_id(contents->at[i], store_arch(vmlinux->store)->big_endian),
			    vmlinux->object.build_id))
			return true;
	return false;
}

bool boot_image_read(const char *path, const struct module *vmlinux, struct arena *arena,
		     section_contents *contents, struct error *error)
{
	struct bytes image = file_read(path, MAX_IMAGE_SIZE, arena);
	section_contents found;

	if (!image.at)
		return fail(error, ERROR_INPUT, "cannot read the boot image %s: %m", path);
	image = unwrapped(image, arena);
	if (!image.size)
		return fail(
			error, ERROR_INPUT,
			"%s is damaged, or no boot image that probedex can unpack; give a bzImage, an Image or a stripped vmlinux",
			path);
	vec_make(arena, &found, vmlinux->object.sections.count);
	if (is_flat(image))
		take_flat_sections(image, vmlinux, &found);
	else
		take_elf_sections(image, &vmlinux->object, &found);
	if (!is_of_build(vmlinux, &found))
		return fail(error, ERROR_WRONG_KERNEL,
			    "%s is not the boot image of the build %s, which was indexed", path,
			    bytes_hex(arena, vmlinux->object.build_id));
	*contents = found;
	return true;
}

bool boot_image_find(const char *root, const struct module *vmlinux, struct arena *arena,
		     section_contents *contents, struct error *error)
{
	static const char *const places[][2] = {
		{ "/boot/vmlinuz-", "" },    { "/lib/modules/", "/vmlinuz" },
		{ "/boot/vmlinux-", "" },    { "/boot/vmlinux-", ".gz" },
		{ "/boot/vmlinux-", ".xz" }, { "/boot/Image-", "" },
	};
	const char *release = store_build(vmlinux->store)->release;

	error_set(error, ERROR_NOT_FOUND, "there is no boot image %s/boot/vmlinuz-%s", root,
		  release);
	for (size_t i = 0; i < COUNT_OF(places) && !strchr(release, '/'); i++) {
		const char *path =
			arena_printf(arena, "%s%s%s%s", root, places[i][0], release, places[i][1]);

		if (access(path, F_OK) == 0 &&
		    boot_image_read(path, vmlinux, arena, contents, error))
			return true;
	}
	return false;
}
