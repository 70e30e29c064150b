/* Network addresses as people write them: 10.1.2.3, fe80::1, 10.0.0.0/8 or 02:00:5e:00:00:01. */
#ifndef QUERY_SYNTAX_NETWORK_H
#define QUERY_SYNTAX_NETWORK_H

#include <stddef.h>
#include <stdint.h>

enum { IP4_SIZE = 4, MAC_SIZE = 6, IP6_SIZE = 16 };

struct network_address {
	uint8_t bytes[IP6_SIZE];
	unsigned size;
	unsigned prefix; /* how many of its first bits count */
};

/* Reads the one that starts a text, and gives its length. 0 if there is none. */
size_t network_address_read(const char *text, struct network_address *address);

#endif
