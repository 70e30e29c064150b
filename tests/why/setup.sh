# shellcheck shell=dash
# Makes what the failures need. A guest runs it once, with `sh setup.sh`, among the files that
# tests/why/prepare makes.
set -e

insmod brd.ko rd_nr=2 rd_size=4096
for module in llc stp bridge veth; do
	insmod $module.ko
done

ip link set lo up
ip address add 192.0.2.1/24 dev lo
# These devices stay down.
ip link add br0 type bridge
ip link add type veth

# The second ram disk stays blank.
dd if=ext4.img of=/dev/ram0 bs=1M status=none

mkdir /why
cd /why
mkdir empty ext4 tmpfs cgroup

mount -t ext4 /dev/ram0 ext4
mkdir ext4/full
dd if=/dev/zero of=ext4/full/data bs=16384 count=1 conv=fsync status=none

mount -t tmpfs none tmpfs
mkdir tmpfs/full
touch tmpfs/full/file tmpfs/private
chmod 600 tmpfs/private
ln -s loop tmpfs/loop

mount -t cgroup2 none cgroup
echo +memory +pids >cgroup/cgroup.subtree_control
mkdir cgroup/leaf cgroup/inner
echo 0 >cgroup/leaf/cgroup.max.depth
echo 1 >cgroup/leaf/pids.max
echo +memory >cgroup/inner/cgroup.subtree_control
