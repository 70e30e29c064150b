#include "indexer/packages/layer.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "schema/base/rescue.h"

enum { INFLATED_SIZE = 1 << 18, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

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

	*block = gzip->next_out = layer->inflated;
	gzip->avail_out = INFLATED_SIZE;
	while (gzip->avail_out == INFLATED_SIZE) {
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
	return INFLATED_SIZE - gzip->avail_out;
}

static la_ssize_t read_packed(struct archive *plain, void *context, const void **block)
{
	struct layer *layer = context;

	if (layer->inflated)
		return read_inflated(layer, block);

	la_ssize_t size = read_block(plain, layer->outer, block);
	bool is_first = !layer->has_begun;

	layer->has_begun = true;
	if (!is_first || size < 2 || memcmp(*block, "\x1f\x8b", 2) != 0)
		return size;
	layer->gzip = (z_stream){ .next_in = (Bytef *)*block, .avail_in = (uInt)size };
	if (inflateInit2(&layer->gzip, GZIP_WINDOW_BITS) != Z_OK)
		out_of_memory();
	layer->inflated = allocated(malloc(INFLATED_SIZE));
	return read_inflated(layer, block);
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
	if (layer->inflated)
		inflateEnd(&layer->gzip);
	free(layer->inflated);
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
