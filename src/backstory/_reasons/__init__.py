"""Why an edit was made: a short chain of quotations from its session, and the part of a session that holds them."""
