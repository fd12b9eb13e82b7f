"""From a strip to characters: level it, cut the cells, and classify them."""
