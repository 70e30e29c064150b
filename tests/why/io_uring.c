/* These errors come in io_uring's completions, or from its system calls. */
#include "failures.h"

#include <linux/io_uring.h>
#include <sys/mman.h>

static long make_ring(unsigned entries, struct io_uring_params *parameters)
{
	return syscall(SYS_io_uring_setup, entries, parameters);
}

static void *map_ring(long ring, size_t size, off_t part)
{
	void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, (int)ring, part);

	succeeded(start == MAP_FAILED ? -1 : 0, "mmap");
	return start;
}

/* Submits one request to a new ring, and waits for its completion. */
static long complete(struct io_uring_sqe request)
{
	struct io_uring_params layout = { 0 };
	long ring = MUST(make_ring(1, &layout));
	char *queues = map_ring(ring, layout.cq_off.cqes + sizeof(struct io_uring_cqe),
				IORING_OFF_SQ_RING);
	struct io_uring_sqe *slot = map_ring(ring, sizeof(request), IORING_OFF_SQES);
	const struct io_uring_cqe *completion = (void *)(queues + layout.cq_off.cqes);
	const unsigned *completed = (void *)(queues + layout.cq_off.tail);

	/* The queue of a new ring is all zeros, so its first entry already names the first slot. */
	*slot = request;
	*(unsigned *)(queues + layout.sq_off.tail) = 1;
	MUST(syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0));
	while (!__atomic_load_n(completed, __ATOMIC_ACQUIRE))
		MUST(syscall(SYS_io_uring_enter, ring, 0, 1, IORING_ENTER_GETEVENTS, NULL, 0));
	return failed_with(completion->res < 0 ? -completion->res : 0);
}

static long transfer(int operation, int file, int flags)
{
	return complete((struct io_uring_sqe){ .opcode = operation,
					       .flags = flags,
					       .fd = file,
					       .addr = (uintptr_t)page,
					       .len = 100 });
}

FAILURE(uring_direct_read, EINVAL)
{
	return transfer(IORING_OP_READ, opened("/dev/ram1", O_RDONLY | O_DIRECT), 0);
}

FAILURE(uring_worker_write, ENOSPC)
{
	return transfer(IORING_OP_WRITE, opened("/dev/full", O_WRONLY), IOSQE_ASYNC);
}

/* A worker runs every fallocate. This one takes its length from addr and its mode from len. */
FAILURE(uring_worker_fallocate, EOPNOTSUPP)
{
	return complete((struct io_uring_sqe){ .opcode = IORING_OP_FALLOCATE,
					       .fd = opened("tmpfs/full/file", O_RDWR),
					       .addr = 4096,
					       .len = FALLOC_FL_ZERO_RANGE });
}

FAILURE(uring_write_only, EBADF)
{
	return transfer(IORING_OP_READ, opened("tmpfs/full/file", O_WRONLY), 0);
}

FAILURE(uring_opcode, EINVAL)
{
	return complete((struct io_uring_sqe){ .opcode = 200 });
}

FAILURE(uring_not_socket, ENOTSOCK)
{
	return transfer(IORING_OP_SEND, opened("/dev/null", O_WRONLY), 0);
}

/* A timer's interrupt makes this error. */
FAILURE(uring_timeout, ETIME)
{
	struct __kernel_timespec time = { .tv_nsec = 20000000 };

	return complete((struct io_uring_sqe){
		.opcode = IORING_OP_TIMEOUT, .addr = (uintptr_t)&time, .len = 1 });
}

FAILURE(uring_entries, EINVAL)
{
	return make_ring(1 << 20, &(struct io_uring_params){ 0 });
}

FAILURE(uring_no_buffers, ENXIO)
{
	long ring = MUST(make_ring(1, &(struct io_uring_params){ 0 }));

	return syscall(SYS_io_uring_register, ring, IORING_UNREGISTER_BUFFERS, NULL, 0);
}

FAILURE(uring_not_ring, EOPNOTSUPP)
{
	return syscall(SYS_io_uring_enter, opened("/dev/null", O_RDONLY), 1, 0, 0, NULL, 0);
}
