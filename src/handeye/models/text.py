"""Text that is safe to encode."""


def well_formed(text: str) -> str:
    """The text with lone surrogates replaced. JSON and web pages can hold them; UTF-8 and tokenizers cannot."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
