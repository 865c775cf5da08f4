"""What a plugin writes, and what it is handed."""
