#include "query/syntax/network.h"

#include <arpa/inet.h>
#include <netinet/ether.h>

#include "schema/base/text.h"

size_t network_address_read(const char *text, struct network_address *address)
{
	size_t length = strspn(text, "0123456789abcdefABCDEF.:");
	char word[INET6_ADDRSTRLEN] = "";
	struct ether_addr mac;

	if (length >= sizeof(word) || identifier_length(text + length))
		return 0;
	memcpy(word, text, length);
	if (inet_pton(AF_INET, word, address->bytes) == 1) {
		address->size = IP4_SIZE;
	} else if (inet_pton(AF_INET6, word, address->bytes) == 1) {
		address->size = IP6_SIZE;
	} else if (length == 3 * MAC_SIZE - 1 && ether_aton_r(word, &mac)) {
		address->size = MAC_SIZE;
		memcpy(address->bytes, &mac, MAC_SIZE);
	} else {
		return 0;
	}

	size_t digits = text[length] == '/' ? strspn(text + length + 1, DIGITS) : 0;
	unsigned long prefix = digits ? strtoul(text + length + 1, NULL, 10) : 8UL * address->size;

	address->prefix = (unsigned)prefix;
	return prefix > 8UL * address->size ? 0 : length + (digits ? 1 + digits : 0);
}
