/* errands NAME: does the part of a workload that one of bpftrace's tools asks about. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void check(bool worked)
{
	if (!worked)
		abort();
}

static int opened(int file)
{
	check(file >= 0);
	return file;
}

static void files(void)
{
	struct statfs system;
	struct stat status;
	char bytes[100] = "";

	for (int i = 0; i < 200; i++) {
		int file = opened(open("errand", O_RDWR | O_CREAT, 0600));

		check(write(file, bytes, sizeof(bytes)) > 0 && pread(file, bytes, 10, 0) > 0);
		if (i < 3)
			check(fsync(file) == 0 && fdatasync(file) == 0);
		close(file);
	}
	check(open("absent", O_RDONLY) < 0 && syscall(SYS_stat, "absent", &status) < 0);
	check(syscall(SYS_lstat, "errand", &status) == 0 && statfs("errand", &system) == 0);
	sync();
}

static void tasks(void)
{
	for (int i = 0; i < 200; i++) {
		if (fork() == 0)
			_exit(i < 3 ? execl("/bin/true", "true", "errand", NULL) : 0);
		wait(NULL);
	}
	(void)signal(SIGUSR1, SIG_IGN);
	check(kill(getpid(), SIGUSR1) == 0 && kill(999999, SIGTERM) < 0);
	syscall(SYS_nanosleep, &(struct timespec){ 0, 25000000 }, NULL);
	check(setresuid(7, 8, 0) == 0 && setuid(0) == 0 && setuid(9) == 0 && setuid(10) < 0);
}

/* Two tasks wake each other. */
static void talk(int rounds)
{
	char text[6] = "errand";
	int pair[2];

	check(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);

	bool is_child = fork() == 0;

	for (int i = 0; i < rounds; i++)
		check(write(pair[is_child], text, sizeof(text)) > 0 &&
		      read(pair[is_child], text, sizeof(text)) > 0);
	wait(NULL);
}

static struct sockaddr_in address_of(const char *host, uint16_t port)
{
	return (struct sockaddr_in){ AF_INET, htons(port), { inet_addr(host) }, { 0 } };
}

static void connections(void)
{
	struct sockaddr_in server = address_of("127.0.0.1", 7070),
			   away = address_of("10.0.0.2", 80);
	int listener = opened(socket(AF_INET, SOCK_STREAM, 0)), clients[3];
	char text[7];

	setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	check(bind(listener, (void *)&server, sizeof(server)) == 0 && listen(listener, 9) == 0);
	for (int i = 0; i < 3; i++) {
		clients[i] = opened(socket(AF_INET, SOCK_STREAM, 0));
		check(connect(clients[i], (void *)&server, sizeof(server)) == 0);
	}
	for (int i = 0; i < 3; i++) {
		int served = opened(accept(listener, NULL, NULL));

		check(write(clients[i], "errands", 7) == 7 && read(served, text, 7) == 7);
		close(clients[i]);
		close(served);
	}

	/* Nothing answers there, so the kernel sends the SYN again after a second. */
	check(connect(opened(socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0)), (void *)&away,
		      sizeof(away)));
	usleep(1500000);
}

/* What a raw socket has not read is dropped when it is closed. Its protocol counts as its port. */
static void drops(void)
{
	struct sockaddr_in address = address_of("127.0.0.1", 0);
	int own = opened(socket(AF_INET, SOCK_RAW, 253));

	for (int i = 0; i < 3; i++)
		check(sendto(own, "errand", 6, 0, (void *)&address, sizeof(address)) == 6);
	close(own);
}

/* In a cgroup of 16 MiB, this swaps, or else is killed. */
static void memory(void)
{
	enum { SIZE = 20 << 20, PAGE = 4096 };
	volatile char *bytes =
		mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (int round = 0; round < 2; round++)
		for (long at = 0; at < SIZE / (round ? 16 : 1); at += PAGE)
			bytes[at]++;
}

int main(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : "";

	if (!strcmp(name, "files"))
		files();
	else if (!strcmp(name, "tasks"))
		tasks();
	else if (!strcmp(name, "connections"))
		connections();
	else if (!strcmp(name, "drops"))
		drops();
	else if (!strcmp(name, "memory"))
		memory();
	else
		talk(strcmp(name, "switches") ? 3 : 5000);
	return 0;
}
