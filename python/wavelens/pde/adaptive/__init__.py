"""The default method, which needs no tuning. docs/adaptive.md explains it step by step."""
