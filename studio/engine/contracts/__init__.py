"""What a team depends on, kept by code: `must_call`, `receives` and `sections`."""
