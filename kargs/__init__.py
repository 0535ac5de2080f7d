"""What an OpenCL kernel's arguments are, from source, with no device and no compiler."""

__version__ = "0.1.0"

# Names load on first use, so that the command can start its worker before anything else.
# __init__.pyi lists them again for type checkers.
_EXPORTS = {
    "api": "build load loads load_all load_device check diff diff_against"
    " bind bindgen emit_ir add_metadata to_manifest",
    "queries": "ArgInfoError",
    "bindings.kernels": "Kernels CheckedKernel",
    "inputs.device": "Device",
    "errors": "KargsError BuildError UsageError UnknownNameError UnknownKernelError",
    "model": "Program Kernel Argument Attributes Type Record Field Build Diagnostic Location",
    "inputs.files": "Limits",
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name not in _MODULES:
        raise AttributeError(f"module 'kargs' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"kargs.{_MODULES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
