"""How an observe is checked, sent to the store and answered, for each reward model."""

from agent.decisions.matching import Matcher
from agent.decisions.rewards.amount import AmountMatcher
from agent.decisions.rewards.binary import BinaryMatcher
from agent.decisions.rewards.ranked import RankedMatcher

MATCHERS: dict[str, type[Matcher]] = {
    "binary": BinaryMatcher,
    "amount": AmountMatcher,
    "ranked": RankedMatcher,
}
