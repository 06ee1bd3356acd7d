"""The kit for exporters and commands: output, JSON and CSV, and text for people."""
