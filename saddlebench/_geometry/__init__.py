"""The sets that x and y live in, and the steps within them."""
