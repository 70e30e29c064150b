/*
 * Makes system calls fail. With no argument it lists the failures, each with its system call, its
 * error, and the function of the kernel's source in which that begins; after a bar, that of newer
 * kernels. With names, it makes those.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static long bpf(int command, union bpf_attr attributes)
{
	return syscall(SYS_bpf, command, &attributes, sizeof(attributes));
}

static long map(int type, unsigned key_size)
{
	return bpf(BPF_MAP_CREATE, (union bpf_attr){ .map_type = type,
						     .key_size = key_size,
						     .value_size = 8,
						     .max_entries = 1 });
}

static int opened(int file)
{
	if (file < 0)
		abort();
	return file;
}

static int tcp(void)
{
	return opened(socket(AF_INET, SOCK_STREAM, 0));
}

static int pipe_end(void)
{
	int ends[2];

	return opened(pipe(ends) ? -1 : ends[0]);
}

#define FAILURE(name, call, error, origin, ...)                       \
	do {                                                          \
		if (!wanted)                                          \
			puts(#name " " #call " " #error " " #origin); \
		else if (strcmp(wanted, #name) == 0)                  \
			(void)!(__VA_ARGS__);                         \
	} while (0)

/* /tmp/scratch is a tmpfs that has a directory `full` with a file `file`. */
static void fail_on_files(const char *wanted)
{
	char bytes[64];

	FAILURE(option, mount, EINVAL, vfs_parse_fs_param,
		mount("x", "/tmp/scratch/full", "tmpfs", 0, "bogus=1"));
	FAILURE(filesystem, mount, ENODEV, do_new_mount,
		mount("x", "/tmp/scratch/full", "nosuchfs", 0, NULL));
	FAILURE(unmounted, umount, EINVAL, can_umount, umount2("/tmp/scratch/full", 0));
	FAILURE(exists, mkdir, EEXIST, filename_create | lookup_one_qstr_excl,
		syscall(SYS_mkdir, "/tmp/scratch/full", 0777));
	FAILURE(full, rmdir, ENOTEMPTY, shmem_rmdir, syscall(SYS_rmdir, "/tmp/scratch/full"));
	FAILURE(unreadable, read, EBADF, vfs_read,
		read(open("/tmp/scratch/full/file", O_WRONLY), bytes, 1));
	FAILURE(directory, read, EISDIR, generic_read_dir,
		read(open("/tmp/scratch/full", O_RDONLY), bytes, 1));
	FAILURE(pipe, lseek, ESPIPE, vfs_llseek, lseek(pipe_end(), 1, SEEK_SET));
	FAILURE(link, readlink, EINVAL, do_readlinkat,
		syscall(SYS_readlink, "/tmp/scratch/full", bytes, sizeof(bytes)));
	FAILURE(terminal, ioctl, ENOTTY, vfs_ioctl,
		ioctl(open("/dev/null", O_RDONLY), TCGETS, bytes));
}

static void fail_on_sockets(const char *wanted)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr = { inet_addr("192.0.2.1") } };

	FAILURE(protocol, socket, EPROTONOSUPPORT, inet_create,
		socket(AF_INET, SOCK_STREAM, IPPROTO_UDP));
	FAILURE(family, socket, EAFNOSUPPORT, __sock_create, socket(9999, SOCK_STREAM, 0));
	FAILURE(address, bind, EADDRNOTAVAIL, __inet_bind,
		bind(tcp(), (struct sockaddr *)&address, sizeof(address)));
	FAILURE(datagrams, listen, EOPNOTSUPP, sock_no_listen,
		listen(opened(socket(AF_INET, SOCK_DGRAM, 0)), 1));
	FAILURE(idle, setsockopt, EINVAL, tcp_sock_set_keepidle_locked,
		setsockopt(tcp(), IPPROTO_TCP, TCP_KEEPIDLE, &(int){ 0 }, sizeof(int)));
	FAILURE(peer, getpeername, ENOTCONN, inet_getname,
		getpeername(tcp(), (struct sockaddr *)&address, &(socklen_t){ sizeof(address) }));
	FAILURE(device, ioctl, ENODEV, dev_ifsioc_locked,
		ioctl(tcp(), SIOCGIFINDEX, &(struct ifreq){ .ifr_name = "nosuch0" }));
}

static void fail_otherwise(const char *wanted)
{
	struct bpf_insn endless = { .code = BPF_ALU64 | BPF_MOV | BPF_K };
	uint64_t key = 0, value = 0;

	FAILURE(key, bpf, EINVAL, array_map_alloc_check, map(BPF_MAP_TYPE_ARRAY, 3));
	FAILURE(endless, bpf, EINVAL, check_subprogs,
		bpf(BPF_PROG_LOAD, (union bpf_attr){ .prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
						     .insn_cnt = 1,
						     .insns = (uintptr_t)&endless,
						     .license = (uintptr_t)"GPL" }));
	FAILURE(id, bpf, ENOENT, bpf_map_get_fd_by_id,
		bpf(BPF_MAP_GET_FD_BY_ID, (union bpf_attr){ .map_id = 1 << 30 }));
	FAILURE(element, bpf, ENOENT, bpf_map_copy_value,
		bpf(BPF_MAP_LOOKUP_ELEM,
		    (union bpf_attr){ .map_fd = (unsigned)map(BPF_MAP_TYPE_HASH, 8),
				      .key = (uintptr_t)&key,
				      .value = (uintptr_t)&value }));
	FAILURE(empty, mmap, EINVAL, do_mmap,
		syscall(SYS_mmap, NULL, 0, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	FAILURE(unmapped, mprotect, ENOMEM, do_mprotect_pkey,
		syscall(SYS_mprotect, 0x10000, 4096, PROT_READ));
	FAILURE(unlocked, mlock, ENOMEM, apply_vma_lock_flags, syscall(SYS_mlock, 0x10000, 4096));
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc || i == 1; i++) {
		fail_on_files(argv[i]);
		fail_on_sockets(argv[i]);
		fail_otherwise(argv[i]);
	}
	return 0;
}
