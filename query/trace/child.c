#include "query/trace/child.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* The child and its parent share this, since the system calls of a pipe could be traced. */
struct child_page {
	uint8_t *volatile gate;
	volatile int cause; /* why the program could not be run, or 0 */
};

/* Closes probedex's own files. Otherwise exec would close them, and that would be traced. */
static void close_own_files(void)
{
	DIR *files = opendir("/proc/self/fd");

	if (!files)
		return;
	for (const struct dirent *entry; (entry = readdir(files));) {
		int file = (int)strtol(entry->d_name, NULL, 10);

		if (file != dirfd(files) && fcntl(file, F_GETFD) == FD_CLOEXEC)
			close(file);
	}
	closedir(files);
}

const char *program_in_path(const char *name, struct arena *arena)
{
	const char *list = getenv("PATH");
	struct stat status;

	if (!list || strchr(name, '/'))
		return name;
	for (char *rest = arena_strdup(arena, list), *directory;
	     (directory = strsep(&rest, ":"));) {
		const char *path = arena_printf(arena, "%s/%s", *directory ? directory : ".", name);

		if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0)
			return path;
	}
	return name;
}

struct inheritance inheritance_now(void)
{
	struct inheritance inheritance;
	struct sigaction children;

	getrlimit(RLIMIT_NOFILE, &inheritance.files);
	getrlimit(RLIMIT_MEMLOCK, &inheritance.locked_memory);
	sigaction(SIGCHLD, NULL, &children);
	inheritance.ignores_children = children.sa_handler == SIG_IGN;
	return inheritance;
}

static _Noreturn void run(const char *path, char *const *command, const sigset_t *mask,
			  const struct inheritance *inheritance, struct child_page *page)
{
	close_own_files();
	setrlimit(RLIMIT_NOFILE, &inheritance->files);
	setrlimit(RLIMIT_MEMLOCK, &inheritance->locked_memory);
	signal(SIGCHLD, inheritance->ignores_children ? SIG_IGN : SIG_DFL);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	raise(SIGSTOP);
	prctl(PR_SET_PDEATHSIG, 0);
	sigprocmask(SIG_SETMASK, mask, NULL);
	if (page->gate)
		*page->gate = true;
	execvp(path, command);
	page->cause = errno;
	_exit(EXIT_FAILURE);
}

bool child_start(struct child *child, const char *path, char *const *command, const sigset_t *mask,
		 const struct inheritance *inheritance, struct error *error)
{
	struct child_page *page = mmap(NULL, sizeof(*page), PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		return fail(error, ERROR_INPUT, "cannot start %s: %m", *command);
	*child = (struct child){ .page = page };

	pid_t pid = fork();

	if (pid < 0)
		return fail(error, ERROR_INPUT, "cannot start %s: %m", *command);
	if (!pid)
		run(path, command, mask, inheritance, page);
	child->pid = pid;
	waitpid(pid, NULL, WUNTRACED);
	return true;
}

void child_release(struct child *child, uint8_t *selected)
{
	child->page->gate = selected ? &selected[child->pid] : NULL;
	child->released = true;
	kill(child->pid, SIGCONT);
}

int child_failure(const struct child *child)
{
	return child->page ? child->page->cause : 0;
}

static void reap(struct child *child, int flags)
{
	int status;

	if (!child->pid || waitpid(child->pid, &status, flags) != child->pid)
		return;
	child->status = status;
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
	if (child->page)
		munmap(child->page, sizeof(*child->page));
	child->page = NULL;
}
