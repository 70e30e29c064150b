/*
 * failures NAME
 *
 * Makes one failure, reports it as an ordinary program would, and exits 1. The status is 2 if
 * anything else happens. Run it only in a guest, after setup.sh.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/bpf.h>
#include <linux/fs.h>
#include <linux/io_uring.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>

#define PAGE 4096L
#define SCRATCH "/why/empty"

/* For a step that must succeed. */
#define MUST(call) must((long)(call), #call)

static long must(long result, const char *what)
{
	if (result == -1) {
		fprintf(stderr, "setting up: %s: %s\n", what, strerror(errno));
		exit(2);
	}
	return result;
}

static long write_text(const char *path, const char *text)
{
	return write(MUST(open(path, O_WRONLY)), text, strlen(text));
}

/* The mount goes away with the process. */
static void mount_scratch(const char *type)
{
	MUST(unshare(CLONE_NEWNS));
	MUST(mount("none", SCRATCH, type, 0, NULL));
}

static char *map_pages(int count, int flags, int fd)
{
	return (char *)MUST(mmap(NULL, count * PAGE, PROT_READ | PROT_WRITE, flags, fd, 0));
}

/* netlink */

struct message {
	struct nlmsghdr header;
	char body[256];
};

static void append(struct message *message, const void *data, size_t size)
{
	memcpy((char *)message + message->header.nlmsg_len, data, size);
	message->header.nlmsg_len += NLMSG_ALIGN(size);
}

static struct message new_request(int type, const void *data, size_t size)
{
	struct message message = {
		.header.nlmsg_len = NLMSG_HDRLEN,
		.header.nlmsg_type = type,
		.header.nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | NLM_F_CREATE | NLM_F_EXCL,
	};

	append(&message, data, size);
	return message;
}

static void add_attribute(struct message *message, int type, const void *data, size_t size)
{
	struct rtattr attribute = { .rta_len = RTA_LENGTH(size), .rta_type = type };

	append(message, &attribute, sizeof(attribute));
	append(message, data, size);
}

/* Gives the acknowledgement's error as a system call would. */
static long send_request(struct message *message)
{
	int fd = MUST(socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE));
	int on = 1;
	struct nlmsgerr answer;

	MUST(setsockopt(fd, SOL_NETLINK, NETLINK_EXT_ACK, &on, sizeof(on)));
	MUST(send(fd, message, message->header.nlmsg_len, 0));
	MUST(recv(fd, message, sizeof(*message), 0));
	memcpy(&answer, message->body, sizeof(answer));
	errno = -answer.error;
	return answer.error ? -1 : 0;
}

/* ip route add 198.51.100.0/24 dev lo src 203.0.113.7 */
static long route_foreign_source(void)
{
	struct rtmsg route = {
		.rtm_family = AF_INET,
		.rtm_dst_len = 24,
		.rtm_table = RT_TABLE_MAIN,
		.rtm_protocol = RTPROT_BOOT,
		.rtm_scope = RT_SCOPE_LINK,
		.rtm_type = RTN_UNICAST,
	};
	struct message message = new_request(RTM_NEWROUTE, &route, sizeof(route));
	in_addr_t network = inet_addr("198.51.100.0"), source = inet_addr("203.0.113.7");
	uint32_t device = if_nametoindex("lo");

	add_attribute(&message, RTA_DST, &network, sizeof(network));
	add_attribute(&message, RTA_OIF, &device, sizeof(device));
	add_attribute(&message, RTA_PREFSRC, &source, sizeof(source));
	return send_request(&message);
}

static unsigned new_bridge_with_mtu(int mtu)
{
	struct ifreq request = { .ifr_name = "narrow", .ifr_mtu = mtu };

	MUST(unshare(CLONE_NEWNET));
	int fd = MUST(socket(AF_INET, SOCK_DGRAM, 0));

	MUST(ioctl(fd, SIOCBRADDBR, request.ifr_name));
	MUST(ioctl(fd, SIOCSIFMTU, &request));
	return if_nametoindex(request.ifr_name);
}

/* An IPv6 address on a device whose MTU was lowered for a tunnel. */
static long address6_small_mtu(void)
{
	struct ifaddrmsg address = {
		.ifa_family = AF_INET6,
		.ifa_prefixlen = 64,
		.ifa_index = new_bridge_with_mtu(1200),
	};
	struct message message = new_request(RTM_NEWADDR, &address, sizeof(address));
	struct in6_addr local;

	inet_pton(AF_INET6, "2001:db8::1", &local);
	add_attribute(&message, IFA_LOCAL, &local, sizeof(local));
	return send_request(&message);
}

/* io_uring */

static int new_ring(unsigned flags)
{
	struct io_uring_params parameters = { .flags = flags };

	return MUST(syscall(SYS_io_uring_setup, 4, &parameters));
}

