"""Many runs, reduced to a few figures each, in one table."""
