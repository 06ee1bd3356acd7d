"""Find what a review is made of. Nothing here knows how it will be shown."""
