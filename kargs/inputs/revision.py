"""A git revision of the repository, written out so that it is read with its own headers."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from kargs.errors import UsageError
from kargs.frozen import Frozen, replace
from kargs.inputs.options import PATH_PREFIXES
from kargs.inputs.programs import Inputs

_SUBMODULE_MODE, _LINK_MODE = "160000", "120000"
# In a hook, git sets these for one repository and one working folder.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


class Checkout(Frozen):
    """`top` is the repository's own folder, and `copy` is where the revision's files are.

    What git ignores, and all that lies around the repository, is linked into the same place in
    the copy. So a generated header, `-I../sdk` and settings further up are found from both.
    """

    top: str
    copy: str
    missing_submodules: tuple[str, ...] = ()
    """The folders of those that lack the commit which the revision records."""

    @property
    def working_folder(self) -> str:
        """The caller's, as it is in the copy."""
        return self.path_in_copy(".") or self.copy

    def path_in_copy(self, path: str) -> str | None:
        """None for a path outside the repository."""
        whole = Path(os.path.abspath(path))
        # Links are followed only as far as the repository. In the copy they may lead elsewhere.
        for start in (*reversed(whole.parents), whole):
            if is_inside(str(start), self.top):
                below_top = os.path.relpath(os.path.realpath(start), self.top)
                return os.path.normpath(Path(self.copy, below_top, whole.relative_to(start)))
        return None

    def inputs_in_copy(self, inputs: Inputs) -> Inputs:
        """The same options, for reading in the copy's working folder."""
        settings = inputs.settings
        if isinstance(settings, str):
            copied = self.path_in_copy(settings)
            if copied and not os.path.exists(copied):  # The settings are newer than the revision.
                self.borrow(settings)
            settings = copied or os.path.abspath(settings)
        return replace(inputs, options=tuple(map(self._option, inputs.options)), settings=settings)

    def borrow(self, path: str) -> None:
        """Put a file of the working tree in place of the revision's."""
        copied = self.path_in_copy(path)
        if copied and is_inside(copied, self.copy):  # A write must not go through a link.
            try:
                os.makedirs(os.path.dirname(copied), exist_ok=True)
                shutil.copyfile(path, copied)
            except OSError as error:
                raise UsageError(f"cannot copy {path}: {error.strerror}") from None

    def link_untracked(self, *filters: str) -> None:
        """Link the files that git does not track. `filters` are options of `git ls-files`."""
        listing = ("ls-files", "-z", "--others", "--exclude-standard", "--directory", *filters)
        for name in _entries(_git(self.top, *listing)):
            _link(Path(self.top, name), Path(self.copy, name), self.copy)

    def _option(self, option: str) -> str:
        """A folder or file that the revision lacks is read where it is."""
        for prefix in PATH_PREFIXES:
            if option.startswith(prefix) and os.path.exists(path := option.removeprefix(prefix)):
                copied = self.path_in_copy(path)
                if not (copied and os.path.exists(copied)):
                    return prefix + os.path.abspath(path)
                is_same = copied == os.path.normpath(os.path.join(self.working_folder, path))
                return option if is_same else prefix + copied
        return option.replace(self.top + os.sep, self.copy + os.sep)  # A -D may hold a path.


def is_inside(path: str, real_folder: str) -> bool:
    """Whether the path leads into the folder, once its links are followed."""
    return Path(os.path.realpath(path)).is_relative_to(real_folder)


