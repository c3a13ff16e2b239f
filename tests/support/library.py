"""A library that is set up by the test, rather than from the user's config."""

import tempfile

from backstory._library.full import FullLibrary
from backstory._library.library import Setup
from backstory._readers.agent import Machine
from backstory._sources.folders import UserFolder


def library_in(home, **setup):
    return FullLibrary(Setup(machine=Machine(home), **setup))


class FussyFolder(UserFolder, frozen=True):
    """It fails on a log that has the word "unreadable"."""

    def open(self, ref, **options):
        if "unreadable" in ref.path.read_text():
            raise ValueError
        return super().open(ref, **options)


class UntidyFolder(UserFolder, frozen=True):
    """It leaves a temporary folder behind for each log, as a reader does that a signal ends."""

    def open(self, ref, **options):
        tempfile.mkdtemp()
        return super().open(ref, **options)
