/* These are failures on sockets. The guest has no network but its loopback device. */
#include "failures.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>

/* Nothing listens on this port. */
enum { PORT = 9 };

static int inet(int type)
{
	return (int)MUST(socket(AF_INET, type, 0));
}

static struct sockaddr_in address_of(const char *host)
{
	return (struct sockaddr_in){ .sin_family = AF_INET,
				     .sin_port = htons(PORT),
				     .sin_addr = { inet_addr(host) } };
}

static long connect_to(int endpoint, const char *host)
{
	struct sockaddr_in address = address_of(host);

	return connect(endpoint, (struct sockaddr *)&address, sizeof(address));
}

static long bind_to(int endpoint, const char *host)
{
	struct sockaddr_in address = address_of(host);

	return bind(endpoint, (struct sockaddr *)&address, sizeof(address));
}

FAILURE(tcp_refused, ECONNREFUSED)
{
	return connect_to(inet(SOCK_STREAM), "127.0.0.1");
}

/* getsockopt succeeds, and gives the error as the option's value. */
FAILURE(tcp_refused_later, ECONNREFUSED)
{
	int endpoint = inet(SOCK_STREAM | SOCK_NONBLOCK), error = 0;

	MUST(connect_to(endpoint, "127.0.0.1") < 0 && errno != EINPROGRESS ? -1 : 0);
	MUST(poll(&(struct pollfd){ .fd = endpoint, .events = POLLOUT }, 1, -1));
	MUST(getsockopt(endpoint, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof(error) }));
	return failed_with(error);
}

/* Closing a listener resets the connections that it has not accepted. */
FAILURE(tcp_reset, ECONNRESET)
{
	int listener = inet(SOCK_STREAM), client = inet(SOCK_STREAM);

	MUST(bind_to(listener, "127.0.0.1"));
	MUST(listen(listener, 1));
	MUST(connect_to(client, "127.0.0.1"));
	MUST(poll(&(struct pollfd){ .fd = listener, .events = POLLIN }, 1, -1));
	MUST(close(listener));
	return read(client, page, 1);
}

/* The ICMP reply to the datagram stores the error, and the next call reads it. */
FAILURE(udp_refused, ECONNREFUSED)
{
	int endpoint = inet(SOCK_DGRAM);

	MUST(connect_to(endpoint, "127.0.0.1"));
	MUST(send(endpoint, page, 1, 0));
	return recv(endpoint, page, 1, 0);
}

FAILURE(udp_broadcast, EACCES)
{
	return connect_to(inet(SOCK_DGRAM), "127.255.255.255");
}

FAILURE(udp_listen, EOPNOTSUPP)
{
	return listen(inet(SOCK_DGRAM), 1);
}

FAILURE(socket_protocol, EPROTONOSUPPORT)
{
	return socket(AF_INET, SOCK_STREAM, IPPROTO_UDP);
}

FAILURE(bind_foreign, EADDRNOTAVAIL)
{
	return bind_to(inet(SOCK_STREAM), "198.51.100.1");
}

FAILURE(bind_in_use, EADDRINUSE)
{
	MUST(bind_to(inet(SOCK_DGRAM), "127.0.0.1"));
	return bind_to(inet(SOCK_DGRAM), "127.0.0.1");
}

FAILURE(tcp_keep_idle, EINVAL)
{
	return setsockopt(inet(SOCK_STREAM), IPPROTO_TCP, TCP_KEEPIDLE, &(int){ 0 }, sizeof(int));
}

FAILURE(tcp_no_peer, ENOTCONN)
{
	return getpeername(inet(SOCK_STREAM), (struct sockaddr *)page, &(socklen_t){ 16 });
}

FAILURE(socket_option, ENOPROTOOPT)
{
	return setsockopt(inet(SOCK_STREAM), IPPROTO_TCP, 999, &(int){ 1 }, sizeof(int));
}

FAILURE(socket_device, ENODEV)
{
	return ioctl(inet(SOCK_DGRAM), SIOCGIFINDEX, &(struct ifreq){ .ifr_name = "bogus0" });
}

FAILURE(unix_closed, EPIPE)
{
	int ends[2];

	MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	MUST(close(ends[1]));
	return send(ends[0], page, 1, MSG_NOSIGNAL);
}