@contextmanager
def checked_out(revision: str, near: str) -> Iterator[Checkout]:
    """The revision of the repository that holds the path `near`. Raises `UsageError`."""
    top = _repository_of(near)
    tree = _tree_of(top, revision)
    if not tree:
        hint = "in a shallow clone, fetch it first"
        raise UsageError(f"git knows no revision '{revision}' in {top}; {hint}")
    try:
        scratch = TemporaryDirectory(prefix="kargs-")
    except OSError as error:
        raise UsageError(f"cannot write out '{revision}': {error.strerror}") from None
    with scratch:
        copy = Path(os.path.realpath(scratch.name), "revision", *Path(top).parts[1:])
        checkout = Checkout(top, str(copy))
        try:
            missing = _write_tree(checkout, top, tree, os.path.join(scratch.name, "index"))
            os.makedirs(checkout.working_folder, exist_ok=True)
        except (OSError, UsageError) as error:
            message = f"cannot write out '{revision}' in {os.path.dirname(scratch.name)}: {error}"
            raise UsageError(message) from None
        checkout.link_untracked("--ignored")
        for above, above_copy in zip(Path(top).parents, copy.parents, strict=False):
            with suppress(OSError):  # The folder may be closed to us.
                for name in os.listdir(above):
                    with suppress(OSError):  # One name is taken by the way down to the copy.
                        os.symlink(above / name, above_copy / name)
        yield replace(checkout, missing_submodules=tuple(missing))


def _repository_of(path: str) -> str:
    """A revision is of the repository that the user is in, even for a path in its submodule."""
    folder = os.path.abspath(path)
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    top = outer = _folder_from_git(folder, "--show-toplevel")
    while outer and not is_inside(".", outer):
        outer = _folder_from_git(outer, "--show-superproject-working-tree")
    return outer or top


def _folder_from_git(folder: str, question: str) -> str:
    answer = _git(folder, "rev-parse", question).rstrip("\n")
    return answer and os.path.realpath(answer)


def _tree_of(repository: str, revision: str) -> str | None:
    with suppress(UsageError, ValueError):  # No argument of a process can hold a NUL.
        name = f"{revision}^{{tree}}"
        return _git(repository, "rev-parse", "--verify", "--end-of-options", name).strip()
    return None


def _write_tree(checkout: Checkout, repository: str, tree: str, index: str) -> list[str]:
    """Returns the submodules that could not be written.

    With an index of its own, git leaves the user's index and working tree alone.
    """
    folder = checkout.path_in_copy(repository) or checkout.copy
    os.makedirs(folder, exist_ok=True)
    variables = {"GIT_INDEX_FILE": index, "GIT_LFS_SKIP_SMUDGE": "1"}
    whole = ("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false")
    _git(repository, *whole, "read-tree", tree, **variables)
    _git(repository, *whole, "checkout-index", "--all", f"--prefix={folder}/", **variables)
    missing = []
    for entry in _entries(_git(repository, "ls-files", "--stage", "-z", **variables)):
        facts, _, name = entry.partition("\t")
        mode, commit, _ = facts.split()
        original, copied = os.path.join(repository, name), os.path.join(folder, name)
        if mode == _LINK_MODE and os.path.islink(copied):
            target = os.readlink(copied)
            if os.path.isabs(target) and (target_in_copy := checkout.path_in_copy(target)):
                os.unlink(copied)
                os.symlink(target_in_copy, copied)
        elif mode == _SUBMODULE_MODE and os.path.exists(os.path.join(original, ".git")):
            if inner_tree := _tree_of(original, commit):
                missing += _write_tree(checkout, original, inner_tree, index)
            else:
                missing.append(original)
    return missing


def _link(original: Path, link: Path, copy: str) -> None:
    """Where the copy has a folder already, that gets links to what it lacks."""
    if not is_inside(str(link.parent), copy):
        return
    with suppress(OSError):  # Windows may allow no links. A header is then reported as not found.
        if not os.path.lexists(link):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(original)
        elif link.is_dir() and not link.is_symlink():
            for entry in original.iterdir():
                _link(entry, link / entry.name, copy)


def _entries(listing: str) -> list[str]:
    return listing.split("\0")[:-1]


def _git(folder: str, *arguments: str, **variables: str) -> str:
    inherited = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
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
        reason = said.removeprefix("fatal: ") or f"it ended with status {done.returncode}"
        raise UsageError(f"git failed in {folder}: {reason}")
    return os.fsdecode(done.stdout)
