"""Which functions of `so.tl` are detectors: those that store a result, and so take `key_added`."""

import inspect

from standout import tl


def detector_options(name: str) -> dict[str, inspect.Parameter]:
    """The keyword options of the detector `name`; empty if there is no such detector."""
    parameters = inspect.signature(getattr(tl, name)).parameters if name in dir(tl) else {}
    options = {key: option for key, option in parameters.items() if option.kind is option.KEYWORD_ONLY}
    return options if "key_added" in options else {}


def detectors() -> list[str]:
    """Their names. This imports every one."""
    return [name for name in dir(tl) if detector_options(name)]
