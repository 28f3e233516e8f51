"""Writes the files that restate table.py. With --check, it only names those that are out of date.

They are committed, so that they can be read and linked to without a build. Only libinstar's
exports are left to its build, which asks for them with --exports FILE.
"""

import re
import sys
from pathlib import Path
from string import Template

from forms import FORMS, LINE_LENGTH, NOTICE, Form, forms_of, wrap
from fortran import fortran_module
from table import CONSTANTS, FUNCTIONS, STATUSES

HERE = Path(__file__).resolve().parent
PACKAGE = HERE.parent.parent / "src" / "instar"
(VERSION,) = re.findall(r'__version__ = "(.+)"', (PACKAGE / "__init__.py").read_text("utf-8"))


def cython_signature(form: Form, start: str = "cdef", prefix: str = "") -> str:
    opening = f"{start} {form.function.result} {prefix}{form.name}("
    parameters = [each.in_cython() for each in form.parameters]
    if len(parameters) < 2:
        return f"{opening}{''.join(parameters)}) noexcept nogil"
    return "\n".join([opening, *wrap(parameters, 4), ") noexcept nogil"])


def handing_over(signature: str, form: Form) -> str:
    # By name, so that a function that differs from the table does not compile.
    arguments = [f"{each.name}={each.name}" for each in form.parameters]
    if form.real is not None:
        arguments.insert(0, f"real_bytes=sizeof({form.real})")
    lines = [f"{signature}:", f"    return {form.function.name}(", *wrap(arguments, 8), "    )"]
    return "\n".join(lines)


def widths() -> str:
    blocks = [f"# The exported functions. Each names its float width, and hands over.\n# {NOTICE}"]
    blocks += [handing_over(cython_signature(form), form) for form in FORMS if form.real]
    return "\n\n\n".join(blocks) + "\n"


def exports() -> str:
    blocks = ["\n".join(enums("cdef"))]
    for form in FORMS:
        blocks.append(handing_over(cython_signature(form, "cdef public", "instar_"), form))
    return "\n\n\n".join(blocks) + "\n"


def texts() -> str:
    lines = [f"# {NOTICE}", "", "", "cdef const char* version() noexcept nogil:"]
    lines += [f'    return "{VERSION}"', "", ""]
    lines += ["cdef const char* status_text(int status) noexcept nogil:"]
    for name, text in STATUSES.items():
        lines += [f"    if status == INSTAR_{name}:", f'        return "{text}"']
    return "\n".join([*lines, '    return "not a status of instar"']) + "\n"


def enums(start: str) -> list[str]:
    lines = []
    for title, names in CONSTANTS.items():
        lines += ["", f"# {title}", f"{start} enum:"]
        lines += [f"    INSTAR_{name} = {value}" for value, name in enumerate(names)]
    return lines


def pxd() -> str:
    lines = [
        "# instar's kernels for Cython callers. docs/c-interface.md gives layouts and threading.",
        f"# {NOTICE}",
        "#",
        "# Arrays belong to the caller. No function needs the GIL.",
        *enums("cpdef"),
    ]
    for function in FUNCTIONS:
        lines += ["", f"# {function.summary}"]
        lines += [cython_signature(form) for form in forms_of(function)]
    return "\n".join(lines) + "\n"


def stub() -> str:
    lines = [f"# {NOTICE}", "from collections.abc import Callable"]
    lines += ["from typing import Any, Final", ""]
    lines += [f"INSTAR_{name}: Final[int]" for names in CONSTANTS.values() for name in names]
    lines += ["", "def ctypes_function(name: str) -> Callable[..., Any]: ..."]
    return "\n".join(lines) + "\n"


def header() -> str:
    constants = []
    for title, names in CONSTANTS.items():
        members = wrap([f"INSTAR_{name}" for name in names], 4)
        constants += [f"/* {title} */", "enum {", "\n".join(members).removesuffix(","), "};"]
    macro = ["#define INSTAR_FUNCTIONS(X)"]
    for function in FUNCTIONS:
        macro.append(f"    /* {function.summary} */")
        for form in forms_of(function):
            lines = wrap([each.in_c() for each in form.parameters] or ["void"], 7, LINE_LENGTH - 4)
            lines[0] = f"      ({lines[0].lstrip()}"
            lines[-1] = lines[-1].removesuffix(",") + "))"
            result = form.result._replace(name="").in_c().rstrip()
            macro += [f"    X({result}, {form.name},", *lines]
    return Template((HERE / "instar.h.in").read_text()).substitute(
        notice=NOTICE,
        version=VERSION,
        constants="\n".join(constants),
        functions=" \\\n".join(macro),
    )


def main() -> None:
    if "--exports" in sys.argv:
        Path(sys.argv[-1]).write_text(exports())
        return
    files = {
        HERE / "texts.pxi": texts(),
        HERE / "widths.pxi": widths(),
        HERE.parent / "library" / "instar.f90": fortran_module(),
        PACKAGE / "cython_api.pxd": pxd(),
        PACKAGE / "cython_api.pyi": stub(),
        PACKAGE / "include" / "instar.h": header(),
    }
    stale = [path for path, text in files.items() if not path.exists() or path.read_text() != text]
    if stale and "--check" in sys.argv:
        sys.exit(f"Run {__file__}, for {', '.join(path.name for path in stale)}")
    for path in stale:
        path.write_text(files[path], newline="\n")


if __name__ == "__main__":
    main()
