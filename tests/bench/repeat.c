/* repeat INDEX resolve|symbolize: gives the library each line of standard input, and prints
 * nothing. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "query/library/probedex.h"

int main(int argc, char **argv)
{
	const char *paths[] = { argc == 3 ? argv[1] : NULL, NULL };
	struct probedex_options options = { sizeof(options), .max_probes = 100000 };
	const struct probedex_position *position;
	const struct probedex_site *const *sites;
	struct probedex *handle;
	size_t answered = 0;
	char line[1024];

	if (argc != 3 ||
	    probedex_open(&(struct probedex_open_options){ sizeof(struct probedex_open_options),
							   .paths = paths },
			  &handle))
		return 1;

	bool resolves = !strcmp(argv[2], "resolve");

	while (fgets(line, sizeof(line), stdin))
		answered += !(resolves ? probedex_resolve(handle, line, &options, &sites)
				       : probedex_symbolize(handle, NULL, strtoull(line, NULL, 16),
							    0, NULL, &position));
	probedex_close(handle);
	return !answered;
}
