"""`diff`: the first expression whose value differs between two environments."""
