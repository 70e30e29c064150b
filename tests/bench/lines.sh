# shellcheck shell=dash disable=SC2086
# In a guest: how long each program takes to start and to end a trace of the file `definitions`.
now() {
	cut -d' ' -f1 /proc/uptime
}

for _ in 1 2; do
	for program in 'probedex --engine tracefs' 'probedex --engine bpf'; do
		before=$(now)
		./$program -q -i vmlinux.db --trace --add-from definitions -- cp /proc/uptime /tmp/started >/dev/null || exit
		read -r started _ </tmp/started
		echo "${program##* } $before $started $(now)" |
			awk '{ printf "%-10s start %5.1f s, end %5.1f s, sum %5.1f s\n", $1, $3 - $2, $4 - $3, $4 - $2 }'
	done
done
