#include "query/fetch/download.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "schema/base/text.h"
#include "schema/format.h"

enum {
	DEFAULT_PATIENCE = 10, /* seconds to connect, and to stay below the next */
	SLOWEST = 1000,	       /* bytes a second */
	SLOWEST_ON_AVERAGE = 50000,
	MOST_REDIRECTS = 5,
};

static long patience(void)
{
	const char *chosen = secure_getenv("PROBEDEX_TIMEOUT");
	uint64_t seconds;

	return chosen && parse_number(chosen, 10, &seconds) && seconds && seconds <= 3600
		       ? (long)seconds
		       : DEFAULT_PATIENCE;
}

static size_t take_bytes(char *bytes, size_t one, size_t size, void *context)
{
	struct download *into = context;

	(void)one;
	into->size += size;
	if (into->size > into->most)
		return 0;
	crypto_generichash_update(&into->hashing, (const uint8_t *)bytes, size);
	if (into->meter)
		meter_show(into->meter, "Fetching the index: %3" PRIu64 "%% of %.1f MB",
			   into->size * 100 / into->most, (double)into->most / 1e6);
	if (into->fd < 0) {
		put_raw(&into->content, bytes, size);
		return size;
	}
	for (size_t done = 0; done < size;) {
		ssize_t written = write(into->fd, bytes + done, size - done);

		if (written < 0) {
			into->write_error = errno;
			return 0;
		}
		done += (size_t)written;
	}
	return size;
}

/* libcurl takes proxies from the environment, and follows no redirect to a file. */
CURL *downloads_begin(struct error *error)
{
	CURL *curl = sodium_init() >= 0 ? curl_easy_init() : NULL;

	if (!curl) {
		error_set(error, ERROR_UNSUPPORTED, "libcurl or libsodium cannot start");
		return NULL;
	}
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "probedex/" PROBEDEX_VERSION);
	curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https,file");
	curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, "http,https");
	curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
	curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
	curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, patience());
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, (long)SLOWEST);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, patience());
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_bytes);
	return curl;
}

bool download(CURL *curl, const char *url, struct download *into, struct error *error)
{
	char cause[CURL_ERROR_SIZE] = "";
	long status = 0;

	crypto_generichash_init(&into->hashing, NULL, 0, sizeof(into->hash));
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, into);
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT,
			 3 * patience() + (long)(into->most / SLOWEST_ON_AVERAGE));

	CURLcode result = curl_easy_perform(curl);

	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, NULL);
	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
	crypto_generichash_final(&into->hashing, into->hash, sizeof(into->hash));
	if (into->meter)
		meter_clear(into->meter);
	if (into->size > into->most)
		return fail(error, ERROR_BAD_INDEX, "it is longer than %" PRIu64 " bytes",
			    into->most);
	if (into->write_error)
		return fail(error, ERROR_OUTPUT, "%s", strerror(into->write_error));
	if (result == CURLE_FILE_COULDNT_READ_FILE ||
	    (result == CURLE_HTTP_RETURNED_ERROR && status == 404))
		return fail(error, ERROR_NO_INDEX, "it is not there");
	into->is_unreachable = result != CURLE_OK && result != CURLE_HTTP_RETURNED_ERROR;
	return result == CURLE_OK ||
	       fail(error, ERROR_NO_INDEX, "%s", *cause ? cause : curl_easy_strerror(result));
}

const char *url_shown(const char *url, struct arena *arena)
{
	const char *scheme_end = strstr(url, "://"), *host = scheme_end ? scheme_end + 3 : url;
	const char *at = memrchr(host, '@', strcspn(host, "/"));

	return at ? arena_printf(arena, "%.*s%s", (int)(host - url), url, at + 1) : url;
}
