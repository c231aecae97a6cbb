"""Long-term notes: a LangGraph store in SQLite that can search without an extension."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from filelock import FileLock
from langchain_core.embeddings import Embeddings
from langgraph.store.base import SearchItem
from langgraph.store.sqlite import SqliteStore

from react_agent.support.bm25 import Index
from react_agent.support.errors import UsageError
from react_agent.support.files import open_database
from react_agent.support.settings import Settings
from react_agent.support.text import digest, narrow, one_line
from react_agent.toolsets.memory.ranking import by_meaning, interleave

_ALL = 1_000_000_000
_SCHEMA = "CREATE TABLE IF NOT EXISTS note_vectors (key TEXT PRIMARY KEY, vector TEXT NOT NULL)"


class Note(NamedTuple):
    id: str
    content: str


class Notes:
    def __init__(self, name: str, settings: Settings) -> None:
        # The store matches namespaces by a prefix, blind to case; spelt so, no two names meet.
        self.namespace = ("notes", name.encode(errors="replace").hex() + "z")
        self.store = _SearchingStore(settings)
        self.creating = FileLock(settings.home / "memory.lock")  # two runs may make one note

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
    def __init__(self, settings: Settings) -> None:
        path = settings.home / "memory.sqlite3"
        super().__init__(open_database(path, _SCHEMA, is_private=True))
        # Deleted notes are overwritten, so that forgetting means it.
        self.conn.execute("PRAGMA secure_delete = ON")
        with FileLock(path.with_suffix(".lock")):  # two first runs would both make the tables
            self.setup()
        self._settings = settings
        self._embeddings_name = settings.get("REACT_AGENT_EMBEDDINGS")

    def search(
        self, namespace: tuple[str, ...], /, *, query: str | None = None, limit: int = 10, **_: Any
    ) -> list[SearchItem]:
        items = super().search(namespace, limit=_ALL)
        if query and query.strip() and items:
            texts = [item.value["content"] for item in items]
            order = Index(texts).ranked(query)
            if self._embeddings_name:
                order = interleave(self._by_meaning(query, texts), order)
            items = [items[index] for index in order]
        return items[:limit]

    def _by_meaning(self, query: str, texts: Sequence[str]) -> list[int]:
        from langchain.embeddings import init_embeddings

        name = str(self._embeddings_name)
        self._settings.export(name.partition(":")[0])
        # OpenAI's client would otherwise download a tokeniser, and send tokens instead of text.
        options: Any = {"check_embedding_ctx_length": False} if "openai:" in name else {}
        try:
            model = init_embeddings(name, **options)
            return by_meaning(model.embed_query(query), self._vectors(model, texts))
        except Exception as error:  # each provider has its own classes
            cause = one_line(self._settings.mask(str(error)))
            raise UsageError(f"REACT_AGENT_EMBEDDINGS={name} failed: {cause}") from None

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
