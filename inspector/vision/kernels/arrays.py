"""Array types. Each names its element type and dimensions, from which a kernel gets its signature."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

GreyImage = Annotated[NDArray[np.uint8], "uint8", 2]
Ints = Annotated[NDArray[np.int64], "int64", 1]
Floats = Annotated[NDArray[np.float32], "float32", 1]
Floats2 = Annotated[NDArray[np.float32], "float32", 2]
Floats3 = Annotated[NDArray[np.float32], "float32", 3]
