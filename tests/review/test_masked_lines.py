"""A session whose edits are masked, as in a pack, explains the lines by what still shows of them."""

import pytest

from backstory import Renderer
from support.repository import code

TOKEN = "ghp_" + "Zq7" * 12


@pytest.mark.parametrize(
    "line",
    [
        f'client = connect(token="{TOKEN}")',
        'DB_PASSWORD = "' + "k3, (v9)Qz" * 2 + '"',
        'owner = notify("dev@shop.io")',
        'cache = folder("/home/dev/.cache/shop")',
        f'save("/home/dev/keys", "{TOKEN}")',
    ],
)
def test_a_line_that_is_masked_in_part(repo, line):
    masked = Renderer("/home/dev").mask(f"{line}\n")
    log = repo.session()
    log.edit("cart.py", "", masked)
    repo.append(None, "cart.py", f"{line}\n")
    repo.commit("Connect")

    assert masked != f"{line}\n"
    assert repo.review().spans("cart.py") == [(4, 4, log.id, 1)]


def test_what_shows_must_agree(repo):
    log = repo.session()
    log.edit("cart.py", "", code("tax") + f'reader = connect("ghp_{"x" * 36}")\n')
    repo.append(None, "cart.py", code("tax") + f'writer = connect("{TOKEN}")\n')
    repo.commit("Connect")

    assert repo.review().spans("cart.py") == [(4, 6, log.id, 1), (7, 7, None, None)]


def test_wholly_hidden_lines_are_known_by_the_line_above_them(repo):
    rows = [f"{word}9Qz" * 4 + "\n" for word in ("Mii", "Baa", "Kcc")]
    log = repo.session()
    log.write("key.txt", "The signing key of the shop\n" + ("x" * 24 + "\n") * 2)
    repo.put("key.txt", f"{rows[0]}The signing key of the shop\n{rows[1]}{rows[2]}")
    repo.commit("Key")

    assert repo.review().spans("key.txt") == [(1, 1, None, None), (2, 4, log.id, 1)]
