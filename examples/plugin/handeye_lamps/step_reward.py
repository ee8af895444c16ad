"""A reward for Action RL: only a wholly right step earns anything, and a shorter reply earns more."""

from handeye.core.trajectory import Decision


def strict(decision: Decision | None, expected: Decision, reply: str) -> float:
    is_right = decision is not None and decision.actions == expected.actions
    return 0.999 ** len(reply) if is_right else 0
