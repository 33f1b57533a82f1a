"""`sections`: the headings that a report must have, and the text that is put under them."""
