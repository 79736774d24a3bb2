"""What a call can raise: one exception for each of the agent's error codes, and three others."""


class BanditdError(Exception):
    """Any failed call."""


class Unreachable(BanditdError):
    """No connection could be made, so the request was not applied."""


class NoAnswer(BanditdError):
    """The request left but no answer of the agent's came back. It may have been applied."""

    retry_after: float | None = None  # a proxy's


class UnexpectedAnswer(BanditdError):
    """Something other than the agent refused or redirected: the URL or a proxy is set wrongly."""


class ApiError(BanditdError):
    """The agent refused. A code that this client does not know is raised as this class itself."""

    def __init__(
        self, code: str, message: str, status: int | None = None, retry_after: float | None = None
    ) -> None:
        super().__init__(code, message, status, retry_after)
        self.code = code
        self.message = message
        self.status = status  # None for an item of a batch
        self.retry_after = retry_after

    def __str__(self) -> str:
        return f"{self.message} ({self.code})"


class Unauthorized(ApiError):
    """The key is missing or wrong."""


class Forbidden(ApiError):
    """The key lacks the role, or the Origin or Host is foreign."""


class UnknownExperiment(ApiError):
    """No experiment has this name."""


class UnknownDecision(ApiError):
    """The id was never issued, its experiment was deleted, or a refund has no sale."""


class ExperimentExists(ApiError):
    """The name is taken."""


class ConflictingReward(ApiError):
    """The decision, or the event, already has another outcome, and the first is final."""


class ArmMismatch(ApiError):
    """The decision was for another arm."""


class NoEligibleArm(ApiError):
    """No arm can be served."""


class DecisionExpired(ApiError):
    """The decision's window has closed."""


class ChangedMeanwhile(ApiError):
    """The settings no longer have the ETag given as `if_match`, so nothing was done."""


class TooLarge(ApiError):
    """The body is over the route's limit."""


class InvalidRequest(ApiError):
    """A field is missing, unknown or out of range."""


class ProblemTooLarge(ApiError):
    """The plan has more states than the agent will compute."""


class StoreUnavailable(ApiError):
    """The agent lost its store. The request was applied wholly or not at all."""


class ExperimentDamaged(ApiError):
    """The store has lost or garbled a part of this experiment. Delete it, then restore it."""


class Overloaded(ApiError):
    """The agent has too much waiting work."""


BY_CODE: dict[str, type[ApiError]] = {
    "unauthorized": Unauthorized,
    "forbidden": Forbidden,
    "unknown_experiment": UnknownExperiment,
    "unknown_decision": UnknownDecision,
    "experiment_exists": ExperimentExists,
    "conflicting_reward": ConflictingReward,
    "arm_mismatch": ArmMismatch,
    "no_eligible_arm": NoEligibleArm,
    "decision_expired": DecisionExpired,
    "changed_meanwhile": ChangedMeanwhile,
    "too_large": TooLarge,
    "invalid_request": InvalidRequest,
    "problem_too_large": ProblemTooLarge,
    "store_unavailable": StoreUnavailable,
    "overloaded": Overloaded,
    "experiment_damaged": ExperimentDamaged,
}


def is_outage(error: Exception) -> bool:
    """Whether the fault is the service's and may pass, as opposed to the caller's."""
    if isinstance(
        error, Unreachable | NoAnswer | StoreUnavailable | Overloaded | ExperimentDamaged
    ):
        return True
    return isinstance(error, ApiError) and is_outage_status(error.status or 0)


def is_outage_status(status: int) -> bool:
    # With 408 and 429 a proxy says "slow" and "overloaded".
    return status >= 500 or status in (408, 429)
