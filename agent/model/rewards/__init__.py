"""Reward models: for each `reward_type`, a folder with its Python and its `sums.lua`."""

from agent.model.rewards.amount import AmountRewards
from agent.model.rewards.base import RewardModel
from agent.model.rewards.binary import BinaryRewards

REWARD_MODELS: dict[str, type[RewardModel]] = {
    "binary": BinaryRewards,
    "amount": AmountRewards,
}
