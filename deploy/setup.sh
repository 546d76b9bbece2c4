# shellcheck shell=bash
# What deploy/quickstart and tests/run share: installing packages and building. Source it.

BUILD_PACKAGES=(
    build-essential meson ninja-build pkg-config
    libuv1-dev libmsgpack-dev libyaml-dev libssl-dev libxxhash-dev zlib1g-dev libzstd-dev
    libpcre2-dev libjansson-dev libsqlite3-dev libcurl4-openssl-dev libexpat1-dev
    libmicrohttpd-dev libjs-chart.js libarchive-dev
    libbrotli-dev liblz4-dev libsnappy-dev libxlsxwriter-dev libutf8proc-dev tzdata libedit-dev
    libpq-dev
)

say() {
    printf '==> %s\n' "$*" >&2
}

die() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

is_installed() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

# Installs the build's packages and those named, if any is missing. Only apt-get runs as root.
install_packages() {
    local package missing=() as_root=()
    if ! command -v apt-get >/dev/null; then
        say "No apt-get here; going on as if the like of these were installed: ${BUILD_PACKAGES[*]} $*"
        return
    fi
    for package in "${BUILD_PACKAGES[@]}" "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null || die "there is no sudo; as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    say "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}"
    # One broken source fails the update, though the packages may well come from another.
    "${as_root[@]}" apt-get update -qq >&2 || say "apt-get update failed; trying the lists at hand"
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -o DPkg::Lock::Timeout=600 --no-install-recommends "${missing[@]}" >&2 ||
        die "could not install: ${missing[*]}"
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    printf '%s\n' "$output" >&2
    return 1
}

# configure FOLDER [meson options]
configure() {
    local folder=$1
    shift
    if [[ ! -f $folder/build.ninja ]]; then
        quietly meson setup "$folder" "$@"
    elif (($# > 0)); then
        quietly meson configure "$folder" "$@" && quietly ninja -C "$folder" build.ninja
    fi
}

# build FOLDER [meson options]
build() {
    say "Building $1/"
    configure "$@" || die "could not configure $1/"
    if [[ -t 2 ]]; then
        ninja -C "$1" >&2
    else
        quietly ninja -C "$1"
    fi || die "could not build $1/"
}
