"""One line of the benchmark."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from anndata import AnnData


class FirstCall:
    """A method on an object that holds no results yet, so that the time of storing them counts in full."""

    def __init__(self, method: Callable[..., Any], adata: AnnData, **options: Any) -> None:
        self.method, self.adata, self.options = method, adata, options

    def prepare(self) -> Callable[[], Any]:
        fresh = AnnData(self.adata.X, obs=self.adata.obs.copy(), var=self.adata.var.copy())
        return partial(self.method, fresh, **self.options)


@dataclass(frozen=True)
class Case:
    """`ours` should be `goal` times as fast as `peer`, if it has one.

    `peer_scale` multiplies the peer's time where it ran on a share of the genes. `matrix` is the input,
    over which one pass is timed.
    """

    name: str
    data: str
    ours: Callable[[], Any] | FirstCall
    peer_name: str
    peer: Callable[[], Any] | None
    goal: float = 2
    peer_scale: float = 1
    matrix: Any = None
