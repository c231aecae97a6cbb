"""Recognising secrets, and masking them in text."""

import re
from pathlib import Path

MASK = "[secret]"

_SECRET_NAME = re.compile(
    r"(?i)(key|token|secret|password|passwd|passphrase|credentials?|cookie|authorization"
    r"|[_-]pwd|(\b|_)(pat|pass|auth|bearer|sig|signature))[_-]?\d*$|secret|password"
)
# A long run of letters and digits together is a token, whatever its setting is called.
_TOKEN_SHAPE = re.compile(
    r"(?i)\b(?:bearer|basic) +[\w.~+/=-]+"
    r"|\b(?:sk|gh[pousr]|github_pat|xox[a-z]|glpat|ntn|hf)[-_][\w-]{8,}"
    r"|(?<![\w-])(?=[\w-]*(?:[a-z]+\d+){3})(?=[\w-]*[a-z\d]{16})[\w-]{20,}"
)
_URL_LOGIN = re.compile(r"(?<=://)[^/\s:@]{0,200}:([^/\s@]{1,200})(?=@)")
_PART_OF_KEY = re.compile(r"\S*\*{3,}\S*|\b(?:sk|gsk|xai)[-_][\w-]{6,}")
# Shorter values are placeholders such as "ollama", and masking them would garble ordinary text.
_SHORTEST_SECRET = 8


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


def without_parts_of_keys(text: str) -> str:
    """Mask a key that a service quotes in its error, though it may have starred out the middle."""
    return _PART_OF_KEY.sub(MASK, text)


class Secrets:
    """The secret values that are known so far."""

    def __init__(self) -> None:
        self._values: list[str] = []

    def add(self, value: str) -> None:
        """Add a value and its last word, since a server may quote only the X of `Bearer X`."""
        last_word = value.split()[-1:]
        parts = [part for part in (value, *last_word) if len(part) >= _SHORTEST_SECRET]
        self._values = sorted({*self._values, *parts}, key=len, reverse=True)

    def add_if_secret(self, name: str, value: str) -> None:
        """Add the value if its name says that it is secret, or else any token inside it."""
        if value.startswith(("/", "~")) and Path(value[:200]).parent.exists():
            return
        if is_secret_name(name):
            self.add(value)
        for token in (*_TOKEN_SHAPE.findall(value), *_URL_LOGIN.findall(value)):
            self.add(token)

    def mask(self, text: str, *, public: str = "") -> str:
        """Mask every secret, except those that the user has already shown in `public`."""
        for secret in self._values:
            if secret not in public:
                text = text.replace(secret, MASK)
        return _URL_LOGIN.sub(lambda login: login[0] if login[0] in public else MASK, text)
