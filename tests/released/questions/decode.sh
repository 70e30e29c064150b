# shellcheck shell=bash disable=SC2016
# --decode, on the log that write-log wrote.
cat <<'END'
probedex -i kernel.db --decode oops.log
probedex -i kernel.db --decode --json <oops.log
probedex -i kernel.db --decode absent
sed 's/^[^]]*]/Dec 26 10:00:00 host kernel:/; s/$/\r/' oops.log | probedex -i kernel.db --decode --json -
sed 's/6.12.0-fixture/6.1.0-other/' oops.log | probedex -i kernel.db --decode --json
mkdir -m 755 fleet && install -m 644 kernel.db fleet/ && PROBEDEX_PATH=$PWD/fleet probedex --decode --json oops.log
END
