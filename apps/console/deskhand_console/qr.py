"""QR codes, drawn in the page."""

import segno
from markupsafe import Markup


def qr_code(text: str) -> Markup:
    """Black on white in either theme, which is what cameras expect."""
    return Markup(segno.make(text, error="m", micro=False).svg_inline(light="#fff", omitsize=True))
