# shellcheck shell=bash disable=SC2016,SC2034
# Where the scripts get Debian's packages from, and where they keep what they make of them.

cache=${PROBEDEX_TEST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/probedex-kernels}
keyring=/usr/share/keyrings/debian-archive-keyring.gpg

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# mirror_of SUFFIX: where apt gets this system's own suite of that ending.
mirror_of() {
	# shellcheck disable=SC1091
	apt-get indextargets --no-release-info --format '$(REPO_URI)' \
		"Release: $(. /etc/os-release && [ "$ID" = debian ] && echo "${VERSION_CODENAME:-}")$1" | sed -n 1p
}

# Sets `mirror` to DEBIAN_MIRROR, or else to the mirror that apt is set up with.
find_mirror() {
	mirror=${DEBIAN_MIRROR:-$(mirror_of '')}
	mirror=${mirror%/}
	[ -n "$mirror" ] || die "apt names no mirror of Debian; set DEBIAN_MIRROR to one"
}
