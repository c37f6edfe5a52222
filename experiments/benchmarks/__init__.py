"""What `make bench` measures. Each benchmark yields the rows of a table."""
