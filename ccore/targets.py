"""The targets, and how to compile them: stated once, for setup.py and CMakeLists.txt.

CMake runs `python targets.py SYSTEM MACHINE`, which prints them as its variables.
"""

import re
import sys

DIRECTIVES = {
    "language_level": 3,
    "cdivision": True,
    "auto_pickle": False,
    "freethreading_compatible": True,
}
WIDTHS = (32, 64)

# cpu.h checks for each of these, but for PREFETCHW, which older processors pass over.
AVX2 = ["-mavx2", "-mfma", "-mf16c", "-mbmi", "-mbmi2", "-mpopcnt", "-mprfchw"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mavx512vnni"]
# Fused multiply-adds are written out where they are wanted: the error bounds count on it.
# No kernel reads errno or the floating-point flags, and care for them keeps loops scalar.
FLOATS = ["-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]


def machines_in(text: str) -> set[str]:
    """Which of x86_64 and arm64 it names."""
    spellings = {"x86_64": "x86_64|amd64", "arm64": "arm64|aarch64"}
    return {machine for machine, pattern in spellings.items() if re.search(pattern, text)}


def common_flags(system: str) -> list[str]:
    """`system` is "msvc", "mingw", "macos" or "unix", here and below."""
    return ["/O2"] if system == "msvc" else ["-O3", "-g0", "-fno-wrapv", *FLOATS]


def targets_of(system: str, machines: set[str]) -> dict[str, list[str]]:
    """The compiler flags of each target, slowest first."""
    found: dict[str, list[str]] = {"generic": []}
    # In a universal2 build, `-arch` keeps a target out of the half that cannot compile it.
    if "arm64" in machines:
        found["neon"] = ["-arch", "arm64"] if system == "macos" else []
    if "x86_64" in machines:
        if system == "msvc":
            found |= {"avx2": ["/arch:AVX2"], "avx512": ["/arch:AVX512"]}
        elif system == "macos":  # which turns AVX-512 on lazily, so it cannot be checked for
            found["avx2"] = ["-arch", "x86_64", *AVX2]
        elif system != "mingw":  # whose GCC misaligns AVX registers on the stack
            found |= {"avx2": AVX2, "avx512": [*AVX512, "-mprefer-vector-width=512"]}
    return found


def kernel_macros(system: str, target: str, bits: int) -> list[tuple[str, str]]:
    always_inline = "__forceinline" if system == "msvc" else "inline __attribute__((always_inline))"
    return [
        ("TARGET_HEADER", f"<simd/{target}.h>"),
        ("REAL_BITS", str(bits)),
        ("CYTHON_INLINE", always_inline),
    ]


def print_for_cmake(system: str, machine: str) -> None:
    targets = targets_of(system, machines_in(machine))
    variables = {
        "directives": [",".join(f"{name}={value}" for name, value in DIRECTIVES.items())],
        "widths": map(str, WIDTHS),
        "common_flags": common_flags(system),
        "all_targets": targets,
    }
    for target, flags in targets.items():
        variables[f"flags_{target}"] = flags
        for bits in WIDTHS:
            variables[f"macros_{target}_{bits}"] = map(
                "=".join, kernel_macros(system, target, bits)
            )
    for name, values in variables.items():
        print(f'set({name} "{";".join(values)}")')


if __name__ == "__main__":
    print_for_cmake(*sys.argv[1:])
