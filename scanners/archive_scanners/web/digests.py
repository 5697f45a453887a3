"""The 64-bit hashes by which a revisit finds its original."""

import base64
import hashlib
import re

# MD5, SHA-1, SHA-256 and SHA-512.
_DIGEST_SIZES = (16, 20, 32, 64)
_HEX = re.compile(r"[0-9A-Fa-f]+")
_BASE32_DIGITS = str.maketrans("ABCDEFGHIJKLMNOPQRSTUVWXYZ2345670189", "0123456789abcdefghijklmnopqrstuv!!!!")


def hash_of(data: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), "little", signed=True)


def id_hash(record_id: str | None) -> int | None:
    name = (record_id or "").strip("<> \t").lower()
    return hash_of(name.encode(errors="replace")) if name else None


def payload_hash(labelled_digest: str | None) -> int | None:
    """The same for every spelling of a digest, and equal to `hash_of` its bytes."""
    value = (labelled_digest or "").rpartition(":")[2].strip()
    return hash_of(_digest_bytes(value)) if value.strip("-") else None


def _digest_bytes(value: str) -> bytes:
    bare = value.rstrip("=")
    if len(bare) % 2 == 0 and len(bare) // 2 in _DIGEST_SIZES and _HEX.fullmatch(bare):
        return bytes.fromhex(bare)
    try:
        if len(bare) * 5 // 8 in _DIGEST_SIZES:
            # Several times as fast as base64.b32decode.
            size, spare = divmod(len(bare) * 5, 8)
            return (int(bare.upper().translate(_BASE32_DIGITS), 32) >> spare).to_bytes(size)
        return base64.urlsafe_b64decode(bare + "==")
    except (ValueError, OverflowError):
        return value.encode(errors="replace")
