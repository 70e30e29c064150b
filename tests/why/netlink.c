/* These errors come in a netlink acknowledgement, while the system calls succeed. */
#include "failures.h"

#include <arpa/inet.h>
#include <linux/ethtool_netlink.h>
#include <linux/genetlink.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>
#include <net/if.h>

/* A run makes one request at a time, and builds it here. */
static union {
	struct nlmsghdr header;
	char bytes[4096];
} message;

static void *append(const void *data, size_t size)
{
	void *start = message.bytes + message.header.nlmsg_len;

	message.header.nlmsg_len += NLMSG_ALIGN(size);
	return memcpy(start, data, size);
}

static void begin(int type, int flags, const void *header, size_t size)
{
	memset(&message, 0, sizeof(message));
	message.header = (struct nlmsghdr){ .nlmsg_len = NLMSG_HDRLEN,
					    .nlmsg_type = type,
					    .nlmsg_flags = NLM_F_REQUEST | flags };
	append(header, size);
}

static struct nlattr *put(int type, const void *data, size_t size)
{
	struct nlattr header = { .nla_len = NLA_HDRLEN + size, .nla_type = type };
	struct nlattr *attribute = append(&header, sizeof(header));

	append(data, size);
	return attribute;
}

static void put_number(int type, uint32_t number)
{
	put(type, &number, sizeof(number));
}

static void put_text(int type, const char *text)
{
	put(type, text, strlen(text) + 1);
}

static struct nlattr *begin_nest(int type)
{
	return put(type | NLA_F_NESTED, "", 0);
}

static void end_nest(struct nlattr *nest)
{
	nest->nla_len = message.bytes + message.header.nlmsg_len - (char *)nest;
}

/* Sends the request, and replaces it with the first reply. */
static long exchange(int netlink)
{
	struct iovec request = { &message, message.header.nlmsg_len };
	const struct nlmsgerr *acknowledgement = NLMSG_DATA(&message.header);

	MUST(sendmsg(netlink, &(struct msghdr){ .msg_iov = &request, .msg_iovlen = 1 }, 0));
	MUST(recv(netlink, &message, sizeof(message), 0));
	return failed_with(message.header.nlmsg_type == NLMSG_ERROR ? -acknowledgement->error : 0);
}

/* Asks for extended acknowledgements, as iproute2 does. */
static long ask(int protocol)
{
	int netlink = (int)MUST(socket(AF_NETLINK, SOCK_RAW, protocol));

	MUST(setsockopt(netlink, SOL_NETLINK, NETLINK_EXT_ACK, &(int){ 1 }, sizeof(int)));
	message.header.nlmsg_flags |= NLM_F_ACK;
	return exchange(netlink);
}

static int index_of(const char *device)
{
	int index = (int)if_nametoindex(device);

	return (int)succeeded(index ? index : -1, device);
}

static void begin_link(int type, int flags, const char *device)
{
	struct ifinfomsg link = { .ifi_index = device ? index_of(device) : 0 };

	begin(type, flags, &link, sizeof(link));
}

static long add_link(const char *name, const char *kind)
{
	struct nlattr *information;

	begin_link(RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL, NULL);
	put_text(IFLA_IFNAME, name);
	information = begin_nest(IFLA_LINKINFO);
	put_text(IFLA_INFO_KIND, kind);
	end_nest(information);
	return ask(NETLINK_ROUTE);
}

static long change_address(int type, int flags, const char *address)
{
	struct ifaddrmsg header = { .ifa_family = AF_INET,
				    .ifa_prefixlen = 24,
				    .ifa_index = index_of("lo") };

	begin(type, flags, &header, sizeof(header));
	put_number(IFA_LOCAL, inet_addr(address));
	put_number(IFA_ADDRESS, inet_addr(address));
	return ask(NETLINK_ROUTE);
}

static void begin_route(int type, int flags, const char *destination)
{
	struct rtmsg route = { .rtm_family = AF_INET,
			       .rtm_dst_len = 24,
			       .rtm_table = RT_TABLE_MAIN,
			       .rtm_protocol = RTPROT_BOOT,
			       .rtm_type = RTN_UNICAST };

	begin(type, flags, &route, sizeof(route));
	put_number(RTA_DST, inet_addr(destination));
}

static void begin_generic(int family, int command)
{
	struct genlmsghdr header = { .cmd = command, .version = 1 };

	begin(family, 0, &header, sizeof(header));
}

