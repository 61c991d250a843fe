"""Shell text in, commands out. Executes nothing and knows nothing of hooks."""
