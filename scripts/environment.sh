# shellcheck shell=bash
# Provides Debian 13 with the packages of packages.txt: the host itself, or a private root.
#
# The private root is unpacked and not installed. No maintainer script runs, so making it needs
# neither privileges nor subordinate ids, and the host stays as it was.

: "${checkout:?}"
cache=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/glidepath

# choose_packages LIST...: each choice has a root of its own.
choose_packages() {
  mapfile -t packages < <(grep -hE '^[a-z0-9]' "$@")
  root=$cache/trixie-$(cat "$@" "$checkout/scripts/environment.sh" | sha256sum | cut -c1-12)
}
choose_packages "$checkout/scripts/packages.txt"

say() { echo "dev: $*" >&2; }
die() { say "$*"; exit 1; }

host_codename() { sed -n 's/^VERSION_CODENAME=//p' /etc/os-release; }

host_has_packages() {
  local installed
  installed=$(dpkg-query -W -f '${db:Status-Status}\n' "${packages[@]}" 2>/dev/null | grep -cx installed)
  ((installed >= ${#packages[@]}))
}

# Succeeds if the host can serve as it is, or after root has installed what is missing.
prepare_host() {
  [[ $(host_codename) == trixie ]] || return 1
  host_has_packages && return
  ((EUID == 0)) || return 1
  say "installing packages"
  { apt-get update -qq &&
    DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends "${packages[@]}"; } \
    </dev/null >&2 || die "apt-get failed"
}

host_mirror() {
  # shellcheck disable=SC2016 # apt expands the field
  apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $(host_codename)" |
    grep -m1 -E '/debian/?$'
}

download_packages() {
  local apt=$1 mirror
  mirror=${DEBIAN_MIRROR:-$(host_mirror)} || die "apt names no Debian mirror; set DEBIAN_MIRROR"
  mkdir -p "$apt"/{etc/apt/{apt.conf.d,preferences.d},var/lib/{apt/lists/partial,dpkg},var/cache/apt/archives/partial}
  touch "$apt/var/lib/dpkg/status"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" \
    >"$apt/etc/apt/sources.list"
  {
    apt-config dump Acquire::http Acquire::https # the host's proxies
    echo "Dir \"$apt\"; Dir::State::status \"$apt/var/lib/dpkg/status\";"
    echo 'APT::Sandbox::User root; APT::Install-Recommends false;'
    echo 'Acquire::Languages none; Acquire::Retries 3;'
  } >"$apt/apt.conf"
  APT_CONFIG=$apt/apt.conf apt-get -qq --error-on=any update
  APT_CONFIG=$apt/apt.conf apt-get -qqy --download-only install '?essential' "${packages[@]}"
}

make_root() {
  local work=$root.partial link
  say "unpacking Debian 13 into $root (about a minute, once)"
  rm -rf "$work"
  mkdir -p "$work/root/usr/local/bin"
  download_packages "$work/apt"
  find "$work/apt" -name '*.deb' -print0 | xargs -0 -P "$(nproc)" -I{} dpkg-deb -x {} "$work/root"
  # With no package database here, this is how `./dev package` learns which package has each library.
  find "$work/apt" -name 'lib*.deb' -exec dpkg-deb --info {} shlibs \; >"$work/root/etc/dpkg/shlibs.unpacked" 2>/dev/null

  # What the maintainer scripts would have done, as far as anything here depends on it.
  for link in awk:mawk c++:g++ cc:gcc which:which.debianutils; do
    ln -sf "${link#*:}" "$work/root/usr/bin/${link%:*}"
  done
  printf '%s: files\n' passwd group services protocols >"$work/root/etc/nsswitch.conf"
  echo 'hosts: files dns' >>"$work/root/etc/nsswitch.conf"
  mkdir -p "$work/root/etc/ssl/certs"
  find "$work/root/usr/share" -path '*/mozilla/*.crt' -exec cat {} + >"$work/root/etc/ssl/certs/ca-certificates.crt"

  for link in auth:deny password:deny account:permit session:permit session-noninteractive:permit; do
    echo "${link%%[-:]*} required pam_${link#*:}.so" >"$work/root/etc/pam.d/common-${link%:*}"
  done

  mv "$work/root" "$root"
  rm -rf "$work"
}

replace_file() { cat >"$1.$$" && chmod 644 "$1.$$" && mv "$1.$$" "$1"; }

# HTCondor needs a `condor` account and an entry for its caller, and stalls for over a minute
# if the host's own name does not resolve.
describe_host_to_root() {
  local base=$root/usr/share/base-passwd uid gid
  uid=$(id -u) gid=$(id -g)
  {
    ((uid == 0)) || echo "$(id -un 2>/dev/null || true):x:$uid:$gid::${HOME:-/tmp}:/bin/bash" | sed 's/^[0-9]*:/developer:/'
    cat "$base/passwd.master"
    echo 'condor:x:64:64::/nonexistent:/usr/sbin/nologin'
  } | replace_file "$root/etc/passwd"
  { cat "$base/group.master"; echo 'condor:x:64:'; ((gid == 0)) || echo "developer:x:$gid:"; } |
    replace_file "$root/etc/group"
  { echo "127.0.0.1 localhost $HOSTNAME"; cat /etc/hosts 2>/dev/null || true; } | replace_file "$root/etc/hosts"
  { cat /etc/resolv.conf 2>/dev/null || true; } | replace_file "$root/etc/resolv.conf"
}

prepare_root() {
  mkdir -p "$cache"
  (
    umask 022
    flock 9
    [[ -d $root ]] || make_root
    describe_host_to_root
  ) 9>"$cache/lock" </dev/null >&2
}

# enter_root shared|private COMMAND...
# Replaces this process with COMMAND, seeing the root's /usr and /etc and the rest of the host.
# `private` adds a loopback-only network and a process tree that ends with the command.
enter_root() {
  local isolation=$1 namespaces=(--mount)
  shift
  ((EUID == 0)) || namespaces+=(--map-root-user)
  unshare "${namespaces[@]}" true ||
    die "this host allows no namespaces to this user; run as root, or on Debian 13"
  [[ $isolation == shared ]] || namespaces+=(--net --pid --fork --kill-child --mount-proc)
  exec unshare "${namespaces[@]}" bash "$checkout/scripts/enter.sh" \
    "$root" "$checkout" "$isolation" "$(id -u)" "$(id -g)" "$@"
}
