"""A user's Python file, with the modules beside it that it imports."""

import hashlib
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from ocd_benchmarks.runs.targets import file_hash
from ocdgen.errors import OcdError


class UserFile:
    """Its modules are known to Python only while its code runs, so two models may each have a `utils.py`.

    The same goes for its working folder, which a script may change.
    """

    def __init__(self, path: Path) -> None:
        if not path.is_file() or path.suffix.lower() != ".py":
            raise OcdError(f"There is no Python file at {path}. Give FILE.py:FUNCTION, such as mine.py:predict.")
        self._path, self._module = path, ModuleType(path.stem)
        self._module.__file__ = str(path)
        self._own, self._working_folder = {path.stem: self._module}, Path.cwd()
        with self.running():
            exec(compile(path.read_bytes(), path, "exec"), vars(self._module))  # A .pyc file can be stale.
        files = sorted(Path(file) for module in self._own.values() if (file := getattr(module, "__file__", None)))
        self.code_hash = hashlib.sha256("".join(map(file_hash, files)).encode()).hexdigest()

    def function(self, name: str) -> Callable[..., Any]:
        if not callable(function := getattr(self._module, name, None)):
            raise OcdError(f"{self._path} has no function {name!r}. Define {name}(images, boxes) there.")
        return function

    @contextmanager
    def running(self) -> Iterator[None]:
        """Its code runs inside this. Whatever that raises becomes one line that says where."""
        folder, before, arguments = str(self._path.parent), set(sys.modules), sys.argv
        sys.path.insert(0, folder)
        sys.argv = [str(self._path)]  # A script may parse its own.
        for name, module in self._own.items():
            sys.modules.setdefault(name, module)
        try:
            with chdir(self._working_folder):
                yield
                self._working_folder = Path.cwd()
        except (Exception, SystemExit) as error:
            own = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(self._path)]
            where = f"{self._path.name}, line {own[-1].lineno}" if own else self._path.name
            problem = " ".join(f"{type(error).__name__}: {error}".split()).rstrip(".")
            raise OcdError(f"{where}: {problem}. Correct that, and run the command again.") from error
        finally:
            sys.argv = arguments
            with suppress(ValueError):
                sys.path.remove(folder)
            new = set(sys.modules) - before
            packages = {name for name in new if "." not in name and self._lies_beside(sys.modules[name])}
            self._own |= {name: sys.modules.pop(name) for name in new if name.partition(".")[0] in packages}

    def _lies_beside(self, module: ModuleType) -> bool:
        attributes = getattr(module, "__dict__", {})
        places = attributes.get("__path__") or [attributes.get("__file__")]
        return any(place and Path(place).parent == self._path.parent for place in places)
