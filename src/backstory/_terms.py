"""Define the closed sets of words that the graph, the transcript and the views share."""

from typing import Literal

Verb = Literal["read", "edit", "search", "execute", "spawn_subagent", "other"]
Status = Literal["ok", "error", "interrupted", "no_result", "unknown"]
Outcome = Literal["committed", "interrupted", "unknown"]
Format = Literal["html", "md"]  # of an export
InputKind = Literal["prompt", "command", "aside", "system", "other"]  # of a turn in a pack
SteeringKind = Literal["answer", "correction", "plan"]

PACK_FORMAT = "backstory-pack"  # what a pack's first line calls it
SHORTEST_TO_REMOVE = 6  # characters of an id, so that a slip of the hand removes nothing
LEFT_OUT = "[…]"  # stands for a text that a session lacks once it is reduced to its reasons
ANY_FILE = "*"  # the name in the path of an edit to files that a shell command does not spell out
NO_STEP = -1  # the position among a prompt's steps of the edits that no call accounts for
# From the most urgent: the audit knows a secret by its own form, knows it by its context, or takes it for made up.
Category = Literal["token", "other", "fixture"]
