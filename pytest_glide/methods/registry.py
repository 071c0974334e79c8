"""The estimators that the ``coverage`` marker checks."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict, TypeVar, Unpack, overload

from ..errors import InputError, number, one_of
from ..scenarios.names import default_name

if TYPE_CHECKING:
    from ..scenarios.base import Scenario

Expect: TypeAlias = Literal["valid", "invalid"]
F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Estimator:
    """A function with what is needed to check it. Calling it calls the function.

    ``register`` makes one, and a marked test gets it as ``estimator``.

    Parameters
    ----------
    function : callable
        The method.
    name : str
        What test ids and reports call it.
    scenario, vectorized, expect, allow_errors : optional
        As for ``register``.
    ambiguous : tuple of str
        The names that its function is registered under, if they differ in their scenarios.
        A check fills this in.

    Examples
    --------
    >>> within_one = Estimator(lambda x: (x - 1, x + 1), "within_one")
    >>> within_one.name, within_one(5)
    ('within_one', (4, 6))
    """

    function: Callable[..., Any]
    name: str
    scenario: "Scenario | None" = None
    vectorized: bool = False
    expect: Expect = "valid"
    allow_errors: float = 0.0
    ambiguous: tuple[str, ...] = ()
    """The names that its function is registered under, if they differ in their scenarios."""

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError(
                f"An estimator must be callable, and {self.function!r} is not. "
                "Pass the function itself, and any name as name=."
            )
        if not (isinstance(self.name, str) and self.name):
            raise InputError(f"An estimator's name must be some text, not {self.name!r}.")
        one_of("value of expect", self.expect, ["valid", "invalid"])
        if self.allow_errors != 0:
            number("allow_errors, a share,", self.allow_errors, 0, 1)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def __repr__(self) -> str:
        return f"<estimator {self.name}>"


EstimatorLike: TypeAlias = Estimator | str | Callable[..., Any]


class Registration(TypedDict, total=False):
    scenario: "Scenario | None"
    vectorized: bool
    expect: Expect
    allow_errors: float


registered: dict[str, Estimator] = {}
_sessions: list[dict[str, Estimator]] = []


@overload
def register(fn: F, *, name: str | None = None, **options: Unpack[Registration]) -> F: ...
@overload
def register(*, name: str | None = None, **options: Unpack[Registration]) -> Callable[[F], F]: ...
def register(
    fn: F | None = None, *, name: str | None = None, **options: Unpack[Registration]
) -> F | Callable[[F], F]:
    """Add an estimator to those that tests with the ``coverage`` marker check.

    Use it as a decorator or a call, in the top ``conftest.py``.

    Parameters
    ----------
    fn : callable
        The method. Its arguments are filled by name, from the scenario's dataset and the level.
    name : str, optional
        By default the function's. It must be unique.

    Returns
    -------
    callable
        ``fn`` unchanged, or a decorator if there is no ``fn``.

    Other Parameters
    ----------------
    scenario : Scenario, optional
        Where to check it when the test names no scenario; ``Binary()`` by default.
    vectorized : bool, optional
        Whether it takes many datasets at once, on a leading axis. By default it does if it has an
        attribute ``vectorized`` that is True.
    expect : {"valid", "invalid"}, optional
        ``"invalid"`` makes it a control, whose check passes only if it is rejected.
    allow_errors : float, optional
        The share of replications that may break; none by default. They count as misses.

    Examples
    --------
    >>> from scipy import stats
    >>> from pytest_glide import Gaussian
    >>> @register(scenario=Gaussian(n_labeled=30))
    ... def student(y_labeled, confidence_level):
    ...     return stats.ttest_1samp(y_labeled, 0).confidence_interval(confidence_level)
    """
    for option in options:
        one_of("option of register", option, ["name", *Registration.__annotations__])
    if fn is None:
        return lambda function: register(function, name=name, **options)
    options.setdefault("vectorized", declares(fn, "vectorized"))
    estimator = Estimator(fn, default_name(fn) if name is None else name, **options)
    if estimator.name in registered:
        raise InputError(
            f"An estimator named {estimator.name!r} is already registered. "
            "Give this one another name: register(..., name=...)."
        )
    registered[estimator.name] = estimator
    return fn


def resolve(estimator: EstimatorLike, **overrides: Any) -> Estimator:
    """Find what a caller means. Overrides that are not None replace the registered options."""
    if isinstance(estimator, str):
        one_of("estimator", estimator, registered)
        found = registered[estimator]
    elif isinstance(estimator, Estimator):
        found = estimator
    else:
        found = _from_function(estimator)
    return replace(found, **{key: value for key, value in overrides.items() if value is not None})


def _from_function(function: Callable[..., Any]) -> Estimator:
    """A function brings along what its registrations agree on, and else the strictest option."""
    entries = [entry for entry in registered.values() if entry.function == function]
    if len(entries) == 1:
        return entries[0]
    bare = Estimator(function, default_name(function), vectorized=declares(function, "vectorized"))
    if not entries:
        if not isinstance(function, partial):
            return bare
        # Binding an argument may mend or break a method, but it is still meant for the same data.
        wrapped = resolve(function.func)
        return replace(bare, scenario=wrapped.scenario, ambiguous=wrapped.ambiguous)
    agreed = all(_same_scenario(entries[0].scenario, entry.scenario) for entry in entries)
    return replace(
        bare,
        scenario=entries[0].scenario if agreed else None,
        ambiguous=() if agreed else tuple(entry.name for entry in entries),
        vectorized=any(entry.vectorized for entry in entries),
        expect="invalid" if all(entry.expect == "invalid" for entry in entries) else "valid",
        allow_errors=min(entry.allow_errors for entry in entries),
    )


def _same_scenario(first: Any, second: Any) -> bool:
    """Two lambdas are described alike, so descriptions cannot settle it."""
    return str(first) == str(second) and (not hasattr(first, "same_as") or first.same_as(second))


def declares(function: object, trait: str) -> bool:
    """Whether a function has set that attribute to True, as the shipped estimators do."""
    if isinstance(function, partial):
        return declares(function.func, trait)
    # functools.wraps copies attributes to a wrapper, of which they may well be untrue.
    is_copied = hasattr(getattr(function, "__wrapped__", None), trait)
    return getattr(function, trait, False) is True and not is_copied


def is_shipped(function: object) -> bool:
    """Our own estimators have tests for all that a method's first calls would look for."""
    if isinstance(function, partial):
        return is_shipped(function.func)
    module: str = getattr(function, "__globals__", {}).get("__name__", "")
    return module.startswith("glide_estimators.")


def begin_session() -> Callable[[], None]:
    """Hide an outer session's estimators from a new one. Returns the function that ends it."""
    _sessions.append(dict(registered))
    if len(_sessions) > 1:
        registered.clear()

    def end() -> None:
        registered.clear()
        registered.update(_sessions.pop())

    return end
