"""Models: servers, local weights, and stand-ins for both."""
