"""Write and read packs: masked sessions in our own format, to be handed to other people."""
