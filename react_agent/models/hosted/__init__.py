"""Models behind an API, reached through LangChain."""
