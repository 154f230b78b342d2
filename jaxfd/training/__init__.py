"""One run as pure functions, and the loop that drives many of them."""
