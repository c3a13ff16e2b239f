"""The proof that a value has been masked."""

from typing import Generic, TypeVar

from msgspec import Struct

T_co = TypeVar("T_co", covariant=True)


class Sealed(Struct, Generic[T_co], frozen=True):
    """A value whose every string has been masked. Only the `Sealer` makes one, and writers accept nothing else."""

    value: T_co
    masked: int = 0  # how many distinct secrets its sealer has hidden so far, e-mail addresses aside
