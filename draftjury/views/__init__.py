"""Each table and sentence, defined once for the terminal and the pages."""
