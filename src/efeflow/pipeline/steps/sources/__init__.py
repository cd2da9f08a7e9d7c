"""Steps of the sources study."""
