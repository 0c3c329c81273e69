"""The conditions in the library's stubs, on Python's version and the platform.

jedi infers each one anew for every request, which took half of a completion's time.
"""

import re
from functools import cache
from types import SimpleNamespace
from typing import Any

from jedi.inference import flow_analysis
from jedi.inference.gradual.typeshed import TYPESHED_PATH

_OF_SYS_ALONE = re.compile(r"""(sys\.(version_info|platform)|and|or|not|"\w+"|[\d\s(),<>=!])+""")
_STUBS = f"{TYPESHED_PATH}/"
_infer = flow_analysis._check_if


@cache
def _status(condition: str, version: tuple[int, ...]) -> Any:
    """As in jedi, what depends on the platform may hold or not."""
    if not _OF_SYS_ALONE.fullmatch(condition):
        return None
    platforms = ["", *re.findall(r'"(\w+)"', condition)]
    systems = (SimpleNamespace(version_info=version, platform=platform) for platform in platforms)
    outcomes = {bool(eval(f"({condition})", {"sys": system})) for system in systems}
    return flow_analysis.UNSURE if len(outcomes) > 1 else flow_analysis.Status.lookup_table[outcomes.pop()]


def check(context: Any, condition: Any) -> Any:
    if str(context.get_root_context().py__file__()).startswith(_STUBS):
        version = tuple(context.inference_state.environment.version_info)
        if status := _status(condition.get_code(include_prefix=False), version):
            return status
    return _infer(context, condition)
