"""Define the proof that a value has been masked."""

from typing import Generic, TypeVar

from msgspec import Struct

T_co = TypeVar("T_co", covariant=True)


class Sealed(Struct, Generic[T_co], frozen=True):
    """Every string in a sealed value has been masked. Writers accept nothing else."""

    value: T_co
    masked: int = 0  # how many distinct secrets its sealer has hidden so far, e-mail addresses aside
