"""Which actions need the person's approval, and how it is asked for."""
