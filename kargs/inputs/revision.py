"""A git revision of the repository, written out so that it is read with its own headers."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from kargs.errors import UsageError
from kargs.frozen import Frozen, replace
from kargs.inputs.options import PATH_PREFIXES
from kargs.inputs.programs import Inputs

_SUBMODULE_MODE = b"160000"


class Checkout(Frozen):
    """`top` is the repository's own folder, and `copy` is where the revision's files are."""

    top: str
    copy: str

    def path_in_copy(self, path: str) -> str | None:
        """None for a path outside the repository."""
        folder, name = os.path.split(os.path.abspath(path))
        # A link in the repository is followed in the copy, where it may lead elsewhere.
        for whole in (os.path.join(os.path.realpath(folder), name), os.path.realpath(path)):
            relative = os.path.relpath(whole, self.top)
            if relative.partition(os.sep)[0] != os.pardir:
                return os.path.normpath(os.path.join(self.copy, relative))
        return None

    def inputs_in_copy(self, inputs: Inputs, folder: str) -> Inputs:
        """The same options, for reading in `folder` of the copy."""
        options = tuple(self._option(option, folder) for option in inputs.options)
        settings = inputs.settings
        if isinstance(settings, str):
            copied = self.path_in_copy(settings)
            if copied and not os.path.exists(copied):  # The settings are newer than the revision.
                os.makedirs(os.path.dirname(copied), exist_ok=True)
                shutil.copyfile(settings, copied)
            settings = copied or os.path.abspath(settings)
        return replace(inputs, options=options, settings=settings)

    def _option(self, option: str, folder: str) -> str:
        """What the revision lacks, such as a generated header, is read where it is."""
        for prefix in PATH_PREFIXES:
            if option.startswith(prefix) and os.path.exists(path := option.removeprefix(prefix)):
                copied = self.path_in_copy(path)
                if not (copied and os.path.exists(copied)):
                    return prefix + os.path.abspath(path)
                is_same = copied == os.path.normpath(os.path.join(folder, path))
                return option if is_same else prefix + copied
        return option.replace(self.top + os.sep, self.copy + os.sep)  # A -D may hold a path.


@contextmanager
def checked_out(revision: str, near: str) -> Iterator[Checkout]:
    """The revision of the repository that holds the path `near`. Raises `UsageError`."""
    folder = os.path.abspath(near)
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    top = os.path.realpath(os.fsdecode(_git(folder, "rev-parse", "--show-toplevel").rstrip(b"\n")))
    try:
        tree = _git(top, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{tree}}")
    except UsageError:
        hint = "in a shallow clone, fetch it first"
        raise UsageError(f"git knows no revision '{revision}' in {top}; {hint}") from None
    try:
        scratch = TemporaryDirectory(prefix="kargs-")
    except OSError as error:
        raise UsageError(f"cannot write out '{revision}': {error.strerror}") from None
    with scratch:
        copy = os.path.join(os.path.realpath(scratch.name), "revision")
        _write_tree(top, tree.decode().strip(), copy, os.path.join(scratch.name, "index"))
        yield Checkout(top, copy)


def _write_tree(repository: str, tree: str, folder: str, index: str) -> None:
    """With an index of its own, git leaves the user's index and working tree alone."""
    variables = {"GIT_INDEX_FILE": index, "GIT_LFS_SKIP_SMUDGE": "1"}
    whole = ("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false")
    _git(repository, *whole, "read-tree", tree, **variables)
    _git(repository, *whole, "checkout-index", "--all", f"--prefix={folder}/", **variables)
    for entry in _git(repository, "ls-files", "--stage", "-z", **variables).split(b"\0"):
        if entry.startswith(_SUBMODULE_MODE):
            facts, _, name = os.fsdecode(entry).partition("\t")
            submodule = os.path.join(repository, name)
            if os.path.exists(os.path.join(submodule, ".git")):
                _write_tree(submodule, facts.split()[1], os.path.join(folder, name), index)


def _git(folder: str, *arguments: str, **variables: str) -> bytes:
    # In a hook, git sets these for one repository and one working folder.
    inherited = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=inherited | variables,
        )
    except OSError as error:
        raise UsageError(f"--against needs git: {error.strerror}") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise UsageError(f"git failed in {folder}: {said.removeprefix('fatal: ')}")
    return done.stdout
