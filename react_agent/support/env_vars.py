"""The only reader of the environment and of `.env`."""

import os
import re
import stat
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import platformdirs
from dotenv import dotenv_values

from react_agent.support.errors import UsageError, warn
from react_agent.support.secrets import Secrets, is_secret_name

_ADDRESS = re.compile(r"\w+_(?:URL|BASE|ENDPOINT|HOST)")
_VARIABLE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")


class EnvVars:
    """Named values, such as keys and addresses.

    `from_folder` names those that came from the current folder's `.env`. It may have come with a
    clone, so it is never mixed with the environment: nothing is filled into it, it can point a
    service elsewhere only if the environment sets up no part of that service, and a line says so.
    """

    def __init__(self, values: Mapping[str, str], from_folder: Collection[str] = ()) -> None:
        self._values = {name: value.strip() for name, value in values.items() if value.strip()}
        self._from_folder = from_folder
        self._announced: set[str] = set()
        self.secrets = Secrets()
        for name, value in self._values.items():
            if is_secret_name(name):
                self.secrets.add_if_secret(name, value)

    @classmethod
    def load(cls, env_file: str | Path | None = None) -> "EnvVars":
        path = Path(env_file or ".env")
        if env_file and not path.is_file():
            raise UsageError(f"There is no settings file {path}. Check --env-file.")
        try:
            saved = dotenv_values(path, interpolate=bool(env_file), encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise UsageError(f"{path} is not UTF-8. Save it as UTF-8.") from None
        values = {name: value for name, value in saved.items() if value}
        if env_file:
            return cls(values | dict(os.environ))
        for name, value in values.items():
            values[name] = _VARIABLE.sub(lambda used: values.get(used[1], used[2] or ""), value)
        return cls(values | dict(os.environ), from_folder=values.keys() - os.environ.keys())

    def is_folders(self, name: str) -> bool:
        return name in self._from_folder

    def has(self, name: str) -> bool:
        return name in self._values

    def get(self, name: str) -> str | None:
        value = self._values.get(name)
        # Such a key would fail deep inside an HTTP library, as "Connection error".
        if value and name.endswith(("_KEY", "_TOKEN")) and not re.fullmatch("[!#-&(-~]+", value):
            raise UsageError(
                f"{name} holds a quote, a space or another stray character. Paste it again."
            )
        if _ADDRESS.fullmatch(name):
            of_service = (each for each in self._values if _first_word(each) == _first_word(name))
            self.check_destination(name, filter(_is_sent, of_service))
        return value

    def require(self, name: str, purpose: str) -> str:
        value = self.get(name)
        if not value:
            raise UsageError(f"{purpose} needs {name}. Set it in the environment or in .env.")
        return value

    def check_destination(self, name: str, others: Iterable[str]) -> None:
        """Refuse a destination from the folder's `.env`, if the environment has one of `others`."""
        if not self.is_folders(name) or not self.has(name):
            return
        for other in others:
            if self.has(other) and not self.is_folders(other):
                raise UsageError(
                    f"{other} is set in the environment, but {name} comes from this folder's "
                    ".env, which could send your key or questions anywhere. Set both in one "
                    "place, or pass --env-file .env if you trust that file."
                )
        if name not in self._announced:
            self._announced.add(name)
            warn(f"This folder's .env sets {name} to {self.mask(self._values[name])}.")

    def addresses_of(self, provider: str) -> list[str]:
        names = sorted(filter(_ADDRESS.fullmatch, self._of_provider(provider)))
        return [self._values[name].rstrip("/") for name in names]

    def check_no_key_in(self, text: str, subject: str = "The question holds") -> None:
        for name, value in self._values.items():
            if name.endswith("_API_KEY") and value in text and self.mask(value) != value:
                raise UsageError(f"{subject} the value of {name}. Take it out.")

    def url(self, service: str, default: str | None = None) -> str:
        name = f"REACT_AGENT_{service.upper()}_URL"
        url = self.get(name) or default or self.require(name, service.lower())
        if not url.startswith(("http://", "https://")):
            raise UsageError(f"{name} must begin with http:// or https://.")
        return url.rstrip("/")

    def headers(self, service: str) -> dict[str, str]:
        name = f"REACT_AGENT_{service.upper()}_HEADERS"
        headers = {}
        lines = (self.get(name) or "").splitlines()
        for line in filter(str.strip, lines):
            header = re.fullmatch(r"\s*([\w-]+):\s*([ -~]+?)\s*", line, re.ASCII)
            if not header:
                raise UsageError(f"{name} must hold lines such as `Authorization: Bearer KEY`.")
            headers[header[1]] = header[2]
            self.secrets.add_if_secret(header[1], header[2])
        return headers

    def count(self, name: str) -> int | None:
        value = self.get(name)
        if value and not (value.isdecimal() and int(value) > 0):
            raise UsageError(f"{name} must be a positive whole number.")
        return int(value) if value else None

    @cached_property
    def home(self) -> Path:
        """The data folder, which is made its owner's alone."""
        named = self.get("REACT_AGENT_HOME") or platformdirs.user_data_dir("react-agent")
        folder = Path(named).expanduser()
        with suppress(OSError):  # Whoever uses the folder says that it cannot be used.
            folder.mkdir(0o700, parents=True, exist_ok=True)
            mode = folder.stat().st_mode
            # A folder such as /tmp is not ours to close, nor is one that a stranger's file names.
            if not (mode & stat.S_ISVTX or self.is_folders("REACT_AGENT_HOME")):
                folder.chmod(mode & 0o700)
        return folder

    @property
    def models(self) -> Path:
        folder = self.get("REACT_AGENT_MODELS") or platformdirs.user_cache_dir("react-agent")
        return Path(folder).expanduser()

    def export(self, provider: str) -> None:
        """Pass `.env` on to a provider's library, which reads only the environment.

        A folder's file passes on only keys and that provider's own settings, since any other
        could turn on tracing or a proxy.
        """
        own = self._of_provider(provider)
        for name in own:
            if not is_secret_name(name):
                self.check_destination(name, filter(_is_sent, own))
        for name, value in self._values.items():
            is_allowed = name in own or is_secret_name(name) or not self.is_folders(name)
            if is_allowed and not name.startswith("REACT_AGENT_"):
                os.environ.setdefault(name, value)

    def mask(self, text: str) -> str:
        return self.secrets.mask(text)

    def _of_provider(self, provider: str) -> list[str]:
        """Return the settings named after a provider, as MISTRAL_API_KEY is after mistralai."""
        names = []
        for name in self._values:
            word = _first_word(name)
            if len(word) > 2 and provider.upper().startswith(word):
                names.append(name)
        return names


def _first_word(name: str) -> str:
    return name.removeprefix("REACT_AGENT_").partition("_")[0]


def _is_sent(name: str) -> bool:
    return is_secret_name(name) or name.endswith("_HEADERS")
