"""One frame in, the whole card's reading out."""

from inspector.vision.card.card_reading import CardReading, PrintReading
from inspector.vision.kernels.arrays import GreyImage
from inspector.vision.model import Model
from inspector.vision.reader import Reader


class CardReader:
    """Reads frames with one model, without knowing what they should say."""

    def __init__(self, model: Model) -> None:
        self._readers = [(one.field, Reader(one.model)) for one in model.prints]

    def read(self, frame: GreyImage) -> CardReading:
        return CardReading(
            tuple([PrintReading(field, reader.read(frame)) for field, reader in self._readers])
        )
