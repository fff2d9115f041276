# Shared by .ci/run and .ci/release. Everything is built under $work, outside the checkout. It is
# removed at the end, unless SPARSEPATH_CI_DIR names a folder to keep for later steps.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source=$PWD
if [[ -n ${SPARSEPATH_CI_DIR:-} ]]; then
  work=$SPARSEPATH_CI_DIR
  mkdir -p "$work"
else
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
fi
export PATH=$work/venv/bin:$PATH
export CMAKE_GENERATOR=Ninja

install_debian_packages() {
  dpkg --status "$@" >/dev/null 2>&1 && return
  apt-get update
  DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "$@"
}

# build_cpp FOLDER SOURCE [CMAKE OPTIONS]
build_cpp() {
  cmake --log-level=WARNING -B "$work/$1" -S "$2" "${@:3}"
  cmake --build "$work/$1"
}

# test_cpp FOLDER COMPILER FLAGS [CMAKE OPTIONS]. No build type, so Eigen's assertions stay on.
test_cpp() {
  build_cpp "$1" . -DSPARSEPATH_BUILD_TESTS=ON -DSPARSEPATH_WERROR=ON -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_CXX_COMPILER="$2" -DCMAKE_CXX_FLAGS="$3" "${@:4}"
  ctest --test-dir "$work/$1" --output-on-failure --no-tests=error
}

run_steps() {
  for step in "$@"; do
    echo "=== $step"
    local start=$SECONDS
    "step_$step"
    echo "=== $step passed in $((SECONDS - start)) s"
  done
}
