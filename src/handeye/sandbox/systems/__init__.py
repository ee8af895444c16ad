"""The phone, the desktop and the web: what surrounds the apps, and how input reaches them."""
