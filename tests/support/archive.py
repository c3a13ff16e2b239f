"""The archive of the test's own home, used in this process."""

import shutil

import pytest

from backstory import Filter
from backstory._library.full import FullLibrary
from backstory._library.library import Setup


def library(warn=pytest.fail):
    return FullLibrary(Setup.of_user(warn))


def archive(warn=pytest.fail, **options):
    return library(warn).archivist.update(Filter(), pytest.fail, **options).value


def archive_folder():
    return Setup.of_user(pytest.fail).archive_folder


def generations():
    """Return the archive's files of sessions, each session's oldest first."""
    return sorted((archive_folder() / "sessions").glob("*"))


def drop_cache():
    shutil.rmtree(Setup.of_user(pytest.fail).cache_folder, ignore_errors=True)


def logs_in(home):
    """Return the content of every file in a home that is not backstory's own."""
    files = (path for path in home.rglob("*") if path.is_file() and "backstory" not in path.relative_to(home).parts)
    return {path: path.read_bytes() for path in files}


def delete_logs(home):
    """Delete the cache too, so that answers can only come from the archive."""
    for path in logs_in(home):
        path.unlink()
    drop_cache()


def prompts_of(id, warn=pytest.fail):
    return [prompt.text for prompt in library(warn).read(id).session.prompts]
