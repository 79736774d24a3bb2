"""Reward models, one for each `reward_type`."""
