# shellcheck shell=bash
# Sourced by the scripts that learn from public packages. It keeps what it fetches.

# shellcheck source=scripts/tools.sh
source "$(dirname "$0")/tools.sh"
set -f
work="$cache/packages"
apt=(apt-get -qq -o "Dir::State::lists=$work/lists" -o APT::Sandbox::User="$(id -un)" -o Dir::State::status=/dev/null
  -o "Dir::Cache::pkgcache=$work/packages.bin" -o "Dir::Cache::srcpkgcache=$work/sources.bin"
  -o "APT::Architectures=amd64,i386,arm64,armel,armhf,mipsel,mips64el")

# target FORMAT TEXT: the GNU name of the target that a package's name, release or path tells of.
target() {
  case $1:$2 in
  PE:*i686*) echo i686-w64-mingw32 ;;
  PE:*) echo x86_64-w64-mingw32 ;;
  *arm64* | *aarch64*) echo aarch64-linux-gnu ;;
  *armel*) echo arm-linux-gnueabi ;;
  *armhf*) echo arm-linux-gnueabihf ;;
  *mips64el*) echo mips64el-linux-gnuabi64 ;;
  *mipsel*) echo mipsel-linux-gnu ;;
  *mips*) echo mips-linux-gnu ;;
  *i386*) echo i686-linux-gnu ;;
  *) echo x86_64-linux-gnu ;;
  esac
}

# build_uclibc ARCHITECTURE: no package has it compiled.
build_uclibc() {
  local triple processor=${1%el} headers
  triple=$(target ELF "$1") headers=/usr/$triple/include
  [ "$1" != amd64 ] || processor=x86_64 headers=$PWD/headers
  mkdir headers && ln -s /usr/include/{linux,asm-generic,x86_64-linux-gnu/asm} headers
  tar -xf "$(find usr/src -name '*.tar.xz')" --strip-components=1
  printf '%s=y\n' "TARGET_$processor" CONFIG_ARM_EABI ARCH_{WANTS_LITTLE_ENDIAN,HAS_MMU,USE_MMU} DO_C99_MATH MALLOC_STANDARD \
    UCLIBC_{FORMAT_ELF,LINUX_SPECIFIC,BSD_SPECIFIC,SUSV3_LEGACY,SUSV4_LEGACY} \
    UCLIBC_HAS_{FPU,FLOATS,NETWORK_SUPPORT,SOCKET,IPV4,RESOLVER_SUPPORT,GLOB,FNMATCH,CTYPE_TABLES,ERRNO_MESSAGES,BSD_ERR} \
    UCLIBC_HAS_{STRING_GENERIC_OPT,STRING_ARCH_OPT,STDIO_GETC_MACRO,STDIO_PUTC_MACRO,REALTIME,ADVANCED_REALTIME,EPOLL} >wanted
  printf '%s\n' "KERNEL_HEADERS=\"$headers\"" 'UCLIBC_EXTRA_CFLAGS="-fno-pie -w"' >>wanted
  make --silent allnoconfig KCONFIG_ALLCONFIG=wanted ARCH="$processor" >/dev/null
  make --silent CROSS_COMPILE="$triple-" lib/libc.a lib/crt1.o
}

# fetch SOURCE NAME RELEASE: unpacks a package into the present folder.
fetch() {
  IFS=: read -r platform second third <<<"$3"
  case $1 in
  pypi)
    python3 -m pip download --quiet --no-deps --only-binary :all: --platform "$platform" --python-version "$second" "$2==$third"
    find . -name '*.whl' -exec python3 -m zipfile --extract {} . ';'
    ;;
  npm) tar -xzf "$(npm pack --silent "$2@$3")" ;;
  conda) micromamba create --yes --quiet --no-deps --channel conda-forge --platform "${platform/noarch/linux-64}" --prefix "$PWD/env" "$2=$second" ;;
  deb)
    [ -d "$work/lists" ] || { mkdir -p "$work/lists/partial" && "${apt[@]}" update; }
    "${apt[@]}" download "$2:$3" && find . -name '*.deb' -exec dpkg-deb --extract {} . ';'
    ;;
  uclibc) fetch deb "$2" amd64 && build_uclibc "$3" ;;
  esac
}

# gather FOLDER TARGET PATTERN...: copies the programs among the files that match. It links the rest into one as a
# compiler would, strips that, and lists its symbols beside it.
gather() {
  local tests=(-false) objects=() count=0 file
  for pattern in "${@:3}"; do tests+=(-o -path "$pattern"); done
  mkdir -p "$1"
  while read -r file; do
    case $file in
    *.a | *.o) objects+=("$file") ;;
    *) cp "$file" "$1/$((count += 1))" ;;
    esac
  done < <(find . -type f '(' "${tests[@]}" ')' | sort)
  if [ ${#objects[@]} = 0 ]; then
    [ $count -gt 0 ]
    return
  fi
  local libraries=(-lgcc -lgcc_eh) start_up=(crtbegin.o crtend.o)
  case $2 in
  *mingw*) libraries+=(-lmingw32 -lmingwex -lmsvcrt -lkernel32 -luser32 -ladvapi32) ;;
  *) start_up=(crti.o crtbeginT.o crtend.o crtn.o) ;;
  esac
  for file in "${start_up[@]}"; do libraries+=("$("$2-gcc" -print-file-name="$file")"); done
  "$2-gcc" -static -nostdlib -Wl,--allow-multiple-definition,--unresolved-symbols=ignore-all,--noinhibit-exec \
    -Wl,--defsym=_DYNAMIC=0,--whole-archive "${objects[@]}" -Wl,--no-whole-archive,--start-group "${libraries[@]}" -Wl,--end-group \
    -o "$1/linked.exe" 2>link.log
  "$2-nm" --defined-only "$1/linked.exe" >"$1/linked.symbols" && "$2-strip" "$1/linked.exe"
}

# gather_listed LIST: puts the programs of a list in $work/programs/HEADING/PACKAGE/RELEASE, and its headings in $groups.
gather_listed() {
  groups=()
  while read -r source rest; do
    case $source in
    '' | '#') continue ;;
    =)
      IFS=, read -r _ format _ <<<"$rest"
      groups+=("$rest")
      continue
      ;;
    esac
    read -r name releases <<<"${rest%% -- *}"
    read -ra patterns <<<"${rest#* -- }"
    for release in $releases; do
      folder="$work/programs/${groups[-1]}/${name//\//-}/$release"
      [ ! -d "$folder" ] || continue
      rm -rf "$work/package" && mkdir -p "$work/package"
      triple=$(target "${format# }" "$name $release")
      (cd "$work/package" && fetch "$source" "$name" "$release" && gather found "$triple" "${patterns[@]}") </dev/null ||
        fail "$name $release could not be fetched or linked, or lacks the files that are listed. See $work/package."
      mkdir -p "$(dirname "$folder")" && mv "$work/package/found" "$folder"
    done
  done <"$1"
}
