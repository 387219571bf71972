"""Liu, Gerstoft, Bianco and Rao (2023). Section, table and figure numbers are theirs."""
