"""Models that several tests share, taught once in a process."""

from dataclasses import replace
from functools import cache

from calibration.scans import scans_in
from calibration.trainer import train
from inspector.api import Inspector


def inspector_of(training, method):
    """Both methods share everything but the classifier."""
    return Inspector(replace(training.model, classifier=getattr(training.classifiers, method)))


@cache
def taught_on(folder):
    return train(scans_in(folder))
