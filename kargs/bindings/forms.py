"""Which of a kernel's types a host can hold exactly, and as what."""

from collections.abc import Mapping

from kargs.model import SCALARS, Record, Type, built_in_type

_INTEGERS = {(each.size, each.signed): each for each in SCALARS.values() if each.kind == "integer"}


class NoHostForm(Exception):
    """Its text says why, and names the type."""


class Unknown(NoHostForm):
    """The input does not say enough about the type."""


def host_form(found: Type | None, records: Mapping[str, Record]) -> Type:
    """The type made only of fixed-size scalars, vectors, bool, records, and arrays of these."""
    if found is None:
        raise Unknown("the input does not record its type")
    form: Type | None = None
    match found.kind:
        case "bool":
            form = Type("bool", "bool", 1, 1)
        case "integer" if found.signed is None:
            raise Unknown("the input does not record whether it is signed")
        case "integer":
            form = _INTEGERS.get((found.size, found.signed))
        case "pointer" | "reference":
            form = _INTEGERS.get((found.size, False))
        case "float":
            form = SCALARS.get(found.name or "")
        case "vector":
            form = built_in_type(f"{host_form(found.element, records).name}{found.length}")
        case "atomic":
            form = host_form(found.element, records)
        case "array":
            element, length = host_form(found.element, records), found.length or 0
            size = length * (element.size or 0)
            if size == (found.size or 0):
                return Type("array", None, size, element.align, element=element, length=length)
        case "struct" | "union" | "enum":
            if found.size is None or found.name not in records:
                raise Unknown(f"the input does not hold the layout of '{found}'")
            record = records[str(found.name)]
            integer = host_form(found.element, records) if found.kind == "enum" else None
            form = Type(record.kind, found.name, record.size, record.align, element=integer)
        case "other" if found.size is None:
            raise Unknown(f"the input does not say what '{found}' is")
    if form is None or form.size != found.size:
        raise NoHostForm(f"'{found}' has no faithful host form")
    return form


def dimensions(form: Type) -> tuple[Type, list[int]]:
    """An array's innermost element, and its lengths from the outside in."""
    lengths = []
    while form.kind == "array" and form.element:
        lengths.append(form.length or 0)
        form = form.element
    return form, lengths
