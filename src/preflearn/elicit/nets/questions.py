"""Which way an interview asks about a CP-net."""

from preflearn.data.alternatives import Alternatives
from preflearn.elicit.nets.items import ItemQuestions
from preflearn.elicit.nets.swaps import SwapQuestions
from preflearn.elicit.plan import Plan
from preflearn.elicit.strategy import Strategy


def strategy(items: Alternatives, plan: Plan) -> Strategy:
    """Swaps if outcomes may be made up, and otherwise pairs of the items."""
    return SwapQuestions(items, plan) if plan.made_up else ItemQuestions(items, plan)
