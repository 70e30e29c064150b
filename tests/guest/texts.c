/*
 * Writes known texts to /dev/null, from places that are hard to read.
 *
 *	texts edge TEXT N...	TEXT and its NUL, with only N bytes before a page that is absent
 *	texts often N TEXT	TEXT N times, at changing addresses and with changing bytes after it
 *	texts tagged TEXT	TEXT through a pointer that has a tag in its top byte
 */
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

static int at_edge(int file, const char *text, size_t present)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE), length = strlen(text);
	char *pages =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		return 1;

	char *start = pages + page - present;

	memcpy(start, text, length + 1);
	if (madvise(pages + page, page, MADV_DONTNEED))
		return 1;
	return write(file, start, length) < 0;
}

static int often(int file, long times, const char *text)
{
	static char buffer[1 << 16];

	for (long i = 0; i < times; i++) {
		char *start = buffer + i % (long)(sizeof(buffer) / 2);

		sprintf(start, "%s%ld", text, i);
		if (write(file, start, strlen(text)) < 0)
			return 1;
	}
	return 0;
}

static int tagged(int file, const char *text)
{
	uintptr_t address = (uintptr_t)text | (uintptr_t)0x2a << 56;

	/* A kernel without tags refuses both calls, but a probe still sees the write. */
	prctl(PR_SET_TAGGED_ADDR_CTRL, PR_TAGGED_ADDR_ENABLE, 0, 0, 0);
	return write(file, (const char *)address, strlen(text)) < 0 && errno != EFAULT;
}

int main(int count, char **words)
{
	int file = open("/dev/null", O_WRONLY);

	if (count == 4 && !strcmp(words[1], "often"))
		return often(file, atol(words[2]), words[3]);
	if (count == 3 && !strcmp(words[1], "tagged"))
		return tagged(file, words[2]);
	if (count < 4 || strcmp(words[1], "edge") != 0)
		return 2;
	for (int i = 2; i + 1 < count; i += 2)
		if (at_edge(file, words[i], (size_t)atol(words[i + 1])))
			return 1;
	return 0;
}
