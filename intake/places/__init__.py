"""Where things are: the gazetteer, the wards, and what the map draws."""
