/* Gives system calls a name in a page that it has not touched, and makes one as a 32-bit program.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *untouched(int file)
{
	return mmap(NULL, 1, PROT_READ, MAP_PRIVATE, file, 0);
}

int main(void)
{
	static const char name[] = "/bin/true";
	int file = open("/tmp/name", O_CREAT | O_RDWR, 0600);

#ifdef __x86_64__
	/* This is getpid there, and the number of writev here. */
	__asm__ volatile("int $0x80" : "+a"((long){ 20 }) : : "memory", "r8", "r9", "r10", "r11");
#endif
	if (write(file, name, sizeof(name)) < 0 || open(untouched(file), O_RDONLY) < 0)
		return 1;
	return execl(untouched(file), "true", "word", NULL);
}
