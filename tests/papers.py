"""Documents for tools to read."""

import io

import pypdfium2
from PIL import Image


def encoded(image, format="PNG", **options):
    image.save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


def pdf(*pages):
    """A page is a line of text, or an image, as a scanner makes it."""
    whole = pypdfium2.PdfDocument.new()
    for page in pages:
        whole.import_pages(
            pypdfium2.PdfDocument(encoded(page, "PDF") if isinstance(page, Image.Image) else _typed(page))
        )
    whole.save(buffer := io.BytesIO())
    whole.close()
    return buffer.getvalue()


def _typed(line):
    content = f"BT /F 12 Tf 50 750 Td ({line}) Tj ET"
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    return (
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        f"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources{font}>>endobj\n"
        f"4 0 obj<</Length {len(content)}>>stream\n{content}\nendstream endobj\ntrailer<</Root 1 0 R>>"
    ).encode()
