"""Builds the baseline module, and the one kernel source for each target and float width."""

import os
import sys
import sysconfig
import tomllib
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

sys.path.insert(0, "ccore")
from targets import DIRECTIVES, WIDTHS, common_flags, kernel_macros, machines_in, targets_of

PLATFORM = sysconfig.get_platform()
SYSTEMS = {"win": "msvc", "mingw": "mingw", "macosx": "macos"}  # by how a platform's name starts
SYSTEM = next((name for start, name in SYSTEMS.items() if PLATFORM.startswith(start)), "unix")
MACOS = SYSTEM == "macos"
LIMITED_API = not sysconfig.get_config_var("Py_GIL_DISABLED")
GENERATED = Path("build", "generated")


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
    return machines_in(named)


def extension(
    name: str, sources: list[str], flags: list[str], macros: list[tuple[str, str]]
) -> Extension:
    return Extension(
        name,
        sources,
        include_dirs=["ccore/platform"],
        depends=[path.as_posix() for path in sorted(Path("ccore").rglob("*.h"))],
        define_macros=macros + [("Py_LIMITED_API", "0x030B0000")] * LIMITED_API,
        extra_compile_args=common_flags(SYSTEM) + flags,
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
    macros = kernel_macros(SYSTEM, target, bits)
    return extension(f"instar._kernels.{source.stem}", [source.as_posix()], flags, macros)


if MACOS:
    raise_deployment_target()

targets = targets_of(SYSTEM, machines())
built = [(f"BUILT_{target.upper()}", "1") for target in targets]
core_sources = ["ccore/python/core.pyx", "ccore/platform/pool.c"]
modules = [extension("instar._core", core_sources, [], built)]
modules += [extension("instar.cython_api", ["ccore/capi/cython_api.pyx"], [], [])]
modules += [kernels(name, flags, bits) for name, flags in targets.items() for bits in WIDTHS]

setup(
    ext_modules=cythonize(
        modules,
        build_dir="build/c",
        include_path=["ccore/platform", "ccore/kernels", "ccore/python", "src"],
        compiler_directives=DIRECTIVES,
    ),
    options={
        "build_ext": {"parallel": os.cpu_count()},
        "bdist_wheel": {"py_limited_api": "cp311"} if LIMITED_API else {},
    },
)
