"""Text to tokens."""

from bayesmill.text.analyzer import Analyzer, text_hashes
from bayesmill.text.keys import content_hashes
from bayesmill.text.scanner import Tokens

__all__ = ["Analyzer", "Tokens", "content_hashes", "text_hashes"]
