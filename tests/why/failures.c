/*
 * `failures NAME` makes one request of the kernel fail, reports the error and exits with 1. It
 * exits with 2 if anything else happened. Without a name it lists the failures. origins.tsv says
 * where in the kernel each error begins.
 *
 * It is for a guest in which setup.sh has run, and refuses to make a failure anywhere else.
 */
#include "failures.h"

#include <stdio.h>
#include <stdlib.h>

/* The linker defines these around the entries that FAILURE makes. */
extern const struct failure *const __start_failures[], *const __stop_failures[];

_Alignas(4096) char page[4096];

long succeeded(long result, const char *step)
{
	if (result < 0) {
		fprintf(stderr, "failures: cannot prepare: %s: %s\n", step, strerror(errno));
		exit(2);
	}
	return result;
}

long failed_with(int error)
{
	errno = error;
	return error ? -1 : 0;
}

int opened(const char *path, int flags)
{
	return (int)succeeded(open(path, flags, 0600), path);
}

long write_text(const char *path, const char *text)
{
	return write(opened(path, O_WRONLY), text, strlen(text));
}

void become_nobody(void)
{
	MUST(setgid(65534));
	MUST(setuid(65534));
}

static int report(const struct failure *failure)
{
	int error = failure->make() < 0 ? errno : 0;

	if (error != failure->error) {
		fprintf(stderr, "%s: got %s, not %s\n", failure->name,
			error ? strerrorname_np(error) : "success",
			strerrorname_np(failure->error));
		return 2;
	}
	fprintf(stderr, "%s: %s\n", failure->name, strerror(error));
	return 1;
}

int main(int argc, char **argv)
{
	for (const struct failure *const *entry = __start_failures; entry < __stop_failures;
	     entry++) {
		if (argc == 1) {
			puts((*entry)->name);
		} else if (argc == 2 && strcmp(argv[1], (*entry)->name) == 0) {
			MUST(chdir("/why"));
			return report(*entry);
		}
	}
	if (argc == 1)
		return 0;
	fputs("usage: failures [NAME]\n", stderr);
	return 2;
}
