/* ask [QUESTION...]: answers those questions, or the lines of standard input, from one handle. */
#include <stdlib.h>

#include "tests/library/asking.h"

int main(int argc, char **argv)
{
	struct probedex *handle;
	enum probedex_status status = open_as_told(&handle);
	char line[1024];

	if (status) {
		printf("%s: %s\n", probedex_status_name(status), probedex_message(handle));
	} else {
		for (int i = 1; i < argc; i++)
			status = ask(handle, argv[i], stdout);
		while (argc == 1 && fgets(line, sizeof(line), stdin))
			ask(handle, line, stdout);
	}
	probedex_close(handle);
	return status != PROBEDEX_OK;
}
