# shellcheck shell=bash
# Sourced by the scripts that need Debian packages.

build_packages=(g++ meson ninja-build pkg-config libtomlplusplus-dev libboost-dev libcli11-dev libfmt-dev libyaml-dev
  libxxhash-dev)

as_root() {
  if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

# Needs root only if one is missing. Without dpkg, it leaves the finding to Meson.
install_missing() {
  command -v dpkg-query >/dev/null || return 0
  local package installed missing=()
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
  for package; do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  as_root apt-get update </dev/null
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}" </dev/null
}

# configure CHECKOUT: sets up CHECKOUT/build, once.
configure() {
  [ -f "$1/build/build.ninja" ] && return 0
  install_missing "${build_packages[@]}"
  meson setup "$1/build" "$1" -Dtests=false
}
