"""Builds the baseline module, and the one kernel source for each target and float width."""

import os
import re
import sys
import sysconfig
import tomllib
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

PLATFORM = sysconfig.get_platform()
MSVC = PLATFORM.startswith("win")
MACOS = PLATFORM.startswith("macosx")
LIMITED_API = not sysconfig.get_config_var("Py_GIL_DISABLED")
GENERATED = Path("build", "generated")

# cpu.h checks for each of these, but for PREFETCHW, which older processors pass over.
AVX2 = ["-mavx2", "-mfma", "-mf16c", "-mbmi", "-mbmi2", "-mpopcnt", "-mprfchw"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mavx512vnni"]
# Fused multiply-adds are written out where they are wanted: the error bounds count on it.
# No kernel reads errno or the floating-point flags, and care for them keeps loops scalar.
FLOATS = ["-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
COMMON = ["/O2"] if MSVC else ["-O3", "-g0", "-fno-wrapv", *FLOATS]
ALWAYS_INLINE = "__forceinline" if MSVC else "inline __attribute__((always_inline))"


def raise_deployment_target() -> None:
    """A build takes on its Python's oldest macOS, which may lack what the thread pool calls."""
    settings = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))
    needed = settings["tool"]["cibuildwheel"]["macos"]["environment"]["MACOSX_DEPLOYMENT_TARGET"]
    asked = os.environ.get("MACOSX_DEPLOYMENT_TARGET") or PLATFORM.split("-")[1]
    os.environ["MACOSX_DEPLOYMENT_TARGET"] = max(
        asked, needed, key=lambda version: [int(part) for part in version.split(".")]
    )


def machines() -> set[str]:
    """Which of x86_64 and arm64 are being built for. On macOS it can be both."""
    if sys.maxsize < 2**32:  # a 32-bit Python may report the machine of a 64-bit kernel
        return set()
    named = PLATFORM.replace("universal2", "x86_64 arm64")
    if MACOS:
        named = os.environ.get("ARCHFLAGS", "").strip() or named
    spellings = {"x86_64": "x86_64|amd64", "arm64": "arm64|aarch64"}
    return {machine for machine, pattern in spellings.items() if re.search(pattern, named)}


def targets() -> dict[str, list[str]]:
    """The compiler flags of each target of the platform that is being built for."""
    found: dict[str, list[str]] = {"generic": []}
    # In a universal2 build, `-arch` keeps a target out of the half that cannot compile it.
    if "arm64" in machines():
        found["neon"] = ["-arch", "arm64"] if MACOS else []
    if "x86_64" in machines():
        if MSVC:
            found |= {"avx2": ["/arch:AVX2"], "avx512": ["/arch:AVX512"]}
        elif MACOS:  # which turns the AVX-512 registers on lazily, so they cannot be checked for
            found["avx2"] = ["-arch", "x86_64", *AVX2]
        elif not PLATFORM.startswith("mingw"):  # whose GCC misaligns AVX registers on the stack
            found |= {"avx2": AVX2, "avx512": [*AVX512, "-mprefer-vector-width=512"]}
    return found


def extension(
    name: str, sources: list[str], flags: list[str], macros: list[tuple[str, str]]
) -> Extension:
    return Extension(
        name,
        sources,
        include_dirs=["ccore/platform"],
        depends=[path.as_posix() for path in sorted(Path("ccore").rglob("*.h"))],
        define_macros=macros + [("Py_LIMITED_API", "0x030B0000")] * LIMITED_API,
        extra_compile_args=COMMON + flags,
        extra_link_args=flags if MACOS else [],
        py_limited_api=LIMITED_API,
    )


def kernels(target: str, flags: list[str], bits: int) -> Extension:
    # Cython wants a source file of its own for each module.
    source = GENERATED / f"{target}_{bits}.pyx"
    text = 'include "kernels.pxi"\n'
    if not source.exists() or source.read_text() != text:
        GENERATED.mkdir(parents=True, exist_ok=True)
        source.write_text(text)
    macros = [
        ("TARGET_HEADER", f"<simd/{target}.h>"),
        ("REAL_BITS", str(bits)),
        ("CYTHON_INLINE", ALWAYS_INLINE),
    ]
    return extension(f"instar._kernels.{source.stem}", [source.as_posix()], flags, macros)


if MACOS:
    raise_deployment_target()

built = [(f"BUILT_{target.upper()}", "1") for target in targets()]
core_sources = ["ccore/python/core.pyx", "ccore/platform/pool.c"]
modules = [extension("instar._core", core_sources, [], built)]
modules += [extension("instar.cython_api", ["ccore/capi/cython_api.pyx"], [], [])]
modules += [kernels(name, flags, bits) for name, flags in targets().items() for bits in (32, 64)]

setup(
    ext_modules=cythonize(
        modules,
        build_dir="build/c",
        include_path=["ccore/platform", "ccore/kernels", "ccore/python", "src"],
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
