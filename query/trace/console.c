#include "query/trace/console.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* How long a reader may stall once the end has been asked for. */
enum { PATIENCE_MILLISECONDS = 1000 };

void console_look(struct console *console)
{
	struct stat status;

	console->regular = fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode);
}

bool console_open(struct console *console, struct memory_stream *output, struct error *error)
{
	static const int taken[] = { SIGINT,  SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2,
				     SIGALRM, SIGXCPU, SIGXFSZ, SIGPIPE, SIGCHLD };
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < COUNT_OF(taken); i++)
		sigaddset(&set, taken[i]);

	/* nohup ignores SIGHUP, and taking that signal would undo it. */
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);

	/* The program is stopped until the trace is ready, and its going on must send no signal. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP },
		  NULL);

	*console = (struct console){ .output = output, .timer = -1 };
	console_look(console);
	sigprocmask(SIG_BLOCK, &set, &console->before);
	console->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	return console->signals >= 0 || fail(error, ERROR_KERNEL, "cannot wait for signals: %m");
}

static void take_signals(struct console *console)
{
	struct signalfd_siginfo info;

	while (read(console->signals, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD || info.ssi_signo == SIGPIPE ||
		    info.ssi_signo == SIGXFSZ)
			continue;
		console->interrupt = (int)info.ssi_signo;
		console->from_terminal = info.ssi_code == SI_KERNEL &&
					 (info.ssi_signo == SIGINT || info.ssi_signo == SIGQUIT);
	}
}

void console_close(struct console *console)
{
	take_signals(console);
	close(console->signals);
	if (console->timer >= 0)
		close(console->timer);
	sigprocmask(SIG_SETMASK, &console->before, NULL);
}

void console_set_alarm(struct console *console, uint64_t nanoseconds, void (*alarm)(void *context),
		       void *context)
{
	struct itimerspec once = { .it_value = { (time_t)(nanoseconds / 1000000000),
						 (long)(nanoseconds % 1000000000) } };

	console->alarm = alarm;
	console->context = context;
	console->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	timerfd_settime(console->timer, 0, &once, NULL);
}

/* False if the time ran out. `*writable` is set only if that is among the events. */
static bool wait_for(struct console *console, short events, int milliseconds, bool *writable)
{
	struct pollfd files[] = { { .fd = STDOUT_FILENO, .events = events },
				  { .fd = console->signals, .events = POLLIN },
				  { .fd = console->timer, .events = POLLIN } };
	int ready = poll(files, 3, milliseconds);
	uint64_t expiries;

	if (files[2].revents && read(console->timer, &expiries, sizeof(expiries)) > 0)
		console->alarm(console->context);
	if (files[1].revents)
		take_signals(console);
	if (files[0].revents & (POLLERR | POLLHUP | POLLNVAL))
		console->failure = EPIPE;
	*writable = files[0].revents & POLLOUT;
	return ready;
}

void console_wait(struct console *console, int milliseconds)
{
	wait_for(console, 0, milliseconds, &(bool){ false });
}

/*
 * More than a pipe has promised to take could block. The traced program shares the output, so a
 * write ends with a line where it can.
 */
static size_t size_of_write(const uint8_t *text, size_t size)
{
	if (size <= PIPE_BUF)
		return size;

	const uint8_t *last = memrchr(text, '\n', PIPE_BUF);

	return last ? (size_t)(last + 1 - text) : PIPE_BUF;
}

void console_flush(struct console *console)
{
	struct bytes text = memory_stream_take(console->output);

	for (size_t done = 0; done < text.size && !console->failure;) {
		size_t size = text.size - done;
		bool writable = console->regular;

		if (!writable &&
		    !wait_for(console, POLLOUT, console->interrupt ? PATIENCE_MILLISECONDS : -1,
			      &writable))
			console->failure = ETIMEDOUT;
		if (!writable || console->failure)
			continue;

		ssize_t written =
			write(STDOUT_FILENO, text.at + done,
			      console->regular ? size : size_of_write(text.at + done, size));

		if (written >= 0)
			done += (size_t)written;
		else if (errno != EAGAIN && errno != EINTR)
			console->failure = errno;
	}
}
