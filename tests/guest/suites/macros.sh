# shellcheck shell=dash disable=SC2016
# Macros in traces and added events, against what the programs that are traced do.
# needs: index

# traced DEFINITION COMMAND: the different lines of values while a shell runs that.
traced() {
	px -q --trace -a "$1" -- sh -c "{ $2; } >/dev/null 2>&1; true" | values | sort -u
}

case_files() {
	write 1
	same "file_inode, and constants in a filter" "$(traced 'vfs_write file_inode(file)->i_ino:u if file->f_flags & O_APPEND && (file_inode(file)->i_mode & S_IFMT) == S_IFREG' \
		'echo a >/tmp/other; echo b >>/tmp/known; echo c >>/dev/null')" "i_ino=$(stat -c %i /tmp/known)"
	px -q 'vfs_write ino=file_inode(file)->i_ino:u page=PAGE_SIZE:u'
	record dd if=/dev/zero of=/tmp/known count=1 status=none
	same "an added event" "$(hits vfs_write)" "ino=$(stat -c %i /tmp/known) page=4096"
}

case_sockets() {
	ip link set lo up
	same "aliases, inet_sk and tcp_sk" \
		"$(traced 'tcp_connect port=inet_sk(sk)->inet_dport window=tcp_sk(sk)->snd_cwnd if sk->sk_family == AF_INET && sk->sk_state == TCP_SYN_SENT' \
			'nc 127.0.0.1 8080')" 'port=8080 window=10'
}

case_packets() {
	ip link set lo up
	same "ip_hdr and tcp_hdr" "$(traced 'tcp_v4_rcv to=ip_hdr(skb)->daddr port=tcp_hdr(skb)->dest if tcp_hdr(skb)->syn' \
		'nc 127.1.2.3 8080')" "to=$((0x7f010203)) port=8080"
	same "udp_hdr" "$(traced 'udp_rcv port=udp_hdr(skb)->dest' 'timeout 1 nslookup name 127.0.0.1')" 'port=53'
	same "ipv6_hdr" "$(traced 'ipv6_rcv last=ipv6_hdr(skb)->daddr.s6_addr[15]:u hops=ipv6_hdr(skb)->hop_limit:u' \
		'ping -6 -c 1 ::1')" 'last=1 hops=64'
}
