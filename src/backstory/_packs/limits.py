"""Define the bounds on a pack, which the writer keeps and the reader enforces."""

from msgspec import Struct

MIB = 2**20


class PackLimits(Struct, frozen=True):
    """All sizes are in bytes, after decompressing."""

    pack: int = 8192 * MIB
    session: int = 1024 * MIB  # a session is held in memory whole
    record: int = 128 * MIB
    lines: int = 2_000_000  # of one session, since tiny records take far more time and memory than their bytes
    sessions: int = 100_000


LIMITS = PackLimits()


def in_mib(size: int) -> str:
    return f"{size // MIB:,} MiB" if size >= MIB else f"{size:,} bytes"
