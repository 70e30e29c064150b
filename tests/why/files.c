/* These are failures on files: on ext4, in sysfs and procfs, and in the code common to all. */
#include "failures.h"

#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>

/* setup.sh writes this file. */
#define DATA "ext4/full/data"
enum { DATA_SIZE = 16384 };

FAILURE(ext4_direct_read, EINVAL)
{
	return read(opened(DATA, O_RDONLY | O_DIRECT), page, 100);
}

FAILURE(ext4_collapse_end, EINVAL)
{
	return fallocate(opened(DATA, O_RDWR), FALLOC_FL_COLLAPSE_RANGE, DATA_SIZE - 4096, 4096);
}

FAILURE(ext4_insert_unaligned, EINVAL)
{
	return fallocate(opened(DATA, O_RDWR), FALLOC_FL_INSERT_RANGE, 100, 4096);
}

FAILURE(ext4_not_empty, ENOTEMPTY)
{
	return unlinkat(AT_FDCWD, "ext4/full", AT_REMOVEDIR);
}

FAILURE(ext4_long_name, ENAMETOOLONG)
{
	memset(stpcpy(page, "ext4/"), 'x', 300);
	return open(page, O_WRONLY | O_CREAT, 0600);
}

FAILURE(ext4_no_attribute, ENODATA)
{
	return getxattr(DATA, "user.bogus", page, sizeof(page));
}

FAILURE(ext4_seek_data, ENXIO)
{
	return lseek(opened(DATA, O_RDONLY), DATA_SIZE, SEEK_DATA);
}

FAILURE(ext4_ioctl, ENOTTY)
{
	return ioctl(opened(DATA, O_RDONLY), BLKGETSIZE64, page);
}

FAILURE(ext4_reflink, EOPNOTSUPP)
{
	return ioctl(opened("ext4", O_RDWR | O_TMPFILE), FICLONE, opened(DATA, O_RDONLY));
}

/* The file has no name, so its blocks are freed when the program ends. */
FAILURE(ext4_no_space, ENOSPC)
{
	return fallocate(opened("ext4", O_RDWR | O_TMPFILE), 0, 0, 64 << 20);
}

FAILURE(ext4_too_large, EFBIG)
{
	return ftruncate(opened(DATA, O_RDWR), (off_t)1 << 60);
}

FAILURE(sysfs_not_number, EINVAL)
{
	return write_text("/sys/class/net/lo/mtu", "large\n");
}

FAILURE(sysfs_choice, EINVAL)
{
	return write_text("/sys/kernel/mm/transparent_hugepage/defrag", "bogus\n");
}

FAILURE(sysfs_read_only, EACCES)
{
	return open("/sys/class/net/lo/ifindex", O_WRONLY);
}

FAILURE(sysfs_carrier, EINVAL)
{
	return read(opened("/sys/class/net/veth0/carrier", O_RDONLY), page, sizeof(page));
}

FAILURE(sysctl_range, EINVAL)
{
	return write_text("/proc/sys/vm/swappiness", "1000\n");
}

FAILURE(proc_oom_score, EACCES)
{
	int score = opened("/proc/self/oom_score_adj", O_WRONLY);

	become_nobody();
	return write(score, "-500\n", 5);
}

FAILURE(proc_memory, EIO)
{
	return read(opened("/proc/self/mem", O_RDONLY), page, 1);
}

FAILURE(file_exists, EEXIST)
{
	return syscall(SYS_mkdirat, AT_FDCWD, "tmpfs/full", 0777);
}

FAILURE(file_write_only, EBADF)
{
	return read(opened("tmpfs/full/file", O_WRONLY), page, 1);
}

FAILURE(file_directory, EISDIR)
{
	return read(opened("tmpfs/full", O_RDONLY), page, 1);
}

FAILURE(file_pipe_seek, ESPIPE)
{
	int ends[2];

	MUST(pipe(ends));
	return lseek(ends[0], 1, SEEK_SET);
}

FAILURE(file_not_terminal, ENOTTY)
{
	return ioctl(opened("/dev/null", O_RDONLY), TCGETS, page);
}

FAILURE(file_other_mount, EXDEV)
{
	return renameat(AT_FDCWD, "tmpfs/full/file", AT_FDCWD, "ext4/file");
}

FAILURE(file_link_loop, ELOOP)
{
	return open("tmpfs/loop", O_RDONLY);
}

FAILURE(file_private, EACCES)
{
	become_nobody();
	return open("tmpfs/private", O_RDONLY);
}
