"""How long tf-lint takes beside other linters, and how that grows with the code."""