/* A mapped file as a fixed buffer. */
static long uring_file_buffer(void)
{
	int fd = MUST(open("/why/ext4/full/data", O_RDWR));
	struct iovec buffer = { map_pages(1, MAP_SHARED, fd), PAGE };

	return syscall(SYS_io_uring_register, new_ring(0), IORING_REGISTER_BUFFERS, &buffer, 1);
}

static void *make_single_issuer_ring(void *ring)
{
	*(int *)ring = new_ring(IORING_SETUP_SINGLE_ISSUER);
	return NULL;
}

/* One thread makes the ring and another submits. */
static long uring_other_thread(void)
{
	pthread_t thread;
	int ring = -1;

	errno = pthread_create(&thread, NULL, make_single_issuer_ring, &ring);
	MUST(errno ? -1 : 0);
	pthread_join(thread, NULL);
	return syscall(SYS_io_uring_enter, ring, 1, 0, 0, NULL, 0);
}

/* mount */

/* mount --move where mounts are shared, as systemd makes them. */
static long move_from_shared(void)
{
	mount_scratch("tmpfs");
	MUST(mount(NULL, SCRATCH, NULL, MS_SHARED, NULL));
	MUST(mkdir(SCRATCH "/old", 0755));
	MUST(mkdir(SCRATCH "/new", 0755));
	MUST(mount("none", SCRATCH "/old", "tmpfs", 0, NULL));
	return mount(SCRATCH "/old", SCRATCH "/new", NULL, MS_MOVE, NULL);
}

static long remount_few_inodes(void)
{
	mount_scratch("tmpfs");
	MUST(mkdir(SCRATCH "/a", 0755));
	MUST(mkdir(SCRATCH "/b", 0755));
	return mount(NULL, SCRATCH, NULL, MS_REMOUNT, "size=1m,nr_inodes=2");
}

/* ext4 */

/* chattr +C, as for a database on btrfs. */
static long ext4_no_cow(void)
{
	int fd = MUST(open("/why/ext4/full/data", O_RDONLY));
	int flags;

	MUST(ioctl(fd, FS_IOC_GETFLAGS, &flags));
	flags |= FS_NOCOW_FL;
	return ioctl(fd, FS_IOC_SETFLAGS, &flags);
}

/* The target is far below PATH_MAX, but longer than a block. */
static long ext4_long_symlink(void)
{
	char target[1500] = "";

	for (int at = 0; at < 1400;)
		at += snprintf(target + at, sizeof(target) - at, "node_modules/package/");
	return symlink(target, "/why/ext4/link");
}

/* cgroups */

/* What a loop that moves every process out of the root meets. */
static long cgroup_move_kthreadd(void)
{
	return write_text("/why/cgroup/leaf/cgroup.procs", "2\n");
}

/* cgroup.threads taken for the `tasks` of version 1. */
static long cgroup_move_thread(void)
{
	char id[16];

	snprintf(id, sizeof(id), "%d\n", gettid());
	return write_text("/why/cgroup/leaf/cgroup.threads", id);
}

/* namespaces */

/* The offsets are set after a first child has run. */
static long timens_late_offset(void)
{
	MUST(unshare(CLONE_NEWTIME));
	if (MUST(fork()) == 0)
		_exit(0);
	MUST(wait(NULL));
	return write_text("/proc/self/timens_offsets", "monotonic 3600 0\n");
}

/* A sandbox is filled before its uid_map is written. */
static long userns_unmapped_mkdir(void)
{
	MUST(unshare(CLONE_NEWUSER));
	mount_scratch("tmpfs");
	return mkdir(SCRATCH "/etc", 0755);
}

/* sockets */

static long multicast_many_groups(void)
{
	int fd = MUST(socket(AF_INET, SOCK_DGRAM, 0));
	struct ip_mreqn group = { .imr_ifindex = (int)if_nametoindex("lo") };

	for (int i = 1; i <= 32; i++) {
		group.imr_multiaddr.s_addr = htonl(ntohl(inet_addr("239.1.1.0")) + i);
		if (setsockopt(fd, IPPROTO_IP, IP_ADD_MEMBERSHIP, &group, sizeof(group)) == -1)
			return -1;
	}
	return 0;
}

/* A stream client of a datagram server, as with /dev/log. */
static long unix_wrong_type(void)
{
	struct sockaddr_un address = { AF_UNIX, SCRATCH "/log" };
	int server = MUST(socket(AF_UNIX, SOCK_DGRAM, 0));
	int client = MUST(socket(AF_UNIX, SOCK_STREAM, 0));

	mount_scratch("tmpfs");
	MUST(bind(server, (struct sockaddr *)&address, sizeof(address)));
	return connect(client, (struct sockaddr *)&address, sizeof(address));
}

/* bpf */

static long bpf(int command, union bpf_attr *attributes)
{
	return syscall(SYS_bpf, command, attributes, sizeof(*attributes));
}

static int new_map(int type)
{
	static union bpf_attr attributes = { .key_size = 4, .value_size = 4, .max_entries = 2 };

	attributes.map_type = type;
	return MUST(bpf(BPF_MAP_CREATE, &attributes));
}

