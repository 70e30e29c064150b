/* hold-event ID COMMAND...: runs the command while a perf event keeps a trace event in use. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct perf_event_attr event = { .type = PERF_TYPE_TRACEPOINT, .size = sizeof(event) };

	if (argc < 3)
		return 2;
	event.config = strtoull(argv[1], NULL, 10);
	if (syscall(SYS_perf_event_open, &event, 0, -1, -1, 0) >= 0)
		execvp(argv[2], argv + 2);
	perror("hold-event");
	return 2;
}
