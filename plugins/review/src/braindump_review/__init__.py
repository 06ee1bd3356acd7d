"""The commands `friction`, `report` and `skill`.

`_gather` turns a history into plain structs, and `_layout` puts those before a reader.
"""
