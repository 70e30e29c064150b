/* These are failures with cgroups and namespaces, and errors that arise outside a usual call. */
#include "failures.h"

#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/time.h>

FAILURE(cgroup_busy, EBUSY)
{
	MUST(write_text("cgroup/leaf/cgroup.procs", "0"));
	return unlinkat(AT_FDCWD, "cgroup/leaf", AT_REMOVEDIR);
}

FAILURE(cgroup_unknown_controller, EINVAL)
{
	return write_text("cgroup/cgroup.subtree_control", "+bogus");
}

FAILURE(cgroup_absent_controller, ENOENT)
{
	return write_text("cgroup/leaf/cgroup.subtree_control", "+cpu");
}

/* A cgroup that hands the memory controller down may not have processes of its own. */
FAILURE(cgroup_inner_process, EBUSY)
{
	return write_text("cgroup/inner/cgroup.procs", "0");
}

FAILURE(cgroup_no_process, ESRCH)
{
	return write_text("cgroup/leaf/cgroup.procs", "4000000");
}

FAILURE(cgroup_depth, EAGAIN)
{
	return mkdirat(AT_FDCWD, "cgroup/leaf/deeper", 0777);
}

FAILURE(cgroup_memory_unit, EINVAL)
{
	return write_text("cgroup/leaf/memory.max", "100MB");
}

FAILURE(cgroup_pids, EAGAIN)
{
	pid_t child;

	MUST(write_text("cgroup/leaf/cgroup.procs", "0"));
	child = fork();
	if (child == 0)
		_exit(0);
	return child;
}

FAILURE(namespace_gid_map, EPERM)
{
	MUST(unshare(CLONE_NEWUSER));
	return write_text("/proc/self/gid_map", "0 0 1");
}

FAILURE(namespace_map_twice, EPERM)
{
	MUST(unshare(CLONE_NEWUSER));
	MUST(write_text("/proc/self/uid_map", "0 0 1"));
	return write_text("/proc/self/uid_map", "0 0 1");
}

FAILURE(namespace_setgroups, EPERM)
{
	MUST(unshare(CLONE_NEWUSER));
	return setgroups(0, NULL);
}

/* The limit belongs to the new user namespace, and goes with it. */
FAILURE(namespace_limit, ENOSPC)
{
	MUST(unshare(CLONE_NEWUSER));
	MUST(write_text("/proc/sys/user/max_uts_namespaces", "0"));
	return unshare(CLONE_NEWUTS);
}

FAILURE(namespace_unprivileged, EPERM)
{
	become_nobody();
	return unshare(CLONE_NEWNET);
}

FAILURE(namespace_type, EINVAL)
{
	return setns(opened("/proc/self/ns/uts", O_RDONLY), CLONE_NEWNET);
}

FAILURE(namespace_same_user, EINVAL)
{
	return setns(opened("/proc/self/ns/user", O_RDONLY), CLONE_NEWUSER);
}

FAILURE(seccomp, EPERM)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_chdir, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { sizeof(filter) / sizeof(*filter), filter };

	MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program));
	return chdir("/");
}

static void on_alarm(int signal)
{
	(void)signal;
}

/* The alarm repeats, because in a slow guest the first may come before the read. */
FAILURE(interrupted, EINTR)
{
	struct timeval period = { .tv_usec = 200000 };
	int ends[2];
	long result;

	MUST(pipe(ends));
	MUST(sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL));
	MUST(setitimer(ITIMER_REAL, &(struct itimerval){ period, period }, NULL));
	result = read(ends[0], page, 1);
	alarm(0);
	return result;
}

FAILURE(unknown_call, ENOSYS)
{
	return syscall(999);
}

FAILURE(group_leader, EPERM)
{
	MUST(setpgid(0, 0));
	return setsid();
}

#ifdef __x86_64__
/* The 32-bit close has the number 6, which is lstat's among the 64-bit calls. */
FAILURE(close_32_bit, EBADF)
{
	int result = 6;

	__asm__ volatile("int $0x80"
			 : "+a"(result)
			 : "b"(999)
			 : "r8", "r9", "r10", "r11", "memory");
	return failed_with(-result);
}
#endif
