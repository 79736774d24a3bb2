"""Reward models: for each `reward_type`, a folder with its Python and its `sums.lua`."""

from collections.abc import Callable

from agent.model.record import Record
from agent.model.rewards.base import RewardModel
from agent.model.rewards.binary import BinaryRewards

REWARD_MODELS: dict[str, Callable[[Record], RewardModel]] = {"binary": BinaryRewards}
