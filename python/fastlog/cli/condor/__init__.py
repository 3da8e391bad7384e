"""What `fastlog history` and `fastlog q` share: their options, and where their ads come from."""
