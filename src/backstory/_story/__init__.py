"""Build what people are shown of one session: more than the transcript says, by the same rules of ownership."""
