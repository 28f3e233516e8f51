"""The functions of table.py, parsed, as they are exported."""

from typing import NamedTuple

from table import FUNCTIONS, WIDTHS, Function

NOTICE = "Generated from ccore/capi/table.py. Do not edit."
LINE_LENGTH = 100


class Parameter(NamedTuple):
    is_const: bool
    base: str
    stars: str
    name: str

    def in_cython(self) -> str:
        const = "const " if self.is_const else ""
        return f"{const}{self.base}{self.stars} {self.name}"

    def in_c(self) -> str:
        """As Cython spells the signatures with which `instar_import` compares the header's."""
        const = " const" if self.is_const else ""
        return f"{self.base.replace('Py_ssize_t', 'instar_index')}{const} {self.stars}{self.name}"


class Form(NamedTuple):
    """A function for one width, or with `real` None for both."""

    function: Function
    name: str
    real: str | None
    parameters: list[Parameter]

    @property
    def result(self) -> Parameter:
        return parse(f"{self.function.result} {self.name}")


def parse(declaration: str) -> Parameter:
    *qualifiers, type_name, name = declaration.split()
    base = type_name.rstrip("*")
    return Parameter(qualifiers == ["const"], base, type_name.removeprefix(base), name)


def forms_of(function: Function) -> list[Form]:
    parameters = [parse(each) for each in function.parameters.split(",") if each]
    if all(each.base != "real" for each in parameters):
        return [Form(function, function.name, None, parameters)]
    forms = []
    for suffix, real in WIDTHS.items():
        typed = [each._replace(base=real) if each.base == "real" else each for each in parameters]
        forms.append(Form(function, f"{function.name}_{suffix}", real, typed))
    return forms


def wrap(items: list[str], indent: int, length: int = LINE_LENGTH) -> list[str]:
    """Indented lines of items, each followed by a comma."""
    lines: list[str] = []
    for item in items:
        if lines and len(f"{lines[-1]} {item},") <= length:
            lines[-1] += f" {item},"
        else:
            lines.append(f"{' ' * indent}{item},")
    return lines


FORMS = [form for function in FUNCTIONS for form in forms_of(function)]
