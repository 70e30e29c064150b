#include "indexer/packages/layer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "schema/base/rescue.h"

enum { UNPACKED_SIZE = 1 << 18, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

/* xz takes fewer threads to stay within the first, and fails if even one needs the second. */
enum { XZ_MEMORY = 160 << 20, MOST_XZ_MEMORY = 256 << 20 };

/* Reads the next bytes of `source`'s current entry, on behalf of `reader`. */
static la_ssize_t read_block(struct archive *reader, void *source, const void **block)
{
	la_int64_t offset;
	size_t size = 0;
	int status = archive_read_data_block(source, block, &size, &offset);

	if (status == ARCHIVE_OK || status == ARCHIVE_EOF)
		return (la_ssize_t)size;
	archive_copy_error(reader, source);
	return ARCHIVE_FATAL;
}

static la_ssize_t fail_to_inflate(struct layer *layer)
{
	archive_set_error(layer->plain, EILSEQ, "gzip: %s",
			  layer->gzip.msg ? layer->gzip.msg : "it is cut short");
	return ARCHIVE_FATAL;
}

/* A gzip file may have several members, and zeros after the last. */
static la_ssize_t read_inflated(struct layer *layer, const void **block)
{
	z_stream *gzip = &layer->gzip;

	*block = gzip->next_out = layer->unpacked;
	gzip->avail_out = UNPACKED_SIZE;
	while (gzip->avail_out == UNPACKED_SIZE) {
		if (!gzip->avail_in) {
			const void *packed;
			la_ssize_t size = read_block(layer->plain, layer->outer, &packed);

			if (size <= 0)
				return size || layer->is_between_members ? size
									 : fail_to_inflate(layer);
			gzip->next_in = (Bytef *)packed;
			gzip->avail_in = (uInt)size;
		}
		if (layer->is_between_members && !*gzip->next_in)
			return 0;

		int status = inflate(gzip, Z_NO_FLUSH);

		if (status != Z_OK && status != Z_STREAM_END)
			return fail_to_inflate(layer);
		layer->is_between_members = status == Z_STREAM_END;
		if (layer->is_between_members)
			inflateReset(gzip);
	}
	return UNPACKED_SIZE - gzip->avail_out;
}

static la_ssize_t read_xz(struct layer *layer, const void **block)
{
	lzma_stream *xz = &layer->xz;
	lzma_ret status = LZMA_OK;

	*block = xz->next_out = layer->unpacked;
	xz->avail_out = UNPACKED_SIZE;
	while (status == LZMA_OK && xz->avail_out == UNPACKED_SIZE) {
		if (!xz->avail_in && !layer->has_read_all) {
			const void *packed = NULL;
			la_ssize_t size = read_block(layer->plain, layer->outer, &packed);

			if (size < 0)
				return size;
			layer->has_read_all = size == 0;
			xz->next_in = packed;
			xz->avail_in = (size_t)size;
		}
		status = lzma_code(xz, layer->has_read_all ? LZMA_FINISH : LZMA_RUN);
	}
	if (status == LZMA_OK || status == LZMA_STREAM_END)
		return (la_ssize_t)(UNPACKED_SIZE - xz->avail_out);
	archive_set_error(layer->plain, EILSEQ, "xz: %s",
			  status == LZMA_MEMLIMIT_ERROR ? "it needs too much memory"
							: "it is damaged or cut short");
	return ARCHIVE_FATAL;
}

static void choose_packing(struct layer *layer, const void *start, size_t size)
{
	lzma_mt options = { .flags = LZMA_CONCATENATED,
			    .threads = lzma_cputhreads() ? lzma_cputhreads() : 1,
			    .memlimit_threading = XZ_MEMORY,
			    .memlimit_stop = MOST_XZ_MEMORY };

	layer->packing = LAYER_OTHER;
	if (size >= 2 && memcmp(start, "\x1f\x8b", 2) == 0) {
		layer->gzip = (z_stream){ .next_in = (Bytef *)start, .avail_in = (uInt)size };
		if (inflateInit2(&layer->gzip, GZIP_WINDOW_BITS) != Z_OK)
			out_of_memory();
		layer->packing = LAYER_GZIP;
	} else if (size >= 6 && memcmp(start,
				       "\xfd"
				       "7zXZ",
				       6) == 0) {
		if (lzma_stream_decoder_mt(&layer->xz, &options) != LZMA_OK)
			out_of_memory();
		layer->xz.next_in = start;
		layer->xz.avail_in = size;
		layer->packing = LAYER_XZ;
	}
	if (layer->packing != LAYER_OTHER)
		layer->unpacked = allocated(malloc(UNPACKED_SIZE));
}

static la_ssize_t read_packed(struct archive *plain, void *context, const void **block)
{
	struct layer *layer = context;

	if (layer->packing == LAYER_UNREAD || layer->packing == LAYER_OTHER) {
		la_ssize_t size = read_block(plain, layer->outer, block);

		if (layer->packing == LAYER_UNREAD && size > 0)
			choose_packing(layer, *block, (size_t)size);
		if (!layer->unpacked)
			return size;
	}
	return layer->packing == LAYER_GZIP ? read_inflated(layer, block) : read_xz(layer, block);
}

bool layer_open(struct layer *layer, struct archive *outer)
{
	struct archive_entry *entry;

	*layer = (struct layer){ .entries = allocated(archive_read_new()),
				 .plain = allocated(archive_read_new()),
				 .outer = outer };

	/* Not all of libarchive's filters, since it would run other programs for some. */
	archive_read_support_filter_gzip(layer->plain);
	archive_read_support_filter_bzip2(layer->plain);
	archive_read_support_filter_lzma(layer->plain);
	archive_read_support_filter_xz(layer->plain);
	archive_read_support_filter_lz4(layer->plain);
	archive_read_support_filter_zstd(layer->plain);
	archive_read_support_format_raw(layer->plain);
	archive_read_support_format_ar(layer->entries);
	archive_read_support_format_cpio(layer->entries);
	archive_read_support_format_tar(layer->entries);
	if (archive_read_open(layer->plain, layer, NULL, read_packed, NULL) != ARCHIVE_OK ||
	    archive_read_next_header(layer->plain, &entry) != ARCHIVE_OK) {
		archive_copy_error(layer->entries, layer->plain);
		return false;
	}
	return archive_read_open(layer->entries, layer->plain, NULL, read_block, NULL) ==
	       ARCHIVE_OK;
}

void layer_close(struct layer *layer)
{
	archive_read_free(layer->entries);
	archive_read_free(layer->plain);
	if (layer->packing == LAYER_GZIP)
		inflateEnd(&layer->gzip);
	lzma_end(&layer->xz);
	free(layer->unpacked);
}

bool layer_check_end(struct layer *layer, uint64_t most)
{
	const void *block;
	la_ssize_t size;

	while ((size = read_block(layer->entries, layer->plain, &block)) > 0) {
		if ((uint64_t)size > most) {
			archive_set_error(layer->entries, EILSEQ, "it goes on after its last file");
			return false;
		}
		most -= (uint64_t)size;
	}
	return size == 0;
}
