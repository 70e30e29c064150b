# shellcheck shell=dash disable=SC2016
# Modules from the kernel's index, before and after they are loaded. The
# workload is dummy.ko making its one device.
. ./checks.sh

# The last line of dummy_setup at which the device can be seen, in this version.
for line in $(px -q -L dummy_setup | awk 'NR > 1 { print $1 }'); do
	px -q -D "dummy_setup:$line dev" >/dev/null 2>&1 && last=$line
done
definition="dummy_setup:$last dev->type dev->addr_len:u8 numdummies"
# ether_setup() has set ARPHRD_ETHER and ETH_ALEN by then.
values='type=0x1 addr_len=6 numdummies=3'

said=$(px "$definition" 2>&1)
has "found in its module" "$said" "(on dummy_setup:$last in dummy with"
has "not loaded" "$said" "dummy is not loaded, so its build could not be checked"
record insmod dummy.ko numdummies=3
same "added before loading" "$(hits "dummy_setup_L$last" | uniq -c | xargs)" "3 $values"
has "list" "$(px -l)" "(on dummy_setup:$last@drivers/net/dummy.c in dummy with type addr_len numdummies)"
px -q -d '*'

same "loaded" "$(px -m dummy "$definition" 2>&1 | grep -c warning)" 0
record ip link add known type dummy
same "added after loading" "$(hits "dummy_setup_L$last")" "$values"
px -q -d '*'

address=$(awk '$3 == "dummy_setup" { print $1 }' /proc/kallsyms)
has "--addr --live" "$(px --live --addr "$address")" 'dummy_setup+0x0 [dummy]
	dummy_setup at drivers/net/dummy.c:'

# workload.ko is in no index here, and has a function of the same name as vmlinux's.
insmod workload.ko
px -q vfs_readlink
has "a name that a module makes ambiguous" "$(events)" ' _stext+'
has "and its list" "$(px -l)" '(on vfs_readlink@fs/namei.c)'
fails "another build of a module" 3 "its module workload has build id" px -i rebuilt-index scalars
