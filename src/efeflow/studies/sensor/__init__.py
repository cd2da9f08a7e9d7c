"""The sensor study: a binary state, unreliable sensors, and strategies that differ in what they assume."""
