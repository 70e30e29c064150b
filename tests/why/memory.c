/* These are failures to map memory, and to change what is mapped. */
#include "failures.h"

#include <sys/mman.h>
#include <sys/resource.h>

enum { ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS, PAGE = 4096 };

static long map(long address, long size, int flags, int file)
{
	return syscall(SYS_mmap, address, size, PROT_READ | PROT_WRITE, flags, file, 0L);
}

static void *mapped(long size)
{
	return (void *)MUST(map(0, size, ANONYMOUS, -1));
}

static void *unmapped(void)
{
	void *start = mapped(PAGE);

	MUST(munmap(start, PAGE));
	return start;
}

FAILURE(mmap_empty, EINVAL)
{
	return map(0, 0, ANONYMOUS, -1);
}

FAILURE(mmap_read_only, EACCES)
{
	return map(0, PAGE, MAP_SHARED, opened("ext4/full/data", O_RDONLY));
}

FAILURE(mmap_taken, EEXIST)
{
	return map((long)mapped(PAGE), PAGE, ANONYMOUS | MAP_FIXED_NOREPLACE, -1);
}

FAILURE(mmap_no_huge_pages, ENOMEM)
{
	return map(0, 2L << 20, ANONYMOUS | MAP_HUGETLB, -1);
}

FAILURE(mprotect_unmapped, ENOMEM)
{
	return mprotect(unmapped(), PAGE, PROT_READ);
}

FAILURE(mlock_unmapped, ENOMEM)
{
	return mlock(unmapped(), PAGE);
}

FAILURE(mlock_limit, ENOMEM)
{
	MUST(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ PAGE, PAGE }));
	become_nobody();
	return mlock(mapped(2L * PAGE), 2L * PAGE);
}

FAILURE(madvise_locked, EINVAL)
{
	void *start = mapped(PAGE);

	MUST(mlock(start, PAGE));
	return madvise(start, PAGE, MADV_DONTNEED);
}

FAILURE(memfd_sealed, EPERM)
{
	int file = (int)MUST(memfd_create("sealed", MFD_ALLOW_SEALING));

	MUST(fcntl(file, F_ADD_SEALS, F_SEAL_WRITE));
	return write(file, page, 1);
}
