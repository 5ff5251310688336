"""TensorFlow calls the NumPy functions back, so this binding generates and builds nothing of its own."""
