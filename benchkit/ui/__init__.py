"""The widgets that the pages are laid out from."""
