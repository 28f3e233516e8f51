"""Builds the baseline module, and the one kernel source for each target and float width."""

import os
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

PLATFORM = sysconfig.get_platform()
MSVC = PLATFORM.startswith("win")
LIMITED_API = not sysconfig.get_config_var("Py_GIL_DISABLED")
GENERATED = Path("build", "generated")

# ccore/cpu.h checks for each of these, but for PREFETCHW, which older processors pass over.
AVX2 = ["-mavx2", "-mfma", "-mbmi", "-mbmi2", "-mpopcnt", "-mprfchw"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mavx512vnni"]
# Fused multiply-adds are written out where they are wanted: the error bounds count on it.
COMMON = ["/O2"] if MSVC else ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-wrapv"]
ALWAYS_INLINE = "__forceinline" if MSVC else "inline __attribute__((always_inline))"


def targets() -> dict[str, list[str]]:
    """The compiler flags of each target of the platform that is being built for."""
    machine = os.environ.get("ARCHFLAGS", "").strip() or PLATFORM
    if machine.endswith("universal2"):
        machine = os.uname().machine
    found: dict[str, list[str]] = {"generic": []}
    if machine.endswith(("arm64", "aarch64")):
        found["neon"] = []
    elif machine.endswith(("x86_64", "amd64")):
        found["avx2"] = ["/arch:AVX2"] if MSVC else AVX2
        if sys.platform != "darwin":
            found["avx512"] = ["/arch:AVX512"] if MSVC else [*AVX512, "-mprefer-vector-width=512"]
    return found


def extension(
    name: str, sources: list[str], flags: list[str], macros: list[tuple[str, str]]
) -> Extension:
    return Extension(
        name,
        sources,
        include_dirs=["ccore"],
        depends=[path.as_posix() for path in sorted(Path("ccore").rglob("*.h"))],
        define_macros=macros + [("Py_LIMITED_API", "0x030B0000")] * LIMITED_API,
        extra_compile_args=COMMON + flags,
        py_limited_api=LIMITED_API,
    )


def kernels(target: str, flags: list[str], bits: int) -> Extension:
    # Cython wants a source file of its own for each module.
    source = GENERATED / f"{target}_{bits}.pyx"
    if not source.exists():
        GENERATED.mkdir(parents=True, exist_ok=True)
        source.write_text('include "kernels.pxi"\n')
    macros = [
        ("TARGET_HEADER", f"<simd/{target}.h>"),
        ("REAL_BITS", str(bits)),
        ("CYTHON_INLINE", ALWAYS_INLINE),
    ]
    return extension(f"instar._kernels.{source.stem}", [source.as_posix()], flags, macros)


modules = [extension("instar._core", ["ccore/core.pyx", "ccore/pool.c"], [], [])]
modules += [kernels(name, flags, bits) for name, flags in targets().items() for bits in (32, 64)]

setup(
    ext_modules=cythonize(
        modules,
        build_dir="build/c",
        include_path=["ccore"],
        compiler_directives={
            "language_level": 3,
            "cdivision": True,
            "auto_pickle": False,
            "freethreading_compatible": True,
        },
    ),
    options={
        "build_ext": {"parallel": os.cpu_count()},
        "bdist_wheel": {"py_limited_api": "cp311"} if LIMITED_API else {},
    },
)
