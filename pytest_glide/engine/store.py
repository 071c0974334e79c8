"""The store of answers: one SQLite file, which holds numbers and text, and never a pickle.

A *series* is one method on the datasets of one scenario and seed. A *version* is what that method
answered before or after a change. Every write is a transaction, so a kill damages nothing.
"""

import io
import json
import sqlite3
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..methods.answers import Answers, Fault
from ..methods.reading.numbers import missing
from ..scenarios.datasets import cut
from .fingerprint import Fingerprint

FILE = "answers.sqlite"
FORMAT = 1
APPLICATION = int.from_bytes(b"Glid")
VERSIONS_KEPT = 3
"""For each user of a series. One that a stored run was compared with is kept besides."""
CODES_KEPT = 8
WAIT_SECONDS = 600
CHUNK_BYTES = 2**24
"""About the most that one row of ``chunks`` holds. SQLite refuses a value of over a gigabyte."""
TABLES = [
    "CREATE TABLE versions (id INTEGER PRIMARY KEY AUTOINCREMENT, series TEXT, about TEXT)",
    "CREATE INDEX by_series ON versions (series)",
    """CREATE TABLE chunks (version INTEGER REFERENCES versions ON DELETE CASCADE, level REAL,
        start INTEGER, stop INTEGER, numbers BLOB, PRIMARY KEY (version, level, start))""",
    """CREATE TABLE codes (turn INTEGER PRIMARY KEY AUTOINCREMENT,
        version INTEGER REFERENCES versions ON DELETE CASCADE, live TEXT, inputs TEXT,
        agreement TEXT, UNIQUE (version, live, inputs))""",
    """CREATE TABLE uses (turn INTEGER PRIMARY KEY AUTOINCREMENT, user TEXT, compares INTEGER,
        version INTEGER REFERENCES versions ON DELETE CASCADE, UNIQUE (user, compares, version))""",
    "CREATE INDEX by_version ON uses (version)",
]


class Agreement(NamedTuple):
    """How far one state of the code is known to give a version's answers."""

    confirmed: dict[float, int]
    """For each level, how many of the first answers that code has given itself."""
    vouched: set[float]
    """The levels at which it was also asked again where it had missed or broken."""
    probed: int = 0
    """How many reruns have tried a few answers. Each tries others."""


class Version(NamedTuple):
    id: int
    about: dict[str, Any]
    codes: list[tuple[Fingerprint, Agreement]]
    users: list[str]


