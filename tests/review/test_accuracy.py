"""Precision and recall on simulated histories, whose authors are known."""

import pytest

from support.simulation import STOCK, Simulation


def scores(found, true):
    return {"precision": len(found & true) / len(found), "recall": len(found & true) / len(true)}


def links_of(review):
    return {(subject, session) for subject, sessions in review.links().items() for session in sessions}


def true_links(simulation):
    return {(subject, session) for subject, sessions in simulation.links.items() for session in sessions}


@pytest.mark.parametrize(("seed", "is_rebased"), [(1, False), (2, True), (3, False)])
def test_lines_and_links_go_to_their_authors(repo, seed, is_rebased):
    simulation = Simulation(repo, seed)
    simulation.play()
    if is_rebased:
        repo.rebase()

    review = repo.review("main..work")

    true = {
        (path, number, text, *author)
        for path, lines in simulation.files.items()
        for number, (text, author) in enumerate(lines, 1)
        if author
    }
    found = {
        (file["path"], number, simulation.text(file["path"])[number - 1], session, ordinal)
        for file in review["files"]
        for start, end, session, ordinal in review.spans(file["path"])
        for number in range(start, end + 1)
        if session
    }
    assert links_of(review) == true_links(simulation)
    # Of two stock phrases side by side, git itself may take the older for the new one.
    assert {line for line in found ^ true if line[2] not in STOCK} == set()
    assert min(scores(found, true).values()) >= 0.97, scores(found, true)


def test_a_commit_has_the_same_links_when_it_is_reviewed_alone(repo):
    simulation = Simulation(repo, seed=4)
    simulation.play()

    found = {link for oid in repo.git("rev-list", "main..work").split() for link in links_of(repo.review(oid))}

    assert found == true_links(simulation)
