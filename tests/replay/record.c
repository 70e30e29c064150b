/* record PROGRAM START SIZE: runs a program step by step, and prints its recording. */
#include <err.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/simulator/recording.h"

#ifdef __x86_64__

enum { MOST_WORDS = 16 << 10 };

static void put_word(uint64_t word)
{
	fwrite(&word, sizeof(word), 1, stdout);
}

static void read_memory(pid_t child, uint64_t start, size_t size, uint64_t *words)
{
	if (process_vm_readv(child, &(struct iovec){ words, size }, 1,
			     &(struct iovec){ (void *)start, size }, 1, 0) != (ssize_t)size)
		err(1, "cannot read the program's memory");
}

static void put_step(pid_t child, uint64_t start, size_t size, uint64_t *known)
{
	static uint64_t now[MOST_WORDS];
	struct user_regs_struct r;

	if (ptrace(PTRACE_GETREGS, child, NULL, &r) != 0)
		err(1, "cannot read the program's registers");

	struct recorded_step step = { .registers = { r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi,
						     r.rbp, r.rsp, r.r8, r.r9, r.r10, r.r11, r.r12,
						     r.r13, r.r14, r.r15, r.rip } };

	read_memory(child, start, size, now);
	for (size_t i = 0; i < size / 8; i++)
		if (now[i] != known[i])
			step.changes++;
	fwrite(&step, sizeof(step), 1, stdout);
	for (size_t i = 0; i < size / 8; i++) {
		if (now[i] == known[i])
			continue;
		put_word(8 * i);
		put_word(known[i] = now[i]);
	}
}

int main(int argc, char **argv)
{
	static uint64_t known[MOST_WORDS];
	uint64_t start = argc == 4 ? strtoull(argv[2], NULL, 0) : 0;
	size_t size = argc == 4 ? strtoull(argv[3], NULL, 0) : 0;
	int status;

	if (!size || size > sizeof(known))
		errx(2, "usage: record PROGRAM START SIZE");

	pid_t child = fork();

	if (!child) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execl(argv[1], argv[1], NULL);
		err(1, "cannot run %s", argv[1]);
	}
	waitpid(child, &status, 0);
	read_memory(child, start, size, known);
	put_word(start);
	put_word(size);
	fwrite(known, size, 1, stdout);
	while (WIFSTOPPED(status) && WSTOPSIG(status) == SIGTRAP) {
		put_step(child, start, size, known);
		ptrace(PTRACE_SINGLESTEP, child, NULL, NULL);
		waitpid(child, &status, 0);
	}
	return status != 0 || fflush(stdout) != 0;
}

#else

int main(void)
{
	errx(1, "only an x86-64 machine can make a recording");
}

#endif
