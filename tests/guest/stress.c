/*
 * stress MILLISECONDS: for that long, threads contend for the kernel's locks, sleep and wake, fault
 * pages in and fork. It prints how many rounds they made.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 4, PAGE = 4096, ROUNDS_FOR_EACH_FORK = 16 };

struct work {
	long long end;
	int pipe[2];
	atomic_long rounds;
};

static long long milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static void use_files(const struct work *work)
{
	char byte = 0;

	if (write(work->pipe[1], &byte, 1) != 1 || read(work->pipe[0], &byte, 1) != 1)
		abort();
	close(dup(work->pipe[0]));
	close(open("/dev/null", O_RDONLY));
}

static void use_memory(void)
{
	char *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		abort();
	*page = 1;
	munmap(page, PAGE);
}

static void use_tasks(void)
{
	pid_t child = fork();

	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
	usleep(100);
}

static void *run(void *context)
{
	struct work *work = context;

	do {
		use_files(work);
		sched_yield();
		if (++work->rounds % ROUNDS_FOR_EACH_FORK == 1) {
			use_memory();
			use_tasks();
		}
	} while (milliseconds() < work->end);
	return NULL;
}

int main(int argc, char **argv)
{
	struct work work = { .end = milliseconds() + (argc > 1 ? strtol(argv[1], NULL, 10) : 0) };
	pthread_t threads[THREADS];

	if (pipe(work.pipe) != 0)
		return 1;
	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&threads[i], NULL, run, &work) != 0)
			return 1;
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	printf("%ld\n", (long)work.rounds);
	return 0;
}
