"""From a card's images to its verdict, the same for the station, replay, the console and teaching."""
