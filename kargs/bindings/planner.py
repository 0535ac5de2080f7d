"""Making the plan of some programs' bindings, for one language."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from kargs.bindings.forms import NoHostForm, Unknown, host_form
from kargs.bindings.merge import Merged, file_name, merge
from kargs.bindings.names import Language, Scope, comment, told_apart
from kargs.bindings.plan import Enum, Layout, Member, Parameter, Plan, Setter
from kargs.errors import BuildError
from kargs.frozen import replace
from kargs.model import (
    ADDRESS_SIZED,
    Argument,
    Diagnostic,
    Field,
    Kernel,
    Location,
    Program,
    Record,
    Severity,
    Type,
)

# No larger object fits a 32-bit host, or a NumPy dtype.
_MOST_BYTES = 2**31 - 1


def make_plan(programs: Sequence[Program], language: Language, prefix: str) -> Plan:
    """Raises `BuildError`, naming every type that has no faithful host form."""
    files = tuple(dict.fromkeys(comment(file_name(program)) for program in programs))
    return _Planner(merge(programs), language, prefix).plan(files)


class _Planner:
    def __init__(self, merged: Merged, language: Language, prefix: str) -> None:
        self._records, self._kernels, self._incomplete = merged
        self._language, self._prefix = language, prefix
        self._file_scope = Scope(language.file_scope, language.unicode)
        self._diagnostics: list[Diagnostic] = []
        self._address_bits: int | None = None
        # An enum's record does not give its integer type. Each use of the enum does.
        self._enum_integers: dict[str, Type] = {}

    def plan(self, files: tuple[str, ...]) -> Plan:
        records = self._named_records()
        enumerators = [(name, key) for key, each in records.items() for name, _ in each.enumerators]
        aliases = [alias for record in records.values() for alias in record.aliases]
        given = iter(self._global_names([*records, *told_apart(enumerators), *aliases]))
        names = {key: next(given) for key in records}
        constants = {
            key: tuple((next(given), value) for _, value in record.enumerators)
            for key, record in records.items()
        }
        alias_names = {
            key: tuple(next(given) for _ in each.aliases) for key, each in records.items()
        }

        layouts = [
            self._layout(key, names[key])._replace(aliases=alias_names[key])
            for key, record in records.items()
            if record.kind != "enum"
        ]
        setters = self._setters()
        if errors := [each for each in self._diagnostics if each.severity == "error"]:
            raise BuildError(dict.fromkeys(errors))
        enums = [
            Enum(names[key], self._enum_integers[key], constants[key], alias_names[key])
            for key in records
            if key in self._enum_integers
        ]
        contents = tuple(enums), tuple(layouts), setters
        return Plan(
            files, self._prefix, *contents, names, self._address_bits, tuple(self._diagnostics)
        )

    def _named_records(self) -> dict[str, Record]:
        """All but the types of anonymous members, which are written where they stand."""
        anonymous = {
            field.type.record
            for record in self._records.values()
            for field in record.fields
            if field.name is None and str(field.type.record).rpartition(".")[2].isdigit()
        }
        used = [each.type for _, kernel in self._kernels for each in kernel.arguments]
        for record in self._records.values():
            used += [field.type for field in record.fields if not self._is_inline(field)]
        for found in used:  # An edited manifest may use such a type by name too.
            while found:
                anonymous.discard(found.record)
                found = found.element
        return {key: each for key, each in self._records.items() if key not in anonymous}

    def _global_names(self, wanted: list[str]) -> list[str]:
        return self._file_scope.all([self._prefix + name for name in wanted])

    def _layout(self, key: str, name: str) -> Layout:
        """Name the fields at once: those of anonymous members share the record's scope."""
        scope = Scope(self._language.field, self._language.unicode)
        fields = list(self._leaves(key))
        if any(map(self._is_inline, self._records[key].fields)) and self._language.field:
            scope.one(name)  # In C++, no field of an anonymous member may have the record's name.
        wanted = [field.name or f"field{index}" for index, field in enumerate(fields)]
        # The last field gets a shared name, since a class's own field hides its base's.
        given = scope.all(wanted[::-1])
        return self._lay_out(key, name, scope, reversed(given))

    def _lay_out(self, key: str, name: str, scope: Scope, names: Iterator[str]) -> Layout:
        record, members, end = self._records[key], list[Member](), 0
        size, align = record.size or 0, record.align or 1

        def pad(start: int, stop: int) -> None:
            if stop > start:
                members.append(Member(scope.one(f"_pad{start}"), start, stop - start, None))

        with self._reporting(f"{record.kind} '{key}'", record.location):
            if record.align is None:
                raise Unknown("the input does not record its alignment")
            if not 0 < size <= _MOST_BYTES or size % align:
                raise NoHostForm(f"a record of {size} bytes has no faithful host form")
        for index, field in enumerate(self._flattened_fields(key)):
            label = scope.one(f"anon{index}") if self._is_inline(field) else next(names)
            with self._reporting(f"field '{field.name or label}' of '{key}'", field.location):
                form: Type | Layout
                if field.bits:
                    raise NoHostForm("a bit-field has no faithful host form")
                if self._is_inline(field):
                    inner = self._file_scope.one(f"{name}_{label}")
                    form = self._lay_out(str(field.type.record), inner, scope, names)
                else:
                    form = self._form(field.type)
                stop, natural = field.offset + (form.size or 0), form.align or 1
                if stop > size or (field.offset if record.kind == "union" else field.offset < end):
                    raise NoHostForm("overlapping fields have no faithful host form")
                pad(end, field.offset)
                misaligned = bool(field.offset % natural) or natural > align
                note = _note(field.type)
                members.append(Member(label, field.offset, form.size or 0, form, misaligned, note))
                end = max(end, stop)
        if end < size:
            pad(0 if record.kind == "union" else end, size)
        return Layout(record.kind, name, size, align, tuple(members))

    def _is_inline(self, field: Field) -> bool:
        """Whether it is an anonymous member or a base class."""
        held = field.type.kind in ("struct", "union") and field.type.name in self._records
        return field.name is None and held and field.type.size is not None

    def _flattened_fields(self, key: str, offset: int = 0) -> Iterator[Field]:
        """A record's fields, with those of its bases and of anonymous members of its own kind."""
        for field in self._records[key].fields:
            if self._is_inline(field) and field.type.kind == self._records[key].kind:
                yield from self._flattened_fields(str(field.type.record), offset + field.offset)
            else:
                yield replace(field, offset=offset + field.offset)

    def _leaves(self, key: str) -> Iterator[Field]:
        for field in self._records[key].fields:
            yield from self._leaves(str(field.type.record)) if self._is_inline(field) else [field]

    def _setters(self) -> tuple[Setter, ...]:
        labels = [label for label, _ in self._kernels]
        if self._language.kernels_are_methods:
            names = Scope(self._language.parameter, self._language.unicode).all(labels)
        else:
            names = self._global_names([f"{label}_set_args" for label in labels])
        sizes = [
            self._global_names([f"{label}_local_size"])[0]
            if kernel.attributes.reqd_work_group_size
            else None
            for label, kernel in self._kernels
        ]
        lists = [self._parameters(kernel) for _, kernel in self._kernels]
        if not self._language.kernels_are_methods:
            lists = self._with_setter_names(labels, lists)
        return tuple(map(Setter, names, (kernel for _, kernel in self._kernels), lists, sizes))

    def _with_setter_names(
        self, labels: list[str], lists: list[tuple[Parameter, ...]]
    ) -> list[tuple[Parameter, ...]]:
        """These are named last, so that one never takes the name of anything else."""
        wanted = [
            f"{label}_set_{each.argument.name or f'arg{index}'}"
            for label, parameters in zip(labels, lists, strict=True)
            for index, each in enumerate(parameters)
        ]
        given = iter(self._global_names(wanted))
        return [tuple(p._replace(setter_name=next(given)) for p in each) for each in lists]

    def _parameters(self, kernel: Kernel) -> tuple[Parameter, ...]:
        language, arguments = self._language, kernel.arguments
        unhidden = () if language.parameters_hide_constants else self._file_scope.taken
        scope = Scope(lambda name: language.parameter(name) or name in unhidden, language.unicode)
        in_bytes = "" if language.kernels_are_methods else "_bytes"
        names = scope.all(
            [
                (each.name or f"arg{index}") + (in_bytes if each.kind == "local" else "")
                for index, each in enumerate(arguments)
            ]
        )
        if any(each.name is None for each in arguments):
            message = f"the input does not record the argument names of '{kernel.name}'"
            self._report("warning", f"{message}: they are numbered, from arg0", kernel.location)
        return tuple(
            Parameter(name, each, self._argument_form(kernel, each, name), _declaration(each, name))
            for name, each in zip(names, arguments, strict=True)
        )

    def _argument_form(self, kernel: Kernel, argument: Argument, name: str) -> Type | None:
        what = f"argument '{argument.name or name}' of '{kernel.name}'"
        location = argument.location or kernel.location
        with self._reporting(what, location):
            if argument.kind is None:
                raise Unknown("the input does not record what kind of argument it is")
            if argument.kind == "value":
                return self._form(argument.type)
            pointee = argument.type and argument.type.element
            if argument.kind not in ("buffer", "local") or (pointee and pointee.kind == "void"):
                return None
            try:
                return self._form(pointee)
            except Unknown as why:  # The buffer can still be passed, unchecked.
                message = f"elements of {what} cannot be checked: {why}"
                if not pointee or pointee.record not in self._incomplete:
                    self._report("warning", message, location)
        return None

    def _form(self, found: Type | None) -> Type:
        form = host_form(found, self._records)
        while found:
            if found.kind in ("pointer", "reference") or found.name in ADDRESS_SIZED:
                self._address_bits = found.size and found.size * 8
            if found.kind == "enum" and found.element:
                self._enum_integers[str(found.name)] = host_form(found.element, self._records)
            found = found.element
        return form

    @contextmanager
    def _reporting(self, what: str, location: Location | None) -> Iterator[None]:
        try:
            yield
        except NoHostForm as why:
            hint = (
                "generate the bindings from the source"
                if isinstance(why, Unknown)
                else "change the type, or choose other kernels with --kernel"
            )
            self._report("error", f"cannot bind {what}: {why}", location, hint)

    def _report(
        self, severity: Severity, message: str, location: Location | None, hint: str | None = None
    ) -> None:
        self._diagnostics.append(Diagnostic(severity, "host-form", message, hint=hint).at(location))


def _note(declared: Type) -> str:
    """The kernel's type for a field, where the host's does not show it."""
    while declared.kind == "array" and declared.element:
        declared = declared.element
    if declared.kind in ("pointer", "reference"):
        return comment(f"a device address: {declared}")
    hidden = declared.kind in ("bool", "atomic") or declared.name in ADDRESS_SIZED
    return comment(str(declared)) if hidden else ""


def _declaration(argument: Argument, name: str) -> str:
    """From the structured type: an unnamed struct's `type_name` holds its file's path."""
    words: list[str] = []
    if argument.kind in ("buffer", "local"):
        qualifiers = argument.type_qualifiers or ()
        const = "const" in qualifiers and argument.address_space != "constant"
        words = [str(argument.address_space), *["const"] * const]
    elif argument.access not in (None, "none"):
        words = [str(argument.access)]
    return comment(" ".join([*words, str(argument.type or "?"), argument.name or name]))
