"""Telling Gymnasium of the environment without importing it, which takes longer than a step."""

import sys

TYPE_CHECKING = False  # As `typing.TYPE_CHECKING`, without the import.
if TYPE_CHECKING:
    from collections.abc import Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType

ENV_ID = "pixelide/Task-v0"
_GYMNASIUM = "gymnasium"


def _register() -> None:
    import gymnasium

    if ENV_ID not in gymnasium.registry:
        # Frames and files repeat, but a trace's path and the order of the IDE's events need not.
        gymnasium.register(ENV_ID, entry_point="pixelide.env.gym:Env", nondeterministic=True)


class _Watcher:
    """Lets the other finders find Gymnasium, and registers once their loader has run it.

    It stays among them: taking it out would make an import in another thread skip a finder.
    """

    def find_spec(
        self, name: str, path: "Sequence[str] | None" = None, target: "ModuleType | None" = None
    ) -> "ModuleSpec | None":
        if name != _GYMNASIUM:
            return None
        later = [
            each for each in sys.meta_path[sys.meta_path.index(self) + 1 :] if hasattr(each, "find_spec")
        ]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec and spec.loader:
            run = spec.loader.exec_module

            def run_and_register(module: "ModuleType") -> None:
                run(module)
                if module.__name__ == _GYMNASIUM:  # A loader may serve many.
                    _register()

            spec.loader.exec_module = run_and_register  # type: ignore[method-assign]
        return spec


def register() -> None:
    """Now if Gymnasium is loaded, and otherwise as soon as it is."""
    if _GYMNASIUM in sys.modules:
        _register()
    else:
        sys.meta_path.insert(0, _Watcher())
