"""What `verify` and `bench` print."""
