"""The sandbox as a web site, for people and for real browsers."""
