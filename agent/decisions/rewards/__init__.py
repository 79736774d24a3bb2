"""How an observe is checked, sent to the store and answered, for each `reward_type`."""

from agent.decisions.matching import Matcher
from agent.decisions.rewards.amount import AmountMatcher
from agent.decisions.rewards.binary import BinaryMatcher

MATCHERS: dict[str, type[Matcher]] = {"binary": BinaryMatcher, "amount": AmountMatcher}
