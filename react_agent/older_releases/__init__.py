"""What earlier releases stored, and how it is read today.

A database migrates by the SQL steps that stand beside its tables, and a result sheet by
`older_sheets.py` beside its command.
"""
