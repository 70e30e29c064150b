#include "query/cli/trace_child.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Stopping, rather than reading a pipe, leaves no system call of ours to be traced. */
static _Noreturn void run(const char *path, char **command, const sigset_t *mask, int failures)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	raise(SIGSTOP);
	prctl(PR_SET_PDEATHSIG, 0);
	sigprocmask(SIG_SETMASK, mask, NULL);
	execvp(path, command);

	int cause = errno;

	_exit(write(failures, &cause, sizeof(cause)) > 0 && cause == ENOENT ? 127 : 126);
}

bool child_start(struct child *child, const char *path, char **command, const sigset_t *mask,
		 struct error *error)
{
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) != 0 || (pid = fork()) < 0)
		return fail(error, ERROR_INPUT, "cannot start %s: %m", *command);
	if (!pid)
		run(path, command, mask, ends[1]);
	close(ends[1]);
	*child = (struct child){ .pid = pid, .failures = ends[0] };
	waitpid(pid, NULL, WUNTRACED);
	return true;
}

bool child_release(struct child *child, const char *name, struct error *error)
{
	int cause = 0;

	child->released = true;
	kill(child->pid, SIGCONT);

	bool failed = read(child->failures, &cause, sizeof(cause)) > 0;

	close(child->failures);
	child->running = !failed;
	errno = cause;
	return !failed || fail(error, ERROR_INPUT, "cannot run %s: %m", name);
}

static void reap(struct child *child, int flags)
{
	int status;

	if (!child->pid || waitpid(child->pid, &status, flags) != child->pid)
		return;
	child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	child->pid = 0;
}

bool child_ended(struct child *child)
{
	reap(child, WNOHANG);
	return !child->pid;
}

void child_finish(struct child *child, int signal)
{
	if (child->pid && (signal || !child->released))
		kill(child->pid, child->released ? signal : SIGKILL);
	reap(child, 0);
}
