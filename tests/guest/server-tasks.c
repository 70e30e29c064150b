/*
 * What the suite `server` needs and busybox lacks.
 *
 *	server-tasks worker DIRECTORY		has a worker of io_uring make that directory
 *	server-tasks later SECONDS PROGRAM...	runs it in a time namespace that is so far ahead
 *	server-tasks lock FILE			locks it, says so, and waits for a signal
 */
#include <fcntl.h>
#include <linux/io_uring.h>
#include <linux/sched.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int make_by_worker(const char *path)
{
	struct io_uring_params sizes = { 0 };
	int ring = (int)syscall(SYS_io_uring_setup, 1, &sizes);
	char *queue = mmap(NULL, sizes.sq_off.array + sizeof(uint32_t), PROT_READ | PROT_WRITE,
			   MAP_SHARED, ring, IORING_OFF_SQ_RING);
	struct io_uring_sqe *entry = mmap(NULL, sizeof(*entry), PROT_READ | PROT_WRITE, MAP_SHARED,
					  ring, IORING_OFF_SQES);

	if (queue == MAP_FAILED || entry == MAP_FAILED)
		return 1;
	*entry = (struct io_uring_sqe){ .opcode = IORING_OP_MKDIRAT,
					.flags = IOSQE_ASYNC,
					.fd = AT_FDCWD,
					.addr = (uintptr_t)path,
					.len = 0700 };
	memcpy(queue + sizes.sq_off.tail, &(uint32_t){ 1 }, sizeof(uint32_t));
	return syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) != 1;
}

static int run_later(const char *seconds, char **command)
{
	int status;

	if (unshare(CLONE_NEWTIME) != 0)
		return 1;

	int offsets = open("/proc/self/timens_offsets", O_WRONLY | O_CLOEXEC);

	if (dprintf(offsets, "1 %s 0\n", seconds) < 0)
		return 1;
	if (!fork()) {
		execvp(*command, command);
		_exit(127);
	}
	return wait(&status) < 0 || status != 0;
}

static int hold_lock(const char *path)
{
	if (flock(open(path, O_WRONLY | O_APPEND | O_CLOEXEC), LOCK_EX) != 0)
		return 1;
	puts("locked");
	fflush(stdout);
	return pause();
}

int main(int argc, char **argv)
{
	if (argc == 3 && strcmp(argv[1], "worker") == 0)
		return make_by_worker(argv[2]);
	if (argc == 3 && strcmp(argv[1], "lock") == 0)
		return hold_lock(argv[2]);
	if (argc > 3 && strcmp(argv[1], "later") == 0)
		return run_later(argv[2], argv + 3);
	return 2;
}
