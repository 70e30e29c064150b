/* These are failures to mount and to unmount, by the old system calls and the new. */
#include "failures.h"

#include <sys/mount.h>

static int context_of(const char *type)
{
	return (int)MUST(fsopen(type, 0));
}

FAILURE(mount_option, EINVAL)
{
	return mount("none", "empty", "tmpfs", 0, "bogus");
}

FAILURE(mount_size, EINVAL)
{
	return mount("none", "empty", "tmpfs", 0, "size=10x");
}

FAILURE(mount_type, ENODEV)
{
	return mount("none", "empty", "bogus", 0, NULL);
}

FAILURE(mount_not_block, ENOTBLK)
{
	return mount("tmpfs/full/file", "empty", "ext4", 0, NULL);
}

FAILURE(mount_unformatted, EINVAL)
{
	return mount("/dev/ram1", "empty", "ext4", 0, NULL);
}

FAILURE(mount_bind_file, ENOTDIR)
{
	return mount("tmpfs/full/file", "empty", NULL, MS_BIND, NULL);
}

FAILURE(remount_writer, EBUSY)
{
	opened("tmpfs/full/file", O_WRONLY);
	return mount(NULL, "tmpfs", NULL, MS_REMOUNT | MS_RDONLY, NULL);
}

FAILURE(umount_unmounted, EINVAL)
{
	return umount2("empty", 0);
}

FAILURE(umount_busy, EBUSY)
{
	opened("tmpfs/full/file", O_RDONLY);
	return umount2("tmpfs", 0);
}

FAILURE(fsconfig_value, EINVAL)
{
	return fsconfig(context_of("proc"), FSCONFIG_SET_STRING, "hidepid", "bogus", 0);
}

FAILURE(fsconfig_no_source, EINVAL)
{
	return fsconfig(context_of("ext4"), FSCONFIG_CMD_CREATE, NULL, NULL, 0);
}

FAILURE(fsmount_early, EINVAL)
{
	return fsmount(context_of("tmpfs"), 0, 0);
}
