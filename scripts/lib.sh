# shellcheck shell=sh
# Sourced by the other scripts.

root=$(CDPATH='' cd -- "$(dirname -- "$0")/.." && pwd)

# Installs those of these Debian packages that are missing. Where it cannot, it names them and goes
# on, since CMake may find or fetch what it needs by itself.
need() {
    if ! command -v apt-get >/dev/null 2>&1; then
        echo "This needs what Debian calls: $*" >&2
        return
    fi
    missing=
    for package; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
            missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    echo "Installing:$missing" >&2
    sudo=
    [ "$(id -u)" = 0 ] || sudo=sudo
    # shellcheck disable=SC2086 # a list of names
    { $sudo apt-get update -qq &&
        $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
    } </dev/null >&2 || echo "Could not install:$missing" >&2
}

need_libraries() {
    need g++ make cmake libcli11-dev libsimdjson-dev libfmt-dev doctest-dev libyaml-dev zlib1g-dev \
        libboost-dev libcurl4-openssl-dev
}

cores=$(getconf _NPROCESSORS_ONLN)

# Usage: build_in FOLDER TARGET [CMAKE_OPTION...]
build_in() {
    folder=$1 target=$2
    shift 2
    cmake -S "$root" -B "$folder" --log-level=WARNING "$@" >/dev/null
    cmake --build "$folder" --parallel "$cores" --target "$target"
}

# The tests and the fuzzers share one build under ASan and UBSan. Only clang has libFuzzer.
build_sanitized() {
    need clang libclang-rt-dev
    build_in "$root/build/sanitize" all -DRA_SANITIZE=ON -DCMAKE_BUILD_TYPE=Debug \
        -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++
}

need_node_modules() {
    command -v npm >/dev/null 2>&1 || need nodejs npm
    [ -d "$root/tests/clients/node_modules" ] ||
        npm ci --prefix "$root/tests/clients" --no-audit --no-fund --ignore-scripts >&2
}
