# shellcheck shell=bash
# Sourced by the other scripts: moves to the project's root, and puts the build tools on PATH, installing any that are
# missing into the user's cache folder.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
cache="${XDG_CACHE_HOME:-$HOME/.cache}/stemma"

has() {
  command -v "$1" >/dev/null
}

fail() {
  echo "$*" >&2
  exit 1
}

# install_crate NAME VERSION PROGRAM [OPTION...]
install_crate() {
  local root="$cache/$3-$2"
  # These tools run for seconds, and optimising them takes minutes.
  [ -x "$root/bin/$3" ] ||
    CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off \
      cargo install "$1" --version "$2" --locked --bin "$3" --root "$root" "${@:4}"
  PATH="$root/bin:$PATH"
}

if has micromamba; then
  if ! cmp -s environment.yml "$cache/env/environment.yml"; then
    micromamba create --yes --prefix "$cache/env" --file environment.yml
    cp environment.yml "$cache/env/"
  fi
  PATH="$cache/env/bin:$PATH"
elif has rustup; then
  rustup target add wasm32-unknown-unknown
  rustup component add clippy rustfmt
  install_crate trunk "$(sed -n 's/.*trunk=//p' environment.yml)" trunk
else
  fail "Stemma builds with rustup or with micromamba. Install one of them, and run this again."
fi

# The tool must be exactly the version of the crate. Its default features are for a test runner that is not built.
bindgen_version="$(sed -n '/^name = "wasm-bindgen"$/{n;s/version = "\(.*\)"/\1/p;}' Cargo.lock)"
install_crate wasm-bindgen-cli "$bindgen_version" wasm-bindgen --no-default-features
export PATH
