# Shared by the checks. Each works in build/checks/NAME, on a fresh copy of the sources.
# shellcheck shell=bash
set -euo pipefail
unset PYTHONPATH INSTAR_SIMD
export PIP_DISABLE_PIP_VERSION_CHECK=1

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
checks=$root/.ci/checks
work=$root/build/checks/$(basename "$0")
site=$work/site
mkdir -p "$work"
cd "$work"

# environment PYTHON [PACKAGE...]: activate this check's virtual environment, which is kept.
environment() {
    [ -d venv ] || "$1" -m venv venv
    PATH=$work/venv/bin:$PATH
    pip install --quiet "setuptools>=77" Cython narwhals numpy threadpoolctl tqdm "${@:2}"
}

# requirements GROUP...: what pyproject.toml lists under "build", "run" or an extra, one a line.
requirements() {
    python3 - "$root/pyproject.toml" "$@" <<'END'
import sys, tomllib

with open(sys.argv[1], "rb") as file:
    settings = tomllib.load(file)
groups = settings["project"]["optional-dependencies"]
groups["build"] = settings["build-system"]["requires"]
groups["run"] = settings["project"]["dependencies"]
for name in sys.argv[2:]:
    print(*groups[name], sep="\n")
END
}

# conda_python SPECIFICATION: put that Python from conda-forge in conda/, where it is kept.
conda_python() {
    [ -d conda ] || micromamba create --quiet --yes --prefix "$work/conda" -c conda-forge "$1"
}

copy_sources() {
    rm -rf dist "$site"
    mkdir -p source
    find source -mindepth 1 -maxdepth 1 ! -name .venv -exec rm -rf {} +
    git -C "$root" ls-files -z --cached --others --exclude-standard |
        tar -C "$root" --null --files-from - --ignore-failed-read -c | tar -C source -x
}

# build [SOURCE]: build a wheel in dist/, and unpack it where Python finds it. Heeds CC and CFLAGS.
build() {
    [ $# -gt 0 ] || copy_sources
    pip wheel --quiet --no-deps --no-build-isolation --no-cache-dir -w dist "${1:-./source}"
    python -m zipfile -e dist/*.whl "$site"
    export PYTHONPATH=$site
}

# expect_targets "TARGET..." PYTHON...: that Python offers just these, and passes the self-check.
expect_targets() {
    local found
    found=$("${@:2}" -c "import instar; print(*instar.runtime_info()['simd_available'])")
    [ "$found" = "$1" ] || { echo "expected the targets $1, found $found" >&2 && exit 1; }
    "${@:2}" -m instar.selfcheck
}

# Write ./cc, which has the last word on flags: at -O3 a sanitized build is many times slower.
sanitize=-fsanitize=address,undefined,float-cast-overflow
sanitizing_compiler() {
    printf '#!/bin/sh\nexec gcc "$@" -O1 -g1 %s -fno-sanitize-recover=all\n' $sanitize >cc
    chmod +x cc
}

# stress_program OUTPUT COMPILER [FLAG...]: compile the stress test of the thread pool.
stress_program() {
    "${@:2}" -O2 -Wall -Wextra -Werror -pthread -I"$root/ccore/platform" \
        "$checks/pool_stress.c" "$root/ccore/platform/pool.c" -o "$1"
}
