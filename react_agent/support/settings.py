"""The only reader of the environment and of `.env`."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

import platformdirs
from dotenv import dotenv_values

from react_agent.support.errors import UsageError

_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD)$")
_URL_PASSWORD = re.compile(r"(?<=://)[^/\s:@]{1,200}:[^/\s@]{1,200}(?=@)")
# Shorter values are placeholders such as "ollama"; hiding them would garble ordinary text.
_SHORTEST_SECRET = 8


class Settings:
    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = {name: value.strip() for name, value in values.items() if value.strip()}
        self._secrets: list[str] = []
        for name, value in self._values.items():
            if _SECRET_NAME.search(name):
                self.keep_secret(value)

    @classmethod
    def load(cls, env_file: str | Path | None = None) -> "Settings":
        path = Path(env_file or ".env")
        if env_file and not path.is_file():
            raise UsageError(f"There is no settings file {path}. Check --env-file.")
        try:
            saved = dotenv_values(path, encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise UsageError(f"{path} is not UTF-8. Save it as UTF-8.") from None
        return cls({name: value for name, value in saved.items() if value} | dict(os.environ))

    def has(self, name: str) -> bool:
        return name in self._values

    def get(self, name: str) -> str | None:
        value = self._values.get(name)
        # It would fail deep inside an HTTP library, as "Connection error".
        if value and name.endswith(("_KEY", "_TOKEN")) and not re.fullmatch("[!#-&(-~]+", value):
            raise UsageError(
                f"{name} holds a quote, space or other stray character. Paste it again."
            )
        return value

    def require(self, name: str, purpose: str) -> str:
        if not (value := self.get(name)):
            raise UsageError(f"{purpose} needs {name}. Set it in the environment or in .env.")
        return value

    def url(self, service: str, default: str | None = None) -> str:
        name = f"REACT_AGENT_{service.upper()}_URL"
        url = self.get(name) or default or self.require(name, service.lower())
        if not url.startswith(("http://", "https://")):
            raise UsageError(f"{name} must begin with http:// or https://.")
        return url.rstrip("/")

    def headers(self, service: str) -> dict[str, str]:
        name = f"REACT_AGENT_{service.upper()}_HEADERS"
        headers = {}
        for line in filter(str.strip, (self.get(name) or "").splitlines()):
            if not (header := re.fullmatch(r"\s*([\w-]+):\s*([ -~]+?)\s*", line, re.ASCII)):
                raise UsageError(f"{name} must hold lines such as `Authorization: Bearer KEY`.")
            headers[header[1]] = header[2]
            self.keep_secret(header[2])
        return headers

    def count(self, name: str) -> int | None:
        value = self.get(name)
        if value and not (value.isdecimal() and int(value) > 0):
            raise UsageError(f"{name} must be a positive whole number.")
        return int(value) if value else None

    @property
    def home(self) -> Path:
        folder = self.get("REACT_AGENT_HOME") or platformdirs.user_data_dir("react-agent")
        return Path(folder).expanduser()

    @property
    def models(self) -> Path:
        folder = self.get("REACT_AGENT_MODELS") or platformdirs.user_cache_dir("react-agent")
        return Path(folder).expanduser()

    def export(self) -> None:
        """Pass `.env` on to libraries that read only the environment."""
        for name, value in self._values.items():
            if not name.startswith("REACT_AGENT_"):
                os.environ.setdefault(name, value)

    def keep_secret(self, value: str) -> None:
        """With its last word too, as a server may quote the token of `Bearer TOKEN` alone."""
        parts = (part for part in (value, *value.split()[-1:]) if len(part) >= _SHORTEST_SECRET)
        self._secrets = sorted({*self._secrets, *parts}, key=len, reverse=True)

    def redact(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[secret]")
        return _URL_PASSWORD.sub("[secret]", text)
