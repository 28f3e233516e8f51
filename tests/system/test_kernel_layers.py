"""Each kernel file uses only those included before it, and the folders come in order."""

import re
from collections import Counter
from pathlib import Path

KERNELS = Path(__file__).parents[2] / "ccore" / "kernels"
FOLDERS = ["base", "rows", "search", "cohorts", "batch", "online", "art"]
INCLUDED = re.findall(r'^include "(.+)"', (KERNELS / "module.pxi").read_text(), re.MULTILINE)

DEFINITIONS = [
    r"^cdef (?:struct|enum) (\w+)",
    r"^ctypedef [^(\n]*\(\*(\w+)\)",
    r"^cdef [\w *]+?(\w+)(?:\(|\[| =|$)",  # a function or a variable
    r'^    const \w+ (\w+) "',  # a constant
    r"^    ([A-Z][A-Z0-9_]+)(?: =.*)? *$",  # a member of an enum
]


def code_of(file):
    return re.sub(r'""".*?"""|#[^\n]*', "", (KERNELS / file).read_text(), flags=re.DOTALL)


def defined_in(code):
    return {name for pattern in DEFINITIONS for name in re.findall(pattern, code, re.MULTILINE)}


def declared_in(block):
    """Its parameters, variables and fields: what follows a type, or a comma in a declaration."""
    names = re.findall(r"\b(?!(?:return|else|elif|if|not|and|or|in)\b)\w+\** (?=(\w+))", block)
    names += re.findall(r"\(\*(\w+)\)", block)
    for line in re.findall(r"^ +cdef [^(\n]*", block, re.MULTILINE):
        names += re.findall(r", (\w+)", line)
    return {name for name in names if name.islower()}


def used_in(code):
    blocks = re.split(r"\n(?=cdef |ctypedef )", code)
    return {
        name
        for block in blocks
        for name in set(re.findall(r"(?<![.\w])\w+", block)) - declared_in(block)
    }


def test_every_file_is_included_once_and_the_folders_come_in_order():
    files = [path.relative_to(KERNELS).as_posix() for path in KERNELS.glob("*/**/*.pxi")]
    assert sorted(INCLUDED) == sorted(files)
    layers = [FOLDERS.index(file.split("/")[0]) for file in INCLUDED]
    assert layers == sorted(layers)
    assert not [file for file in INCLUDED if re.search(r"^include ", code_of(file), re.MULTILINE)]


def test_no_file_uses_a_name_from_a_later_one():
    defined = [defined_in(code_of(file)) for file in INCLUDED]
    assert {"load_row", "Codebook", "RADIUS", "TAG", "Span"} <= set().union(*defined)
    backward = {
        (file, name)
        for at, file in enumerate(INCLUDED)
        for name in used_in(code_of(file)) & set().union(*defined[at + 1 :])
    }
    assert not backward


def test_no_name_is_defined_twice():
    names = Counter(name for file in INCLUDED for name in defined_in(code_of(file)))
    assert not [name for name, count in names.items() if count > 1]


def files_with(pattern):
    return [file for file in INCLUDED if re.search(pattern, code_of(file))]


def test_one_file_knows_how_rows_are_stored():
    assert files_with(r"\.values\b") == ["rows/access.pxi"]


def test_one_file_allocates():
    assert files_with(r"\b(malloc|calloc|realloc|free|allocator)\b") == ["base/memory.pxi"]


def test_no_file_needs_an_interpreter_to_start():
    """libinstar never runs the statements of a module, so it would pass over these in silence."""
    assert not files_with(r"(?m)^(?!cdef |ctypedef )\w|^cdef [^(\n]*=")
    statements = re.findall(r"(?m)^(?!cdef |from |include )\w.*", code_of("module.pxi"))
    assert not statements


def test_no_function_has_a_default_argument_that_the_interpreter_would_set():
    """Cython takes a literal as it stands. In libinstar any other default would be zero."""
    for path in [*KERNELS.rglob("*.pxi"), *KERNELS.parent.glob("capi/*.pxi")]:
        for parameters in re.findall(r"(?m)^cdef [^(=\n]*\(([^:]*):", code_of(path)):
            assert not re.search(r"=(?! *(-?[\d.]+|NULL|True|False)\s*[,)])", parameters), path


def test_rules_and_geometries_have_names_of_their_own():
    code = "".join(map(code_of, INCLUDED))
    for pattern in r'OnlineRule\(\s*name="(.+?)"', r'add_geometry\("(.+?)"':
        names = re.findall(pattern, code)
        assert len(names) == len(set(names)) > 0
