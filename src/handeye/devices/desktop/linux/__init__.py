"""Linux: X11 for pixels, input and windows, and AT-SPI for elements."""
