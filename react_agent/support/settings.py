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

    def get(self, name: str) -> str | None:
        return self._values.get(name)

    def require(self, name: str, purpose: str) -> str:
        if name not in self._values:
            raise UsageError(f"{purpose} needs {name}. Set it in the environment or in .env.")
        return self._values[name]

    def url(self, service: str, default: str | None = None) -> str:
        name = f"REACT_AGENT_{service.upper()}_URL"
        url = self.get(name) or default or self.require(name, service)
        if not url.startswith(("http://", "https://")):
            raise UsageError(f"{name} must begin with http:// or https://.")
        return url.rstrip("/")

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
        if len(value) >= _SHORTEST_SECRET:
            self._secrets = sorted({*self._secrets, value}, key=len, reverse=True)

    def redact(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[secret]")
        return _URL_PASSWORD.sub("[secret]", text)
