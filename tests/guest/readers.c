/* readers COUNT FIFO: that many threads each open the FIFO, and read from it once. */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static void *read_once(void *path)
{
	char byte;

	if (read(open(path, O_RDONLY), &byte, 1) < 0)
		abort();
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_attr_t small;
	pthread_t thread;

	if (argc != 3 || pthread_attr_init(&small) || pthread_attr_setstacksize(&small, 1 << 16))
		return 2;
	for (long left = strtol(argv[1], NULL, 10); left > 0; left--)
		if (pthread_create(&thread, &small, read_once, argv[2]))
			return 1;
	pause();
}
