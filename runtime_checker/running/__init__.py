"""Starts the user's program with the probe inside, and sees it to its end."""
