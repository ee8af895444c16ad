"""Notes."""

from handeye.sandbox.apps.notes.data import Note, NoteFolder, app
from handeye.sandbox.apps.notes.tasks import appending, deleting, fresh_title, graph, reading, writing

__all__ = ["Note", "NoteFolder", "app", "appending", "deleting", "fresh_title", "graph", "reading", "writing"]
