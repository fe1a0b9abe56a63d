"""One command at work: its request, its runs, and storing what they gave."""
