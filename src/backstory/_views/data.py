"""What `--json` prints and the `/api/` routes answer. These shapes are public."""

from backstory._index.models import MATCH_END, MATCH_START, Exposed, Hit, Listing
from backstory._sealed import Sealed
from backstory._transcript.records import to_json, turn_id


def as_json(sealed: Sealed[object]) -> bytes:
    return to_json(sealed.value)


def listing_json(listing: Sealed[Listing], limit: int | None = None) -> bytes:
    return to_json([row.session for row in listing.value.rows[:limit]])


def hits_json(hits: Sealed[list[Hit]]) -> bytes:
    return to_json(
        [
            {
                "run_id": hit.row.session.run_id,
                "turn_id": turn_id(hit.ordinal),
                "ordinal": hit.ordinal,
                "snippet": " ".join(hit.snippet.replace(MATCH_START, "").replace(MATCH_END, "").split()),
            }
            for hit in hits.value
        ]
    )


def audit_json(audit: Sealed[list[Exposed]]) -> bytes:
    return to_json(
        [
            {
                "run_id": exposed.row.session.run_id,
                "turn_id": exposure.ordinal and turn_id(exposure.ordinal),
                "ordinal": exposure.ordinal,
                "kind": exposure.kind,
                "label": exposure.label,
                "count": exposure.count,
            }
            for exposed in audit.value
            for exposure in exposed.exposures
        ]
    )
