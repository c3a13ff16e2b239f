"""Provide zstd, from the standard library or its backport. Import it late: most sessions never need it."""

import sys

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["zstd"]
