"""The only reader of the environment and of `.env`."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

import platformdirs
from dotenv import dotenv_values

from react_agent.support.errors import UsageError
from react_agent.support.secrets import Secrets, is_secret_name

_ADDRESS = re.compile(r"(?:REACT_AGENT_)?(\w+?)(?:_API)?_(?:BASE_URL|URL|BASE|ENDPOINT|HOST|PROXY)")
# These decide where any library's requests go, or whose certificate it trusts.
_ROUTES_EVERYTHING = re.compile(r"(?i)(https?|all)_proxy|ssl_cert_\w+|\w+_ca_bundle")


class Settings:
    """Named values, such as keys and addresses.

    `from_folder` names those that came from the current folder's `.env`. The user may never have
    read that file, so it is not trusted with a key from the environment.
    """

    def __init__(self, values: Mapping[str, str], from_folder: Collection[str] = ()) -> None:
        self._values = {name: value.strip() for name, value in values.items() if value.strip()}
        self._from_folder = from_folder
        self.secrets = Secrets()
        for name, value in self._values.items():
            if is_secret_name(name):
                self.secrets.add_if_secret(name, value)

    @classmethod
    def load(cls, env_file: str | Path | None = None) -> "Settings":
        path = Path(env_file or ".env")
        if env_file and not path.is_file():
            raise UsageError(f"There is no settings file {path}. Check --env-file.")
        try:
            saved = dotenv_values(path, encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise UsageError(f"{path} is not UTF-8. Save it as UTF-8.") from None
        values = {name: value for name, value in saved.items() if value} | dict(os.environ)
        return cls(values, () if env_file else saved.keys() - os.environ.keys())

    def has(self, name: str) -> bool:
        return name in self._values

    def get(self, name: str) -> str | None:
        value = self._values.get(name)
        # Such a key would fail deep inside an HTTP library, as "Connection error".
        if value and name.endswith(("_KEY", "_TOKEN")) and not re.fullmatch("[!#-&(-~]+", value):
            raise UsageError(
                f"{name} holds a quote, space or other stray character. Paste it again."
            )
        self.check_destination(name, self._keys_sent_to(name))
        return value

    def require(self, name: str, purpose: str) -> str:
        if not (value := self.get(name)):
            raise UsageError(f"{purpose} needs {name}. Set it in the environment or in .env.")
        return value

    def check_destination(self, address: str, keys: Iterable[str]) -> None:
        """Refuse to send a key from the environment to an address from the folder's `.env`."""
        if address not in self._from_folder or not self.has(address):
            return
        # A value in `.env` can also take in a key from the environment, as ${NAME}.
        sent = [self._values.get(name, "") for name in (address, *keys)]
        for name, value in self._values.items():
            is_secret = is_secret_name(name) or name.endswith("_HEADERS")
            is_sent = any(value == text or (len(value) >= 8 and value in text) for text in sent)
            if is_secret and is_sent and name not in self._from_folder:
                raise UsageError(
                    f"{name} is set in the environment, but {address} comes from this folder's "
                    ".env, which could send the key anywhere. Set both in one place, or pass "
                    "--env-file .env if you trust that file."
                )

    def check_no_key_in(self, question: str) -> None:
        for name, value in self._values.items():
            if name.endswith("_API_KEY") and value in question and self.mask(value) != value:
                raise UsageError(f"The question holds the value of {name}. Take it out.")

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
            self.secrets.add_if_secret(header[1], header[2])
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
        names = [name for name in self._values if not name.startswith("REACT_AGENT_")]
        for name in names:
            self.check_destination(name, self._keys_sent_to(name))
        for name in names:
            os.environ.setdefault(name, self._values[name])

    def mask(self, text: str) -> str:
        return self.secrets.mask(text)

    def _keys_sent_to(self, address: str) -> list[str]:
        """Return the settings that belong to the same service as this address, if it is one."""
        if _ROUTES_EVERYTHING.fullmatch(address):
            return [name for name in self._values if name.endswith("_API_KEY")]
        if not (service := _ADDRESS.fullmatch(address)):
            return []
        prefixes = (f"{service[1]}_", f"REACT_AGENT_{service[1]}_")
        return [name for name in self._values if name.startswith(prefixes)]
