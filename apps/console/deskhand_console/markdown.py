"""Markdown from a model or a web page, as HTML that can load nothing and run nothing."""

from functools import lru_cache
from html import escape
from typing import Any

import nh3
from markdown_it import MarkdownIt
from markupsafe import Markup

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_CLEANER = nh3.Cleaner(
    tags={
        *("a", "blockquote", "br", "code", "em", "h3", "h4", "hr", "li", "ol", "p", "pre", "s", "strong"),
        *("table", "tbody", "td", "th", "thead", "tr", "ul"),
    },
    attributes={"a": {"href"}, "ol": {"start"}},
    url_schemes={"http", "https", "mailto"},
    url_relative="deny",
    link_rel="noopener noreferrer nofollow",
    # A wide table scrolls, and the keyboard must be able to reach it.
    set_tag_attribute_values={"a": {"target": "_blank"}, "table": {"tabindex": "0"}},
)


@lru_cache(maxsize=64)
def markdown(text: str, *, breaks: bool = True) -> Markup:
    """A report means its line breaks. A README is wrapped for an editor, and does not."""
    tokens = _PARSER.parse(text)
    for token in tokens:
        if token.type.startswith("heading_"):  # The page's own headings stay above a report's.
            token.tag = "h3" if token.tag in ("h1", "h2") else "h4"
        for inner in token.children or []:
            if inner.type == "softbreak" and breaks:
                inner.type = "hardbreak"
    return Markup(_CLEANER.clean(_PARSER.renderer.render(tokens, _PARSER.options, {})))


def _image_as_words(_: Any, tokens: Any, index: int, *__: Any) -> str:
    """An image's address can carry data out, just by being loaded."""
    return f"<em>[{escape(tokens[index].content)}]</em>"


_PARSER.add_render_rule("image", _image_as_words)
