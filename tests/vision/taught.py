"""Models that several tests share, taught once in a process."""

from functools import cache

from calibration.scans import scans_in
from calibration.trainer import train
from inspector.api import Inspector


def inspector_of(training, method):
    """Both methods share everything but the classifier."""
    return Inspector(training.using(method))


@cache
def taught_on(folder):
    return train(scans_in(folder))
