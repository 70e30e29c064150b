/*
 * One archive, which is the current entry of another and may be compressed.
 *
 * A compressor's checksum comes after the archive's last entry, where libarchive stops reading, and
 * libarchive does not check gzip's at all. So the bytes pass through a reader of their own, which
 * is read to its end, and zlib inflates what gzip has packed. liblzma unpacks xz, since libarchive
 * would give that one thread, which is slower than all of indexing.
 */
#ifndef INDEXER_PACKAGES_LAYER_H
#define INDEXER_PACKAGES_LAYER_H

#include <archive.h>
#include <lzma.h>
#include <stdbool.h>
#include <zlib.h>

/* It must not be moved while it is open. */
struct layer {
	struct archive *entries; /* has the cause of any failure */
	struct archive *plain, *outer;
	enum { LAYER_UNREAD, LAYER_OTHER, LAYER_GZIP, LAYER_XZ } packing;
	uint8_t *unpacked; /* for gzip and xz */
	z_stream gzip;
	bool is_between_members;
	lzma_stream xz;
	bool has_read_all;
};

/* After a failure too, it must be closed. */
bool layer_open(struct layer *layer, struct archive *outer);
void layer_close(struct layer *layer);

/* Reads what follows the last entry, which may be up to `most` bytes. False if any is damaged. */
bool layer_check_end(struct layer *layer, uint64_t most);

#endif
