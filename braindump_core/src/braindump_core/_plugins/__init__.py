"""Find, load and guard plugins, and fill in their options."""
