"""The sentences that several kinds of claim share. Each is empty if it has nothing to say."""

from collections.abc import Callable
from math import inf, isfinite

from ..claims.base import Evidence
from ..claims.tally import Tally
from ..scenarios.base import Array
from .remedies import Amount


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def percent(share: float) -> str:
    return f"{100 * share:.2g}%" if 0 < share < 0.001 else f"{share:.1%}"


def number(value: float) -> str:
    """Two digits, which is all that a few hundred answers support."""
    return f"{value:,.0f}" if 10 <= abs(value) < 1e6 else f"{value:.2g}"


def times(ratio: float) -> str:
    return f"{ratio:.1f}" if ratio < 10 else number(ratio)


def likely_range(amount: Amount, shown: Callable[[float], str] = number, least: float = 0) -> str:
    """The brackets that follow a figure. An end at ``least`` or at infinity is open."""
    has_low, has_high = amount.low > least, isfinite(amount.high)
    if has_low and has_high:
        low, high = shown(amount.low), shown(amount.high)
        return "" if low == high else f" ({low} to {high})"
    if has_low:
        return f" (at least {shown(amount.low)})"
    return f" (at most {shown(amount.high)})" if has_high else " (from too few answers to be sure)"


def more_width(factor: Amount, subject: str = "They") -> str:
    if not 1 < factor.about < inf:
        return ""
    return f"{subject} need about {_ratio(factor, 'more width', 'times the width')}."


def spare_width(factor: Amount, subject: str = "They") -> str:
    if not 0 < factor.about < 0.99:
        return ""
    most = 1 / factor.low if factor.low > 0 else inf
    excess = Amount(1 / factor.about, 1 / factor.high, most)
    return f"{subject} are about {_ratio(excess, 'too wide', 'times as wide as they need be')}."


def _ratio(ratio: Amount, after_percent: str, after_times: str) -> str:
    def excess(value: float) -> str:
        return f"{number(max(100 * (value - 1), 0.1))}%"

    shown, unit = (excess, after_percent) if ratio.about < 2 else (times, after_times)
    return f"{shown(ratio.about)} {unit}{likely_range(ratio, shown, least=1)}"


def rate_against_claim(evidence: Evidence, does: str) -> str:
    rate, nominal = evidence.rate, evidence.nominal
    if rate >= 1.1 * nominal > 0:
        ratio = times(rate / nominal)
        return f"It {does} {percent(rate)} of the time, about {ratio} times as often as it claims."
    return f"It {does} {percent(rate)} of the time, where it claims {percent(nominal)}."


def infinite(tally: Tally, what: str) -> str:
    if not tally.infinite:
        return ""
    if tally.is_exact:
        return f"Its {what} are infinite with probability {tally.infinite / tally.mass:.2g}."
    verb = "is" if tally.infinite == 1 else "are"
    return f"{tally.infinite:,.0f} of its {tally.usable:,.0f} {what} {verb} infinite."


def rest_cover(missed: Array) -> str:
    """The coverage of the answers that are left when those to blame are set aside."""
    return f"The rest cover {percent(1 - missed.mean())}." if len(missed) else ""
