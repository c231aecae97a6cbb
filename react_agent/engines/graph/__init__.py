"""The tool-calling engine, on LangGraph."""
