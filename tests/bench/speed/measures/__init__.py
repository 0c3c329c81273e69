"""Each module has `measure`, which gives raw results, and `rows` and `details`, which read them as JSON."""
