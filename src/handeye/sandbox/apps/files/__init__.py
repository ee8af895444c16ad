"""Files, and what every app that works on files builds on."""
