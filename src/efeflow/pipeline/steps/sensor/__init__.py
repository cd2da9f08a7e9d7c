"""The steps of the sensor study."""
