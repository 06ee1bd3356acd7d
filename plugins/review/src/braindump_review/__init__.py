"""The commands `friction`, `report` and `skill`, and the exporter `html`.

`_gather` turns a history into plain structs. `_layout` puts those before a reader as text, and
`_html` as pages.
"""
