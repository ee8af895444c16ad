"""The built-in apps. Every module here is loaded, and adds its app and its tasks."""
