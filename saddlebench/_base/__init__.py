"""What every other package may use: errors, arrays, JSON values, specs and digests of source."""
