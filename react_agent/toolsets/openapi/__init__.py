"""The operations of an OpenAPI 3 document, as tools."""
