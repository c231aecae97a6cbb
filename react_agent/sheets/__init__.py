"""Users' lists, tables and workbooks: reading them, and writing them back with results."""
