# shellcheck shell=bash disable=SC2016
# The filters of --trace.
# shellcheck source=ask.bash
. "${0%/*}/ask.bash"

each kernel --trace -n -a 'vfs_read count buf file file->mode file->cb s=file->common.state' --where <<'END'
count == 5
count != 0x10
count>5
count >= 5 && count <= 010
count < 5 || !(s == -1)
(count & 4) && (s < 0 || mode == 3)
count == -1
count == 18446744073709551615
count == 18446744073709551616
count = 5
count == five
count ~ "5*"
count == s
5 == count
count
s == 70000
s > -5
mode > 2
mode & 1
mode == 9
file == NULL
file != 0
file < 0
file == -ENOENT
file == 0xffff888000000000
buf == "text"
buf == 'text'
buf == text
buf != ""
buf ~ "*.conf"
buf == "a && b"
buf == NULL
buf > "a"
buf == "open
cb == "abc"
cb ~ "a*"
comm == dd
comm ~ "kworker*" && pid != 1
cpu == 0
common_pid == 1
cuont == 1
file->mode == 1
(count > 5 &&
END
ask kernel --trace -n -a 'vfs_read count' --where ''
ask kernel --trace -n -a 'vfs_read count' --where 'count > 1' --where 'count < 9 || pid == 1'
ask kernel --trace -n -a 'vfs_read count' -a 'vfs_write flags' --where 'count > 1'
ask kernel --trace -n -a 'vfs_read count' -a 'vfs_write flags' --where 'count > 1 || flags == 2'
ask kernel --trace -n -a 'vfs_read pid=count' -a tick --where 'pid == 1'
while IFS='|' read -r index definition filter; do
	ask "$index" --trace -n -a "$definition" --where "$filter"
done <<'END'
kernel|vfs_write%return $retval|retval == -ENOENT
kernel|vfs_write%return $retval flags|retval < 0 && flags & 1
kernel|vfs_read%return $retval|retval == -ENOSUCH
kernel|vfs_read $params|count > 1
kernel|vfs_read n=file->name:string|n ~ "a*"
kernel|vfs_read n=buf:ustring|n == "a"
kernel|vfs_read a=%di b=+8(%si):s16|a == 1 && b < 0
kernel|vfs_read c=$comm|c == "sh"
kernel|vfs_read a=file:symstr|a ~ "vfs*"
kernel|vfs_read a=file:symbol|a == 1
kernel|vfs_read f=file->flags:symbol|f == 1
kernel|vfs_read a=buf:u8[4]|a == 1
kernel|vfs_read f=*file|f == 1
kernel|vfs_write:4 folded|folded == 1
kernel|account amount|amount > 1
kernel|type_show holder->private->key|key == -1
kernel|type_show holder->private->inode|inode == 1
traced|arithmetic plus_107|plus_107 == 107
traced|by_value pair.left|left == 61
traced|addresses function|function == NULL
END
for index in traced plain; do
	list 'port '{'== 8080','!= 80','> 80','& 1','== 70000'} 'address == 0x7f000001' \
		'phase '{'== BUSY','== BROKEN','!= 3','< BUSY','== NOSUCH'} 'flag == '{true,false,1} \
		'signed_bits '{'== -3','< 0'} 'note == "noted"' 'done == '{NULL,use} |
		each $index --trace -n -a 'readable packet->port packet->address phase flag packet->signed_bits packet->note packet->done' --where
done
questions() {
	list 'high == 2049' 'small < 0' 'colour '{'== GREEN','> RED'} 'name == "hello"' 'node < 0' 'node == -ENOENT' |
		each "$1" --trace -n -a 'pointers node node->high node->small node->colour node->name' --where
	ask "$1" --trace -n -a 'scalars $params' --where 'a_m7 == -7 && b_200 > 100 && d_m300 < 0'
}
questions x86_64
questions s390x
