/*
 * probedex-fetch KIND NAME FLAGS: fetches indexes for probedex, which would start more slowly if it
 * loaded libcurl itself. program_fetch() in query/cli/programs.h has what the two agree on.
 */
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "query/fetch/fetch.h"
#include "schema/base/text.h"

int main(int argc, char **argv)
{
	uint64_t kind;
	struct arena arena;
	string_vec warnings = { 0 };
	struct error error;

	if (argc != 4 || !parse_number(argv[1], 10, &kind) || kind > FETCH_MODULES) {
		print_line(stderr, "probedex-fetch is run by probedex; use probedex --fetch");
		return 2;
	}

	struct fetch_options options = { { (enum fetch_kind)kind, argv[2] },
					 strchr(argv[3], 'f'),
					 strchr(argv[3], 'p') };

	/* A limit on file size is then a failed write like any other, and is cleaned up after. */
	signal(SIGXFSZ, SIG_IGN);

	/* All users look in root's directory. */
	if (geteuid() == 0)
		umask(S_IWGRP | S_IWOTH);
	store_configure();
	arena_init(&arena);
	DEFER(arena_free, &arena);

	bool ok = fetch(&options, &arena, &warnings, &error);

	vec_each (warning, &warnings)
		print_line(stdout, "0 %s", *warning);
	if (!ok)
		print_line(stdout, "%d %s", error.code, error.message);
	return !ok;
}
