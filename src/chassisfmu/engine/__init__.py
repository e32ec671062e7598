"""The one engine: a `Program`, its `Values`, and `rollout`, which runs one case or many."""
