"""Long-term notes: a LangGraph store in SQLite that can search without an extension."""

import json
import math
from collections.abc import Sequence
from itertools import chain, zip_longest
from operator import mul
from typing import Any, NamedTuple

from filelock import FileLock
from langchain_core.embeddings import Embeddings
from langgraph.store.base import SearchItem
from langgraph.store.sqlite import SqliteStore

from react_agent.files.databases import open_database
from react_agent.language.bm25 import Index
from react_agent.support.env_vars import EnvVars
from react_agent.support.errors import UsageError
from react_agent.support.text import digest, narrow, one_line

_ALL = 1_000_000_000
_SCHEMA = "CREATE TABLE IF NOT EXISTS note_vectors (key TEXT PRIMARY KEY, vector TEXT NOT NULL)"


class Note(NamedTuple):
    id: str
    content: str


class Notes:
    def __init__(self, name: str, env_vars: EnvVars) -> None:
        # The store matches namespaces by a prefix, blind to case; spelt so, no two names meet.
        self.namespace = ("notes", name.encode(errors="replace").hex() + "z")
        self.store = _SearchingStore(env_vars)
        self.creating = FileLock(env_vars.home / "memory.lock")  # two runs may make one note

    def all(self) -> list[Note]:
        return self.search(None, _ALL)

    def search(self, query: str | None, limit: int) -> list[Note]:
        items = self.store.search(self.namespace, query=query, limit=limit)
        return [Note(item.key, item.value["content"]) for item in items]

    def id_of(self, content: str) -> str | None:
        def plain(text: str) -> str:
            return one_line(narrow(text)).casefold().rstrip(".。")

        return next((note.id for note in self.all() if plain(note.content) == plain(content)), None)

    def has(self, note_id: str) -> bool:
        return self.store.get(self.namespace, note_id) is not None

    def forget(self, note_id: str) -> None:
        if not self.has(note_id):
            raise UsageError(f"There is no note {note_id!r} under that name. See `memory list`.")
        self.store.delete(self.namespace, note_id)


class _SearchingStore(SqliteStore):
    def __init__(self, env_vars: EnvVars) -> None:
        path = env_vars.home / "memory.sqlite3"
        super().__init__(open_database(path, _SCHEMA, is_private=True))
        # Deleted notes are overwritten, so that forgetting means it.
        self.conn.execute("PRAGMA secure_delete = ON")
        with FileLock(path.with_suffix(".lock")):  # two first runs would both make the tables
            self.setup()
        self._env_vars = env_vars
        self._embeddings_name = env_vars.get("REACT_AGENT_EMBEDDINGS")

    def search(
        self, namespace: tuple[str, ...], /, *, query: str | None = None, limit: int = 10, **_: Any
    ) -> list[SearchItem]:
        items = super().search(namespace, limit=_ALL)
        if query and query.strip() and items:
            texts = [item.value["content"] for item in items]
            order = Index(texts).ranked(query)
            if self._embeddings_name:
                pairs = zip_longest(self._by_meaning(query, texts), order)  # They take turns.
                order = [index for index in dict.fromkeys(chain(*pairs)) if index is not None]
            items = [items[index] for index in order]
        return items[:limit]

    def _by_meaning(self, query: str, texts: Sequence[str]) -> list[int]:
        from langchain.embeddings import init_embeddings

        name = str(self._embeddings_name)
        self._env_vars.export(name.partition(":")[0])
        # OpenAI's client would otherwise download a tokeniser, and send tokens instead of text.
        options: Any = {"check_embedding_ctx_length": False} if "openai:" in name else {}
        try:
            model = init_embeddings(name, **options)
            wanted, notes = model.embed_query(query), self._vectors(model, texts)
        except Exception as error:  # Each provider has its own classes.
            cause = one_line(self._env_vars.mask(str(error)))
            raise UsageError(f"REACT_AGENT_EMBEDDINGS={name} failed: {cause}") from None
        cosines = [sum(map(mul, wanted, note)) / (math.hypot(*note) or 1) for note in notes]
        return sorted(range(len(notes)), key=cosines.__getitem__, reverse=True)

    def _vectors(self, model: Embeddings, texts: Sequence[str]) -> list[list[float]]:
        keys = [digest([self._embeddings_name, text]) for text in texts]
        query = "SELECT key, vector FROM note_vectors WHERE key IN (SELECT value FROM json_each(?))"
        with self.lock:
            known = dict(self.conn.execute(query, [json.dumps(keys)]))
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in known}:
            vectors = map(json.dumps, model.embed_documents(list(new.values())))
            rows = list(zip(new, vectors, strict=True))
            with self._cursor() as cursor:
                cursor.executemany("INSERT OR REPLACE INTO note_vectors VALUES (?, ?)", rows)
            known.update(rows)
        return [json.loads(known[key]) for key in keys]
