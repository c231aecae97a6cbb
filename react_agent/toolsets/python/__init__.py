"""A user's own functions and LangChain tools."""
