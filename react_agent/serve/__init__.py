"""Serving to other programs: the book tools over MCP, and the workbench to a browser."""