@dataclass(frozen=True)
class Store:
    folder: Path

    @property
    def path(self) -> Path:
        return self.folder / FILE

    def opened(self) -> "Store":
        """Make it if there is none, and refuse a file that is not a sound store."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot keep answers in {self.folder}: {error.strerror}. Choose another folder."
            ) from None
        with self._transaction(writes=True) as database:
            if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                database.execute(f"PRAGMA application_id = {APPLICATION}")
                database.execute(f"PRAGMA user_version = {FORMAT}")
                for table in TABLES:
                    database.execute(table)
        return self

    def versions(self, series: str) -> list[Version]:
        """The most recently used first."""
        with self._transaction() as database:
            rows = database.execute(
                """SELECT id, about FROM versions WHERE series = ?
                ORDER BY (SELECT max(turn) FROM uses WHERE version = id AND NOT compares) DESC""",
                [series],
            )
            return [_version(database, *row) for row in rows.fetchall()]

    def current(self) -> list[Version]:
        """The version that each user had last, in the order in which they were made."""
        with self._transaction() as database:
            rows = database.execute(
                """SELECT id, about FROM versions WHERE id IN (
                    SELECT version FROM uses WHERE turn IN
                    (SELECT max(turn) FROM uses WHERE NOT compares GROUP BY user)
                ) ORDER BY id"""
            )
            return [Version(id, json.loads(about), [], []) for id, about in rows]

    def last_of(self, user: str) -> int | None:
        with self._transaction() as database:
            query = "SELECT version FROM uses WHERE user = ? AND NOT compares ORDER BY turn DESC"
            return next((int(row[0]) for row in database.execute(query, [user])), None)

    def answers(self, version: int) -> dict[float, list[Answers]]:
        """For each level, consecutive chunks from the first dataset on."""
        found: dict[float, list[Answers]] = {}
        with self._transaction() as database:
            query = "SELECT level, start, stop, numbers FROM chunks WHERE version = ? ORDER BY 1, 2"
            reached: dict[float, int] = {}
            for level, start, stop, numbers in database.execute(query, [version]):
                chunk = _decoded(numbers)
                if start != reached.get(level, 0) or chunk.replications != stop - start:
                    raise ValueError("some of its answers are missing")
                reached[level] = stop
                found.setdefault(level, []).append(chunk)
        return found

    def save(
        self,
        version: int | None,
        series: str,
        about: Mapping[str, Any],
        user: str,
        more: Mapping[float, tuple[int, Answers]],
        code: tuple[Fingerprint, Agreement] | None,
    ) -> int | None:
        """Add answers, each from its start, to a version or to a new one. Returns that version.

        Returns None, and saves nothing, if another process has changed the version meanwhile.
        """
        chunks = [(level, *chunk) for level in more for chunk in _chunks(*more[level])]
        with self._transaction(writes=True) as database:
            if version is None:
                version = database.execute(
                    "INSERT INTO versions (series) VALUES (?)", [series]
                ).lastrowid
            ends = "SELECT level, max(stop) FROM chunks WHERE version = ? GROUP BY level"
            lengths = dict(database.execute(ends, [version]).fetchall())
            if any(lengths.get(level, 0) != start for level, (start, _) in more.items()):
                return None
            update = "UPDATE versions SET about = ? WHERE id = ?"
            if not database.execute(update, [json.dumps(about), version]).rowcount:
                return None
            rows = [(version, *chunk) for chunk in chunks]
            database.executemany("INSERT INTO chunks VALUES (?, ?, ?, ?, ?)", rows)
            if code:
                _note_code(database, version, *code)
            _note_use(database, user, version, compares=False)
        return version

    def keep_for_comparison(self, user: str, version: int) -> None:
        with self._transaction(writes=True) as database:
            _note_use(database, user, version, compares=True)

    def forget_code(self, version: int, live: str) -> None:
        """That code has given another answer, so its fingerprint misses something."""
        with self._transaction(writes=True) as database:
            database.execute("DELETE FROM codes WHERE version = ? AND live = ?", [version, live])

    @contextmanager
    def _transaction(self, writes: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            with closing(
                sqlite3.connect(self.path, timeout=WAIT_SECONDS, isolation_level=None)
            ) as db:
                db.execute("PRAGMA foreign_keys = ON")
                db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                self._require_ours(db)
                yield db
                db.execute("COMMIT")
        except InputError:
            raise
        except sqlite3.OperationalError as error:
            raise InputError(
                f"Cannot use the store {self.path}: {error}. Mend that, or choose another folder."
            ) from None
        except (
            sqlite3.DatabaseError,
            zipfile.BadZipFile,
            ValueError,
            KeyError,
            TypeError,
            EOFError,
        ) as error:
            raise InputError(
                f"{self.path} is damaged, or is no store of answers: {error}. It was left as it "
                "is. Restore it from a copy, move it away, or choose another folder."
            ) from None

    def _require_ours(self, database: sqlite3.Connection) -> None:
        application, number = (
            database.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version")
        )
        if application != APPLICATION and self.path.stat().st_size:
            raise InputError(
                f"pytest-glide did not write {self.path}, and changes only its own files. Move it, "
                "or choose another folder."
            )
        if number > FORMAT:
            raise InputError(
                f"{self.path} has format {number}, and this version reads up to {FORMAT}. "
                "Upgrade pytest-glide."
            )


def _version(database: sqlite3.Connection, id: int, about: str) -> Version:
    codes = []
    query = "SELECT live, inputs, agreement FROM codes WHERE version = ? ORDER BY turn DESC"
    for live, inputs, agreement in database.execute(query, [id]).fetchall():
        confirmed, vouched, probed = json.loads(agreement)
        known = Agreement(dict(confirmed), set(vouched), probed)
        codes.append((Fingerprint(live, *json.loads(inputs)), known))
    users = database.execute("SELECT user FROM uses WHERE version = ?", [id]).fetchall()
    return Version(id, json.loads(about), codes, [user for (user,) in users])


def _note_code(
    database: sqlite3.Connection, version: int | None, code: Fingerprint, known: Agreement
) -> None:
    agreement = json.dumps([list(known.confirmed.items()), sorted(known.vouched), known.probed])
    database.execute(
        "REPLACE INTO codes (version, live, inputs, agreement) VALUES (?, ?, ?, ?)",
        [version, code.live, json.dumps([code.files, code.variables], sort_keys=True), agreement],
    )
    database.execute(
        """DELETE FROM codes WHERE turn IN
        (SELECT turn FROM codes WHERE version = ? ORDER BY turn DESC LIMIT -1 OFFSET ?)""",
        [version, CODES_KEPT],
    )


def _note_use(database: sqlite3.Connection, user: str, version: int | None, compares: bool) -> None:
    """A version goes once none of its users has it among their latest."""
    database.execute(
        "REPLACE INTO uses (user, compares, version) SELECT ?, ?, id FROM versions WHERE id = ?",
        [user, compares, version],
    )
    older = database.execute(
        """SELECT turn, version FROM uses WHERE user = ? AND compares = ?
        ORDER BY turn DESC LIMIT -1 OFFSET ?""",
        [user, compares, 1 if compares else VERSIONS_KEPT],
    )
    for turn, old in older.fetchall():
        database.execute("DELETE FROM uses WHERE turn = ?", [turn])
        unused = "DELETE FROM versions WHERE id = ? AND id NOT IN (SELECT version FROM uses)"
        database.execute(unused, [old])


def _chunks(start: int, answers: Answers) -> Iterator[tuple[int, int, bytes]]:
    bytes_each = sum(part[:1].nbytes for part in answers.parts)
    length = max(1, CHUNK_BYTES // max(bytes_each, 1))
    for first, last in cut(start, start + answers.replications, length):
        yield first, last, _encoded(answers.between(first, last))


def _encoded(answers: Answers) -> bytes:
    """NumPy's zip format has a checksum, which finds damage that SQLite would not."""
    if any(part.dtype.kind not in "fiub" for part in answers.parts):
        raise InputError("Only numbers can be stored. Have the claim's read return numbers.")
    truth = answers.truth if answers.truth.dtype.kind in "fiub" else np.zeros(0)
    # What is NaN throughout, such as a standard error that is never given, takes no room.
    truth, *parts = (part[:0] if np.isnan(part).all() else part for part in (truth, *answers.parts))
    faults = json.dumps([fault[:4] for fault in answers.faults]).encode()
    buffer = io.BytesIO()
    np.savez(buffer, answers.rows, truth, np.frombuffer(faults, np.uint8), *parts)
    return buffer.getvalue()


def _decoded(numbers: bytes) -> Answers:
    """A truth that is fixed, or is no number, comes back as NaN."""
    with np.load(io.BytesIO(numbers), allow_pickle=False) as arrays:
        rows, truth, faults, *parts = (arrays[f"arr_{k}"] for k in range(len(arrays)))
    truth, *parts = (
        part if len(part) else missing((len(rows), *part.shape[1:])) for part in (truth, *parts)
    )
    return Answers(rows, parts, truth, [Fault(*each) for each in json.loads(faults.tobytes())])