static int new_program(int type)
{
	static const struct bpf_insn code[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	static union bpf_attr attributes;

	attributes.prog_type = type;
	attributes.insns = (uintptr_t)code;
	attributes.insn_cnt = 2;
	attributes.license = (uintptr_t)"GPL";
	return MUST(bpf(BPF_PROG_LOAD, &attributes));
}

static long update_map(int map, uint32_t key, uint32_t value)
{
	static union bpf_attr attributes;

	attributes.map_fd = map;
	attributes.key = (uintptr_t)&key;
	attributes.value = (uintptr_t)&value;
	return bpf(BPF_MAP_UPDATE_ELEM, &attributes);
}

/* A map is pinned under the name that libbpf gave it. */
static long bpf_pin_dotted_name(void)
{
	static union bpf_attr attributes;

	mount_scratch("bpf");
	attributes.bpf_fd = new_map(BPF_MAP_TYPE_ARRAY);
	attributes.pathname = (uintptr_t)(SCRATCH "/filter.rodata");
	return bpf(BPF_OBJ_PIN, &attributes);
}

/* Programs of two types in one table of tail calls. */
static long bpf_mixed_tail_calls(void)
{
	int map = new_map(BPF_MAP_TYPE_PROG_ARRAY);

	MUST(update_map(map, 0, new_program(BPF_PROG_TYPE_SOCKET_FILTER)));
	return update_map(map, 1, new_program(BPF_PROG_TYPE_SCHED_CLS));
}

/* memory */

/* The mapping that filled the file is still there. */
static long seal_while_mapped(void)
{
	int fd = MUST(memfd_create("frame", MFD_ALLOW_SEALING));

	MUST(ftruncate(fd, PAGE));
	memcpy(map_pages(1, MAP_SHARED, fd), "ready", sizeof("ready"));
	return fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE);
}

/* Advice on a part of a buffer has split its mapping. */
static long grow_split_mapping(void)
{
	char *buffer = map_pages(4, MAP_PRIVATE | MAP_ANONYMOUS, -1);

	MUST(madvise(buffer + PAGE, PAGE, MADV_DONTDUMP));
	return (long)mremap(buffer, 4 * PAGE, 8 * PAGE, MREMAP_MAYMOVE);
}

/* sysfs and procfs */

/* Seconds are given where hundredths are wanted. */
static long bridge_hello_seconds(void)
{
	return write_text("/sys/class/net/br0/bridge/hello_time", "2\n");
}

static long port_range_privileged(void)
{
	return write_text("/proc/sys/net/ipv4/ip_local_port_range", "1000 65535\n");
}

static const struct failure {
	const char *name;
	long (*make)(void);
	int error;
} failures[] = {
	{ "route-foreign-source", route_foreign_source, EINVAL },
	{ "address6-small-mtu", address6_small_mtu, EINVAL },
	{ "uring-file-buffer", uring_file_buffer, EFAULT },
	{ "uring-other-thread", uring_other_thread, EEXIST },
	{ "move-from-shared", move_from_shared, EINVAL },
	{ "remount-few-inodes", remount_few_inodes, EINVAL },
	{ "ext4-no-cow", ext4_no_cow, EOPNOTSUPP },
	{ "ext4-long-symlink", ext4_long_symlink, ENAMETOOLONG },
	{ "cgroup-move-kthreadd", cgroup_move_kthreadd, EINVAL },
	{ "cgroup-move-thread", cgroup_move_thread, EOPNOTSUPP },
	{ "timens-late-offset", timens_late_offset, EACCES },
	{ "userns-unmapped-mkdir", userns_unmapped_mkdir, EOVERFLOW },
	{ "multicast-many-groups", multicast_many_groups, ENOBUFS },
	{ "unix-wrong-type", unix_wrong_type, EPROTOTYPE },
	{ "bpf-pin-dotted-name", bpf_pin_dotted_name, EPERM },
	{ "bpf-mixed-tail-calls", bpf_mixed_tail_calls, EINVAL },
	{ "seal-while-mapped", seal_while_mapped, EBUSY },
	{ "grow-split-mapping", grow_split_mapping, EFAULT },
	{ "bridge-hello-seconds", bridge_hello_seconds, ERANGE },
	{ "port-range-privileged", port_range_privileged, EINVAL },
};

static int run(const struct failure *failure)
{
	int error = failure->make() == -1 ? errno : 0;

	if (error != failure->error) {
		fprintf(stderr, "%s: expected %s, got %s\n", failure->name,
			strerrorname_np(failure->error),
			error ? strerrorname_np(error) : "success");
		return 2;
	}
	fprintf(stderr, "%s: %s\n", failure->name, strerror(error));
	return 1;
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < sizeof(failures) / sizeof(*failures); i++)
		if (strcmp(argv[1], failures[i].name) == 0)
			return run(&failures[i]);
	fputs("usage: failures NAME\n", stderr);
	return 2;
}
