"""A CSV each way: what `banditd assign` and `banditd observe` are made of."""