static long find_family(const char *name)
{
	const char *at = message.bytes + NLMSG_LENGTH(GENL_HDRLEN);

	begin_generic(GENL_ID_CTRL, CTRL_CMD_GETFAMILY);
	put_text(CTRL_ATTR_FAMILY_NAME, name);
	if (ask(NETLINK_GENERIC) < 0)
		return -1;
	while (at < message.bytes + message.header.nlmsg_len) {
		const struct nlattr *attribute = (const void *)at;

		if (attribute->nla_type == CTRL_ATTR_FAMILY_ID)
			return *(const uint16_t *)(attribute + 1);
		at += NLA_ALIGN(attribute->nla_len);
	}
	return failed_with(EPROTO);
}

/* This is `ip link set lo master br0`. */
FAILURE(bridge_loopback, EINVAL)
{
	begin_link(RTM_NEWLINK, 0, "lo");
	put_number(IFLA_MASTER, index_of("br0"));
	return ask(NETLINK_ROUTE);
}

/* The time is in hundredths of a second, and may not be less than a second. */
FAILURE(bridge_hello_time, ERANGE)
{
	struct nlattr *information, *data;

	begin_link(RTM_NEWLINK, 0, "br0");
	information = begin_nest(IFLA_LINKINFO);
	put_text(IFLA_INFO_KIND, "bridge");
	data = begin_nest(IFLA_INFO_DATA);
	put_number(IFLA_BR_HELLO_TIME, 2);
	end_nest(data);
	end_nest(information);
	return ask(NETLINK_ROUTE);
}

/* setup.sh has added this address already. */
FAILURE(address_twice, EEXIST)
{
	return change_address(RTM_NEWADDR, NLM_F_CREATE | NLM_F_EXCL, "192.0.2.1");
}

FAILURE(address_missing, EADDRNOTAVAIL)
{
	return change_address(RTM_DELADDR, 0, "198.51.100.1");
}

FAILURE(link_long_name, ERANGE)
{
	return add_link("a-name-that-is-too-long", "bridge");
}

FAILURE(link_kind, EOPNOTSUPP)
{
	return add_link("new0", "bogus");
}

FAILURE(link_delete_loopback, EOPNOTSUPP)
{
	begin_link(RTM_DELLINK, 0, "lo");
	return ask(NETLINK_ROUTE);
}

FAILURE(link_small_mtu, EINVAL)
{
	begin_link(RTM_NEWLINK, 0, "veth0");
	put_number(IFLA_MTU, 10);
	return ask(NETLINK_ROUTE);
}

FAILURE(link_multicast_address, EADDRNOTAVAIL)
{
	begin_link(RTM_NEWLINK, 0, "veth0");
	put(IFLA_ADDRESS, "\x11\x22\x33\x44\x55\x66", 6);
	return ask(NETLINK_ROUTE);
}

/* The kernel has words for this error, but the socket does not ask for them. */
FAILURE(route_host_bits, EINVAL)
{
	begin_route(RTM_NEWROUTE, NLM_F_ACK | NLM_F_CREATE | NLM_F_EXCL, "198.51.100.1");
	put_number(RTA_OIF, index_of("lo"));
	return exchange((int)MUST(socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE)));
}

FAILURE(route_device_down, ENETDOWN)
{
	begin_route(RTM_NEWROUTE, NLM_F_CREATE | NLM_F_EXCL, "198.51.100.0");
	put_number(RTA_OIF, index_of("veth0"));
	return ask(NETLINK_ROUTE);
}

FAILURE(route_missing, ESRCH)
{
	begin_route(RTM_DELROUTE, 0, "198.51.100.0");
	return ask(NETLINK_ROUTE);
}

FAILURE(qdisc_kind, ENOENT)
{
	struct tcmsg qdisc = { .tcm_ifindex = index_of("veth0"), .tcm_parent = TC_H_ROOT };

	begin(RTM_NEWQDISC, NLM_F_CREATE | NLM_F_EXCL, &qdisc, sizeof(qdisc));
	put_text(TCA_KIND, "bogus");
	return ask(NETLINK_ROUTE);
}

FAILURE(generic_family, ENOENT)
{
	return find_family("bogus");
}

/* This is `ethtool --show-ring lo`. */
FAILURE(generic_rings, EOPNOTSUPP)
{
	struct nlattr *header;

	begin_generic((int)MUST(find_family(ETHTOOL_GENL_NAME)), ETHTOOL_MSG_RINGS_GET);
	header = begin_nest(ETHTOOL_A_RINGS_HEADER);
	put_text(ETHTOOL_A_HEADER_DEV_NAME, "lo");
	end_nest(header);
	return ask(NETLINK_GENERIC);
}
