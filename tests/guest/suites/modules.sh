# shellcheck shell=dash disable=SC2016
# Modules from the kernel's index, before and after they are loaded. The
# workload is dummy.ko making its devices.
# needs: index dummy values rebuilt

# ether_setup() has set ARPHRD_ETHER and ETH_ALEN by the last line of dummy_setup.
VALUES='type=0x1 addr_len=6 numdummies=3'

# Sets `last` to the last line at which the device can be seen, and `definition`.
define() {
	for last in $(px -q -L dummy_setup | awk 'NR > 1 { print $1 }' | tac); do
		! px -q -D "dummy_setup:$last dev" >/dev/null 2>&1 || break
	done
	definition="dummy_setup:$last dev->type dev->addr_len:u8 numdummies"
}

case_before_loading() {
	define
	said=$(px "$definition" 2>&1)
	has "found in its module" "$said" "(on dummy_setup:$last in dummy with"
	has "not loaded" "$said" "dummy is not loaded, so its build could not be checked"
	record insmod dummy.ko numdummies=3
	same "values" "$(hits "dummy_setup_L$last" | uniq -c | xargs)" "3 $VALUES"
	has "list" "$(px -l)" "(on dummy_setup:$last@drivers/net/dummy.c in dummy with type addr_len numdummies)"
}

case_after_loading() {
	define
	insmod dummy.ko numdummies=3
	said=$(px -m dummy "$definition" 2>&1)
	same "no warning" "$(echo "$said" | grep warning)" ''
	record ip link add known type dummy
	same "values" "$(hits "dummy_setup_L$last")" "$VALUES"
}

case_init_text() {
	same "one hit" "$(px -q --trace -m dummy -a dummy_init_module -- insmod dummy.ko 2>/dev/null | cut -d' ' -f3,4 | cut -d: -f1)" \
		'dummy_init_module drivers/net/dummy.c'
	fails "once it is loaded, that text is gone" 1 init px --trace -m dummy -a dummy_init_module -- true
}

case_stack_through_init_text() {
	px -q --trace --stack -m dummy -a dummy_setup -- insmod dummy.ko numdummies=1 >/tmp/out 2>/dev/null
	same "its frames" "$(sed -n 's|^	\([a-z_]*\) at drivers/net/dummy.c:.*|\1|p' /tmp/out | xargs)" 'dummy_setup dummy_init_one dummy_init_module'
	has "and their caller" "$(grep -A 1 '^	dummy_init_module ' /tmp/out)" do_one_initcall
}

case_live_address() {
	insmod dummy.ko
	has "--addr --live" "$(px --live --addr "$(address_of dummy_setup dummy)")" 'dummy_setup+0x0 [dummy]
	dummy_setup at drivers/net/dummy.c:'
}

# The workload is not in the index, and has a function of the same name as vmlinux's.
case_ambiguous_name() {
	insmod values.ko
	px -q vfs_readlink
	record readlink /proc/self
	same "the kernel's function is probed" "$(grep -c ' vfs_readlink: ' /tmp/hits)" 1
	has "list" "$(px -l)" '(on vfs_readlink@fs/namei.c)'
}

case_another_build() {
	insmod values.ko
	fails "refused" 3 "its module workload has build id" px -i values-Os.db scalars
	rmmod workload
	fails "one that comes during a trace" 3 "another build of workload was loaded during the trace" \
		px -i values-Os.db --trace -a scalars -o /tmp/hits -- sh -c 'insmod values.ko; echo >/sys/module/workload/parameters/run'
	same "gives no hit" "$(cat /tmp/hits)" ''
}
