# shellcheck shell=bash
# Provides what Debian lacks, from conda-forge. Call these before `enter`, which hides the host's micromamba.

: "${cache:?}"

# conda_environment VARIABLE PACKAGE...: exports VARIABLE as a folder in which those packages are installed.
conda_environment() {
  local variable=$1 folder
  shift
  folder=$cache/conda-$(sha256sum <<<"$*" | cut -c1-12)
  mkdir -p "$cache"
  (
    flock 9
    [[ ! -e $folder/complete ]] || exit 0
    command -v micromamba >/dev/null ||
      die "this needs $1 from conda-forge; install micromamba, put it on PATH, and try again"
    say "installing $1 from conda-forge into $folder (once)"
    rm -rf "$folder"
    micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@" ||
      die "micromamba failed"
    touch "$folder/complete"
  ) 9>"$cache/conda.lock" </dev/null >&2
  export "$variable=$folder"
}

# What the RPM's program is linked against: EL9's own glibc, the libstdc++ to bundle, and for each library
# that EL9 provides, the release that is nearest to EL9's.
provide_el9_libraries() {
  [[ $(uname -m) == x86_64 ]] || die "the RPM is made for x86_64, and only there"
  conda_environment EL9_LIBRARIES sysroot_linux-64=2.34 libstdcxx=14.3 \
    openssl=3.0 libcurl=7.79 libxml2=2.9.12 libsystemd0=252 pcre2=10.40 zstd=1.5
}

provide_other_htcondor_tools() {
  conda_environment HTCONDOR_24 htcondor-utils=24.0
  conda_environment HTCONDOR_25 htcondor-utils=25
}
