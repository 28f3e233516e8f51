"""The Fortran module, from table.py."""

from itertools import groupby
from pathlib import Path
from string import Template

from forms import FORMS, LINE_LENGTH, NOTICE, Form, Parameter, forms_of, wrap
from table import CONSTANTS, FUNCTIONS, MAY_BE_NULL, SINGLE

TYPES = {
    "int": "integer(c_int)",
    "Py_ssize_t": "integer(instar_index)",
    "float": "real(c_float)",
    "double": "real(c_double)",
    "void": "type(*)",
}


def attributes_of(parameter: Parameter) -> str:
    if parameter.name == "handle":
        return "type(c_ptr), value" if parameter.stars == "*" else "type(c_ptr), intent(out)"
    if not parameter.stars:
        return f"{TYPES[parameter.base]}, value"
    # Not intent(out): a call that is refused leaves all as it was.
    words = [TYPES[parameter.base], "intent(in)" if parameter.is_const else "intent(inout)"]
    if parameter.name not in SINGLE:
        words.append("dimension(*)")
    if parameter.name == "rows":  # to which a batch handle goes on pointing
        words.append("target")
    if parameter.name in MAY_BE_NULL:
        words.append("optional")
    return ", ".join(words)


def listed(start: str, names: list[str], indent: int) -> str:
    """A statement that ends with names, continued over as many lines as it needs."""
    first, *rest = names or [""]
    lines = wrap([start + first, *rest], indent + 4, LINE_LENGTH - 3)
    return " &\n".join(lines)[4:].removesuffix(",")


def interface(form: Form) -> list[str]:
    """One that returns C's text stays private, behind a function that returns Fortran's."""
    is_text = form.result.base == "char"
    name = f"c_{form.name}" if is_text else f"instar_{form.name}"
    lines = [
        listed(f"function {name}(", [each.name for each in form.parameters], 8) + ") &",
        f'            bind(c, name="instar_{form.name}")',
        "            import",
        f"            {'type(c_ptr)' if is_text else 'integer(c_int)'} :: {name}",
    ]
    for attributes, group in groupby(sorted(form.parameters, key=attributes_of), attributes_of):
        lines.append(listed(f"{attributes} :: ", [each.name for each in group], 12))
    return [*lines, "        end function"]


def fortran_module() -> str:
    constants = []
    for title, names in CONSTANTS.items():
        members = listed("enumerator :: ", [f"INSTAR_{name}" for name in names], 8)
        constants += ["", f"    ! {title}", "    enum, bind(c)", members, "    end enum"]
    interfaces = []
    for function in FUNCTIONS:
        interfaces += ["", f"        ! {function.summary}"]
        interfaces += [line for form in forms_of(function) for line in interface(form)]
    public = [f"instar_{form.name}" for form in FORMS]
    public += [f"INSTAR_{name}" for names in CONSTANTS.values() for name in names]
    return Template(Path(__file__).with_name("instar.f90.in").read_text()).substitute(
        notice=NOTICE,
        public=listed("public :: ", ["instar_index", *public], 4),
        constants="\n".join(constants[1:]),
        interfaces="\n".join(interfaces[1:]),
    )
