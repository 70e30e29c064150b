# shellcheck shell=dash
# In a guest: leaves the tasks of tests/fixtures/stuck blocked, and then crashes unless it is sourced.
insmod qemu_fw_cfg.ko
insmod dummy.ko
insmod workload.ko
for what in save spend audit; do
	sh -c "echo $what >/sys/module/workload/parameters/run" &
done
sleep 1
[ -n "${STAYS_UP:-}" ] || echo crash >/sys/module/workload/parameters/run
