#include "indexer/macros/accessors.h"

static const struct {
	const char *name, *takes, *text;
} formulas[] = {
	{ "file_inode", "file", "p->f_inode" },
	{ "d_inode", "dentry", "p->d_inode" },

	{ "inet_sk", "sock", "(struct inet_sock *)p" },
	{ "inet_csk", "sock", "(struct inet_connection_sock *)p" },
	{ "tcp_sk", "sock", "(struct tcp_sock *)p" },
	{ "udp_sk", "sock", "(struct udp_sock *)p" },
	{ "unix_sk", "sock", "(struct unix_sock *)p" },

	{ "skb_mac_header", "sk_buff", "p->head + p->mac_header" },
	{ "skb_network_header", "sk_buff", "p->head + p->network_header" },
	{ "skb_transport_header", "sk_buff", "p->head + p->transport_header" },
	{ "eth_hdr", "sk_buff", "(struct ethhdr *)(p->head + p->mac_header)" },
	{ "ip_hdr", "sk_buff", "(struct iphdr *)(p->head + p->network_header)" },
	{ "ipv6_hdr", "sk_buff", "(struct ipv6hdr *)(p->head + p->network_header)" },
	{ "tcp_hdr", "sk_buff", "(struct tcphdr *)(p->head + p->transport_header)" },
	{ "udp_hdr", "sk_buff", "(struct udphdr *)(p->head + p->transport_header)" },
	{ "icmp_hdr", "sk_buff", "(struct icmphdr *)(p->head + p->transport_header)" },
	{ "icmp6_hdr", "sk_buff", "(struct icmp6hdr *)(p->head + p->transport_header)" },
	{ "skb_headlen", "sk_buff", "p->len - p->data_len" },
	{ "skb_shinfo", "sk_buff", "(struct skb_shared_info *)(p->head + p->end)" },
	{ "skb_shinfo", "sk_buff", "(struct skb_shared_info *)p->end" },
	{ "TCP_SKB_CB", "sk_buff", "(struct tcp_skb_cb *)p->cb" },

	{ "netdev_priv", "net_device", "(void *)p->priv" },
	{ "netdev_priv", "net_device", "(void *)((char *)p + ((sizeof(*p) + 31) & ~31UL))" },
};

macro_vec accessor_guesses(struct arena *arena)
{
	macro_vec guesses = { 0 };

	for (size_t i = 0; i < COUNT_OF(formulas); i++)
		vec_push(arena, &guesses,
			 (struct macro){ .name = formulas[i].name,
					 .kind = MACRO_ACCESSOR,
					 .text = formulas[i].text,
					 .takes = formulas[i].takes });
	return guesses;
}

const char *accessor_claim(const struct macro *guess, struct arena *arena)
{
	return arena_printf(
		arena,
		"({ __auto_type real = %s(" ACCESSOR_PARAMETER
		"); __auto_type guess = %s; __builtin_types_compatible_p(__typeof__(real), __typeof__(guess)) && real == guess; })",
		guess->name, guess->text);
}
