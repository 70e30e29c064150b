/* One request to a server, within limits of time and size. */
#ifndef QUERY_FETCH_DOWNLOAD_H
#define QUERY_FETCH_DOWNLOAD_H

#include <curl/curl.h>
#include <sodium.h>

#include "schema/base/bytes.h"
#include "schema/base/meter.h"

struct download {
	crypto_generichash_state hashing;
	uint64_t most;	       /* bytes that it may have */
	int fd;		       /* that gets the bytes; with -1, `content` does */
	struct buffer content; /* set its arena */
	struct meter *meter;   /* or NULL */

	/* The result. */
	uint64_t size;
	uint8_t hash[crypto_generichash_BYTES_MAX];
	int write_error;
	bool is_unreachable; /* the server itself failed, and need not be asked for more */
};

/* NULL on failure. The handle keeps its connections from one request to the next. */
CURL *downloads_begin(struct error *error);

/*
 * Fails with ERROR_BAD_INDEX if the file is too long, with ERROR_OUTPUT if it cannot be written,
 * and otherwise with ERROR_NO_INDEX. The message has only the cause.
 */
bool download(CURL *curl, const char *url, struct download *into, struct error *error);

/* The URL without its user and password. */
const char *url_shown(const char *url, struct arena *arena);

#endif
