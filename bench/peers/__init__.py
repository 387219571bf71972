"""Other libraries on the same problems, each used as its documentation advises."""
