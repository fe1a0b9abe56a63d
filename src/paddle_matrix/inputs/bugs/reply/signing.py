"""The hidden line that ends a reply, by which its comment is found again."""

import re

_SIGNATURE = re.compile(r"<!-- paddle-matrix reply to (\S+) -->\s*")


def signature(url: str) -> str:
    """The line for a reply to the issue at `url`. GitHub does not show it."""
    return f"<!-- paddle-matrix reply to {url} -->"


def signed(reply: str, url: str) -> str:
    """A reply with the signature for `url` at its end, unless it is empty or has one."""
    text = reply.strip()
    return f"{text}\n\n{signature(url)}" if text and not issues_answered_in(reply) else reply


def issues_answered_in(text: str) -> list[str]:
    """The URLs in a text's signatures. One in a code block or a quotation is somebody's copy."""
    from markdown_it import MarkdownIt  # every run imports this module, and few need the parser

    blocks = (t for t in MarkdownIt().parse(text) if t.type == "html_block" and t.level == 0)
    return [match[1] for block in blocks if (match := _SIGNATURE.fullmatch(block.content))]
