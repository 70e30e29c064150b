/* The servers that this machine may fetch indexes from, and whose files can be trusted. */
#ifndef QUERY_DISCOVERY_SERVERS_H
#define QUERY_DISCOVERY_SERVERS_H

#include "query/store/question.h"

#define SERVERS_FILE "/etc/probedex/servers"
#define KEYS_DIRECTORY "/etc/probedex/keys"

/* The words of $PROBEDEX_URLS if that is set, and else of SERVERS_FILE under the root. */
string_vec servers_configured(const char *root, struct arena *arena, string_vec *warnings);

/* The words of a text, without what follows a # that starts one. */
string_vec setting_words(const char *text, struct arena *arena);

/*
 * The text of a file of settings, or NULL. Root reads only one that no other user can change. A
 * file that is there and is not read gets a warning.
 */
const char *setting_read(const char *path, struct arena *arena, string_vec *warnings);

/* What is asked of the servers. */
enum fetch_kind { FETCH_BUILD, FETCH_RELEASE, FETCH_MODULES };

struct fetch_request {
	enum fetch_kind kind;
	const char *name; /* the build id, or else the release */
};

/* Fails with ERROR_NO_INDEX if no server has it, and with ERROR_BAD_INDEX if one gave a wrong file.
 */
struct fetcher {
	bool (*fetch)(const void *context, struct fetch_request request, struct question *question);
	const void *context;
};

/* Whether a request would go anywhere. The fetcher may be zeros. */
bool fetcher_has_servers(struct fetcher fetcher, const char *root, struct question *question);

#endif
