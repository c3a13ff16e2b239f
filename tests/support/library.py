"""A library that is set up by the test, rather than from the user's config."""

from backstory._library.full import FullLibrary
from backstory._library.library import Setup
from backstory._readers.agent import Machine


def library_in(home, **setup):
    return FullLibrary(Setup(machine=Machine(home), **setup))
