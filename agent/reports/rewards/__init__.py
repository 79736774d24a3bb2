"""What reports say differently for each `reward_type`."""

from agent.model.settings import Settings
from agent.reports.rewards.amount import AmountReports
from agent.reports.rewards.base import RewardReports
from agent.reports.rewards.binary import BinaryReports

_REPORTS: dict[str, RewardReports] = {"binary": BinaryReports(), "amount": AmountReports()}


def reports_for(settings: Settings) -> RewardReports:
    return _REPORTS[settings.reward_type]
