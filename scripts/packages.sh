# shellcheck shell=bash
# Sourced by the scripts that need Debian's or Ubuntu's packages.

# install_packages NAME... installs those that are missing, as root or through sudo.
install_packages() {
  local package missing=() as_root=()
  if ! command -v apt-get >/dev/null; then
    echo "$0: there is no apt-get here, so these must be installed already: $*" >&2
    return
  fi
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

install_build_packages() {
  install_packages g++ make ninja-build cmake pkg-config catch2 libblosc-dev libcfitsio-dev libcli11-dev \
    libdeflate-dev libfmt-dev libhdf5-dev libhwy-dev libjpeg-dev liblzf-dev libopenexr-dev libpng-dev libpugixml-dev \
    libstb-dev libtbb-dev libtiff-dev libzstd-dev nlohmann-json3-dev time zlib1g-dev
}
