"""The contours of calls: tracing, measuring and comparing them."""
