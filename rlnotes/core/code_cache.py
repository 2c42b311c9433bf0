"""Keep machine code on disk, in a way that can only ever save time.

Numba's own cache misses a change to a callee in another file, fails when its files cannot be
written or are damaged, and numbers them in an index that two processes can write at once. Here
a file's name says all that its code depends on, and it is used only if its checksum holds.
"""

import contextlib
import hashlib
import os
import pickle
import sys
import uuid
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize

from rlnotes.core import compilation

_CHECKSUM_BYTES = hashlib.sha256().digest_size


class CodeCache(caching.NullCache):
    """The cache of one loop's dispatcher, with a file for each signature."""

    def __init__(self, name: str) -> None:
        self._name = name

    def load_overload(self, signature: Any, context: Any) -> Any:
        """The compiled loop, or ``None`` if it must be compiled."""
        context.refresh()
        with contextlib.suppress(Exception):
            path = self._path(signature, context)
            content = path.read_bytes()
            payload = content[_CHECKSUM_BYTES:]
            if content[:_CHECKSUM_BYTES] == _checksum(path, payload):
                return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        """Keep the compiled loop if that can be done."""
        if result.library.has_dynamic_globals:  # addresses, which hold in this process alone
            return
        with contextlib.suppress(Exception):
            path = self._path(signature, result.target_context)
            payload = serialize.dumps(result._reduce())
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(uuid.uuid4().hex)  # so that no process reads half a file
            try:
                draft.write_bytes(_checksum(path, payload) + payload)
                os.replace(draft, path)
            finally:
                draft.unlink(missing_ok=True)

    def _path(self, signature: Any, context: Any) -> Path:
        versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
        processor = context.codegen().magic_tuple()
        key = versions, processor, numba.config.BOUNDSCHECK, list(map(_described, signature))
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:32]
        return cache_folder() / f"{self._name}-{digest}.nbc"


def _described(kind: Any) -> Any:
    """A Numba type in full. Its own name leaves out which module a record comes from."""
    if not isinstance(kind, numba.types.BaseTuple):
        return str(kind)
    return getattr(kind, "instance_class", tuple), list(map(_described, kind))


def _checksum(path: Path, payload: bytes) -> bytes:
    """It covers the name too, so that a sound file in the wrong place is not run."""
    return hashlib.sha256(f"{compilation.source_digest}/{path.name}".encode() + payload).digest()


def cache_folder() -> Path:
    """Where the machine code for the present sources is kept."""
    if compilation.source_digest is None:
        raise FileNotFoundError("rlnotes has no source files by which to tell its versions apart")
    parent = numba.config.CACHE_DIR or platformdirs.user_cache_dir("rlnotes")
    return Path(parent) / compilation.source_digest
