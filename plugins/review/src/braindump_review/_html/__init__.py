"""The two HTML pages: the report, and the transcript of a session.

Python works out the figures, and `templates` lays them out. Each page has a style sheet and a
script of its own name, which are copied into it. The scripts only add conveniences.
"""
