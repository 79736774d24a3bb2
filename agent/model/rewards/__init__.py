"""Reward models: for each `reward_type`, and for rankings, a folder of Python and Lua."""

from agent.model.rewards.amount import AmountRewards
from agent.model.rewards.base import RewardModel
from agent.model.rewards.binary import BinaryRewards
from agent.model.rewards.ranked import RankedRewards

REWARD_MODELS: dict[str, type[RewardModel]] = {
    "binary": BinaryRewards,
    "amount": AmountRewards,
    "ranked": RankedRewards,
}
