/* For each letter of its argument, makes one ioctl(): FIOCLEX for an s, and FIONCLEX for a c. */
#include <sys/ioctl.h>

int main(int count, char **words)
{
	if (count != 2)
		return 2;
	for (const char *letter = words[1]; *letter; letter++)
		if (ioctl(0, *letter == 's' ? FIOCLEX : FIONCLEX))
			return 1;
	return 0;
}
