"""Plumbing that any program needs: errors, text, threads, HTTP and environment variables."""
