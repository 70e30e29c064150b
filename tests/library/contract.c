/*
 * contract [--without-files] INDEX: what the header promises of options, handles and results, or of
 * a process that can open no file. The index must then be the running kernel's. It is C++ too.
 */
#undef NDEBUG
#include <assert.h>
#include <probedex.h>
#include <string.h>
#include <sys/resource.h>

/* As a program that was built with a later header has them. */
struct later_options {
	struct probedex_options known;
	uint64_t unknown;
};

static void check_options(struct probedex *handle)
{
	const struct probedex_site *const *sites;
	struct later_options later;

	memset(&later, 0, sizeof(later));
	assert(probedex_resolve(handle, "tick", &later.known, &sites) == PROBEDEX_USAGE && !sites);
	later.known.size = sizeof(later);
	assert(!probedex_resolve(handle, "tick", &later.known, &sites) && sites[0] && !sites[1]);
	assert(!*probedex_message(handle));
	later.unknown = 1;
	assert(probedex_resolve(handle, "tick", &later.known, &sites) == PROBEDEX_UNSUPPORTED);

	later.known.size = sizeof(later.known);
	later.known.flags = 1 << 20;
	assert(probedex_resolve(handle, "tick", &later.known, &sites) == PROBEDEX_UNSUPPORTED);
	later.known.flags = PROBEDEX_NO_INLINES;
	assert(!probedex_resolve(handle, "both", &later.known, &sites) && !sites[1]);
	later.known.flags = 0;
	later.known.max_probes = 1;
	assert(probedex_resolve(handle, "account", &later.known, &sites) == PROBEDEX_LIMIT);
	later.known.size = offsetof(struct probedex_options, max_probes);
	assert(!probedex_resolve(handle, "account", &later.known, &sites) && sites[1]);

	later.known.size = sizeof(later.known);
	later.known.max_probes = 0;
	later.known.missing = PROBEDEX_MISSING_ERROR;
	assert(probedex_resolve(handle, "account amount", &later.known, &sites) ==
	       PROBEDEX_UNAVAILABLE);
	later.known.missing = PROBEDEX_MISSING_SKIP;
	assert(!probedex_resolve(handle, "account amount", &later.known, &sites) && !sites[1]);
	assert(strstr(probedex_warnings(handle)[0], "skipped"));
}

static void check_arguments(struct probedex *handle)
{
	const struct probedex_position *position;
	const struct probedex_site *const *sites;
	const struct probedex_type *const *types;

	assert(probedex_resolve(handle, NULL, NULL, &sites) == PROBEDEX_SYNTAX);
	assert(probedex_types(handle, NULL, NULL, &types) == PROBEDEX_SYNTAX && !types);
	assert(probedex_add(handle, NULL, NULL, NULL) == PROBEDEX_USAGE);
	assert(probedex_variables(handle, "tick count", NULL, &sites) == PROBEDEX_USAGE);
	assert(probedex_symbolize(handle, "tick", 0, 1 << 9, NULL, &position) ==
	       PROBEDEX_UNSUPPORTED);
	assert(probedex_resolve(NULL, "tick", NULL, &sites) == PROBEDEX_USAGE && !sites);
	assert(!probedex_symbolize(handle, "tick", 0, 0, NULL, NULL) &&
	       !probedex_types(handle, "file", NULL, NULL));
	assert(*probedex_message(NULL) && !*probedex_warnings(NULL));
	assert(!strcmp(probedex_status_name(PROBEDEX_NO_MEMORY), "no_memory"));
	assert(*probedex_status_name(PROBEDEX_OK));

	/* One call's result may be the next call's argument. */
	assert(!probedex_symbolize(handle, "vfs_read", 0, 0, NULL, &position));
	assert(!probedex_resolve(handle, position->symbol, NULL, &sites));
	assert(!probedex_variables(handle, sites[0]->event, NULL, &sites));
	assert(!probedex_types(handle, "struct holder", NULL, &types));
	assert(!probedex_types(handle, types[0]->name, NULL, &types));
	assert(!strcmp(types[0]->members[0]->name, "private"));
}

static void check_shortage(enum probedex_status status, const struct probedex *handle)
{
	assert(status == PROBEDEX_LIMIT);
	assert(strstr(probedex_message(handle), "too many open files"));
}

static void check_without_files(struct probedex *open, const struct probedex_open_options *named)
{
	const char *definitions[] = { "tick", NULL };
	const struct probedex_open_options *ways[] = { named, NULL };
	struct rlimit usual, none;
	struct probedex *handle;

	assert(!getrlimit(RLIMIT_NOFILE, &usual));
	none = usual;
	none.rlim_cur = 0;
	assert(!setrlimit(RLIMIT_NOFILE, &none));
	for (size_t i = 0; i < 2; i++) {
		enum probedex_status status = probedex_open(ways[i], &handle);

		check_shortage(status, handle);
		probedex_close(handle);
	}
	check_shortage(probedex_add(open, definitions, NULL, NULL), open);
	assert(!probedex_resolve(open, "tick", NULL, NULL));
	assert(!setrlimit(RLIMIT_NOFILE, &usual));
	assert(!probedex_open(NULL, &handle));
	probedex_close(handle);
}

int main(int argc, char **argv)
{
	const char *paths[] = { argv[argc - 1], NULL };
	struct probedex_open_options options = { sizeof(options), paths, NULL, 1 };
	struct probedex *handle;

	assert(!probedex_open(&options, &handle));
	if (!strcmp(argv[1], "--without-files"))
		check_without_files(handle, &options);
	check_options(handle);
	check_arguments(handle);
	probedex_close(handle);
	probedex_close(NULL);
	return 0;
}
