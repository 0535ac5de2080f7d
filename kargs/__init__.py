"""What an OpenCL kernel's arguments are, from source, with no device and no compiler."""

__version__ = "0.1.0"

# Names load on first use: the command starts its worker before anything else is imported.
_EXPORTS = {
    "api": ("load", "loads", "load_all"),
    "errors": ("KargsError", "BuildError", "UsageError", "UnknownKernelError"),
    "model": (
        *("Program", "Kernel", "Argument", "Attributes", "Type", "Record", "Field"),
        *("Build", "Diagnostic", "Location"),
    ),
    "request": ("Limits",),
}
__all__ = [name for names in _EXPORTS.values() for name in names]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from kargs.api import load as load
else:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        for module, names in _EXPORTS.items():
            if name in names:
                globals()[name] = value = getattr(import_module(f"kargs.{module}"), name)
                return value
        raise AttributeError(f"module 'kargs' has no attribute {name!r}")
