"""Packs: sessions in our own format, masked, to be handed to other people."""
