"""What `kargs.build` returns: Python bindings that are joined to a built program."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NoReturn

from kargs.bindings import python
from kargs.bindings.plan import Plan
from kargs.bindings.planner import make_plan
from kargs.errors import BuildError, UnknownKernelError
from kargs.frozen import replace
from kargs.model import Kernel, Program
from kargs.text import did_you_mean, listed, printable

if TYPE_CHECKING:
    import numpy
    import pyopencl

# Code that was written for a `pyopencl.Kernel` finds these. None of them sets an argument.
_FROM_PYOPENCL = (
    "attributes", "context", "function_name", "get_arg_info", "get_info", "get_sub_group_info",
    "get_work_group_info", "num_args", "program", "set_scalar_arg_dtypes",
)  # fmt: skip


class CheckedKernel:
    """Call it as a `pyopencl.Kernel`. A wrong argument raises, and nothing is launched."""

    declaration: Kernel
    """Its arguments and attributes."""
    _method_name: str

    def __init__(self, thread: Any) -> None:
        self._thread = thread

    if TYPE_CHECKING:  # Each kernel has a subclass, whose `__call__` is its generated method.

        def __call__(self, *arguments: Any, **named: Any) -> pyopencl.Event: ...

    @property
    def cl_kernel(self) -> "pyopencl.Kernel":
        """The kernel that this thread's launches use. It checks nothing."""
        kernel: pyopencl.Kernel = self._thread.launchers[self._method_name].kernel
        return kernel

    if not TYPE_CHECKING:  # A type checker would take it to mean that any attribute exists.

        def __getattr__(self, name: str) -> NoReturn:
            hint = "; call the kernel, or use its cl_kernel" if name.startswith("set_arg") else ""
            raise AttributeError(f"a checked kernel has no attribute '{name}'{hint}")

    def __repr__(self) -> str:
        return repr(self.declaration)

    def _repr_html_(self) -> str:
        return self.declaration._repr_html_()


def _forwarded(name: str) -> property:
    return property(lambda kernel: getattr(kernel.cl_kernel, name))


for _name in _FROM_PYOPENCL:
    setattr(CheckedKernel, _name, _forwarded(_name))


class Bindings:
    """All that does not depend on one built program, and so can serve its next build too."""

    def __init__(self, program: Program) -> None:
        self.program = program
        plan, refusals = _plan_what_can_be(program)
        self.module = python.load(python.render(plan))
        self.classes: dict[str, type[CheckedKernel]] = {}
        methods = {setter.kernel.name: setter.name for setter in plan.setters}
        for kernel in program:
            members: dict[str, Any] = {"declaration": kernel}
            if method := methods.get(kernel.name):
                call = getattr(self.module.Kernels, method)
                call.__qualname__ = kernel.name  # Python's message for a missing argument has it.
                members |= {"_method_name": method, "__call__": call, "__doc__": call.__doc__}
            else:
                refuse = _raising(refusals[kernel.name])
                members |= {"_method_name": kernel.name, "__call__": refuse}
                members["cl_kernel"] = property(refuse)
            self.classes[kernel.name] = type(CheckedKernel.__name__, (CheckedKernel,), members)
        by_key: dict[str, numpy.dtype[Any]] = {}
        by_alias: dict[str, numpy.dtype[Any]] = {}
        self.enumerators: dict[str, int] = {}
        for key, record in program.records.items():
            if (dtype := vars(self.module).get(plan.names.get(key, ""))) is not None:
                by_key[key] = dtype
                by_alias.update(dict.fromkeys(record.aliases, dtype))
                self.enumerators.update(record.enumerators)
        self.dtypes = by_alias | by_key

    def differences(self, built: "pyopencl.Program") -> list[tuple[Kernel, str]]:
        """What the first launch of each kernel would be refused for."""
        found = []
        for signature in self.module._SIGNATURES.values():
            with suppress(ValueError):  # A kernel that cannot be created says so when it is used.
                kernel = self.module._kernel(built, signature.name)
                if difference := self.module._difference(built, kernel, signature):
                    found.append((self.program[signature.name], difference))
        return found


class Kernels:
    """The checked kernels of a built program, by attribute and by name.

    Its records' dtypes and its enumerators are attributes too. A kernel hides whatever else has
    its name.
    """

    program: Program
    """The program as kargs read it."""
    cl_program: "pyopencl.Program"
    dtypes: Mapping[str, "numpy.dtype[Any]"]
    """Each struct, union and enum, by its own name and its typedef names."""

    def __init__(self, bindings: Bindings, built: "pyopencl.Program") -> None:
        thread = bindings.module.Kernels(built)._thread
        kernels = {name: each(thread) for name, each in bindings.classes.items()}
        own = {"program": bindings.program, "cl_program": built}
        own["dtypes"] = MappingProxyType(bindings.dtypes)
        escaped = {each._method_name: each for each in kernels.values()}
        vars(self).update(bindings.enumerators | bindings.dtypes | own | escaped | kernels)
        self.__kernels, self.__program, self.__built = kernels, bindings.program, built

    def __getitem__(self, name: str) -> CheckedKernel:
        if name not in self.__kernels:
            raise UnknownKernelError(self.__no_kernel(name))
        return self.__kernels[name]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # Python and notebooks look for these, even before `__init__`.
            raise AttributeError(name)
        if hasattr(type(self.__built), name):
            raise AttributeError(f"'{name}' is pyopencl's; use cl_program.{name}")
        raise AttributeError(self.__no_kernel(name))

    def __contains__(self, name: object) -> bool:
        return name in self.__kernels

    def __iter__(self) -> Iterator[CheckedKernel]:
        return iter(self.__kernels.values())

    def __len__(self) -> int:
        return len(self.__kernels)

    def __repr__(self) -> str:
        names = f": {listed(self.__kernels)}" if self.__kernels else ""
        return printable(f"<Kernels of {self.__program.path}{names}>")

    def _repr_html_(self) -> str:
        return self.__program._repr_html_()

    def _ipython_key_completions_(self) -> list[str]:
        return list(self.__kernels)

    def __no_kernel(self, name: str) -> str:
        others = f"; it has {listed(self.__kernels) or 'none'}"
        near = did_you_mean(str(name), self.__kernels)
        return f"{self.__program.path} has no kernel '{name}'{near or others}"


def bound_interface(program: Program) -> str:
    """Equal for two programs if the same launches are right for both."""
    return python.render(_plan_what_can_be(program)[0])


def _plan_what_can_be(program: Program) -> tuple[Plan, dict[str, BuildError]]:
    """The plan of the kernels that can be bound, and the error for each that cannot."""
    refusals: dict[str, BuildError] = {}
    try:
        return make_plan([program], python.LANGUAGE, ""), refusals
    except BuildError:
        for kernel in program:
            try:
                make_plan([program.only([kernel.name])], python.LANGUAGE, "")
            except BuildError as error:
                refusals[kernel.name] = BuildError(replace(d, hint=None) for d in error.diagnostics)
    rest = program.only(kernel.name for kernel in program if kernel.name not in refusals)
    return make_plan([rest], python.LANGUAGE, ""), refusals


def _raising(error: BuildError) -> Any:
    def refuse(*arguments: Any, **named: Any) -> NoReturn:
        raise BuildError(error.diagnostics)

    return refuse
