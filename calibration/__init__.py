"""The offline trainer and its two estimators, which load scikit-learn only when first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from calibration.discriminant import QRDiscriminant
    from calibration.selector import ContributionSelector

__all__ = ["ContributionSelector", "QRDiscriminant"]

_MODULES = {"ContributionSelector": "calibration.selector", "QRDiscriminant": "calibration.discriminant"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
