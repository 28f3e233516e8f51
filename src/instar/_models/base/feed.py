"""A stream of single rows is learned as one chunk, which stays open between the calls.

To check the settings, copy the arrays and store the results costs many times more than to learn a
row. So the first row opens a `Feed`: a private draft of the model, whose arrays a compiled feeder
updates in place. Meanwhile the model lacks its `Learned` attributes. What is marked `@asks` or
`@tells` is answered by the draft. Any other reading of those attributes, and any change of the
others, closes the feed, which leaves the model as the same calls would have left it without one.
"""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar, cast

import numpy as np

from instar._base.runtime import thread_count
from instar._base.types import TableLike
from instar._data.features import Features
from instar._ops.feeding import Feeder, is_plain_row, starts_with

Value = TypeVar("Value")
Method = TypeVar("Method", bound=Callable[..., Any])
# Given y and the announced classes, it readies the target for the feeder, or returns False.
TakeTarget = Callable[[Any, Any], bool]

# A feed keeps its rows. After this many, opening the next costs each a few hundredths of its time.
_MOST_ROWS = 1024
_MOST_CELLS = 2**18
# The arguments that a stream reads at each chunk, and that may be lists or arrays.
_EDITABLE_ARGUMENTS = ("learning_rate", "sigma", "reach", "bounds")


class Feed(NamedTuple):
    feeder: Feeder
    trainer: Any = None  # for the model's own use
    take_target: TakeTarget | None = None

    def take(self, X: TableLike, y: object, classes: object) -> bool:
        return (self.take_target is None or self.take_target(y, classes)) and self.feeder.take(X)


class _Feeding(NamedTuple):
    feed: Feed
    draft: Any
    attributes: tuple[object, ...]  # those that the model has kept
    contents: dict[str, object]  # of those that could be edited in place

    def serves(self, state: dict[str, Any]) -> bool:
        """Whether nothing has been changed since the feed was opened."""
        if not starts_with(state, self.attributes):
            return False
        return not self.contents or self.contents == _editable_contents(state)


class Fed:
    """A model that streams supplies the three methods that raise `NotImplementedError`."""

    __slots__ = ("__dict__", "_lock")  # the lock is not copied, pickled or replaced with the rest

    _learned_names: ClassVar[frozenset[str]] = frozenset()

    _features: Features
    _lock: threading.RLock
    _is_fed_draft: bool = False  # if so, the caller holds the lock

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        members = [member for base in cls.__mro__ for member in vars(base).values()]
        cls._learned_names = frozenset(each.name for each in members if isinstance(each, Learned))

    def _open_feed(self, room: int) -> Feed | None:
        """On a draft: a feed for this many rows at most, or None if the next needs the long way."""
        raise NotImplementedError

    def _show_feed(self, feed: Feed) -> None:
        """On the draft: bring what the `@asks` methods read up to date."""
        raise NotImplementedError

    def _close_feed(self, feed: Feed) -> None:
        """On a copy of the draft: store what has been learned. Only `Learned` names are kept."""
        raise NotImplementedError

    def _features_in_use(self) -> Features:
        return self._features

    def _feeds(self, X: TableLike, y: object = None, classes: object = None) -> bool:
        """Learn X and return True, if it is a row that a feed can take."""
        with self._lock:
            state = self.__dict__
            feeding = state.get("_feeding")
            if feeding is not None and feeding.serves(state) and feeding.feed.take(X, y, classes):
                return True
            if "_features" not in state or not is_plain_row(X, self._features_in_use()):
                return False
            return self._feeds_anew(X, y, classes)

    def _feeds_anew(self, X: TableLike, y: object, classes: object) -> bool:
        draft = self._draft(self._state())
        thread_count(draft.__dict__["n_threads"])
        feed = draft._open_feed(min(_MOST_ROWS, _MOST_CELLS // self._features.n_features + 1))
        if feed is None or not feed.take(X, y, classes):
            return False
        learned = self._learned_names
        state = {name: value for name, value in draft.__dict__.items() if name not in learned}
        state["_feeding"] = _Feeding(feed, draft, tuple(state.values()), _editable_contents(state))
        draft._is_fed_draft = True
        self.__dict__ = state
        return True

    def _shown_feeding(self) -> _Feeding | None:
        """If a feed is open, with its draft brought up to date. Hold the lock while using it."""
        state = self.__dict__
        feeding: _Feeding | None = state.get("_feeding")
        if feeding is None or not feeding.serves(state):
            return None
        feeding.draft._show_feed(feeding.feed)
        return feeding

    def _state(self) -> dict[str, Any]:
        """All the attributes, of one moment. It closes a feed."""
        state = self.__dict__
        if "_feeding" not in state:
            return state
        with self._lock:
            state = self.__dict__.copy()
            if (feeding := state.pop("_feeding", None)) is not None:
                closed = self._draft(feeding.draft.__dict__)
                closed._close_feed(feeding.feed)
                for name in self._learned_names & closed.__dict__.keys():
                    state.setdefault(name, closed.__dict__[name])  # unless the user has set it
                self.__dict__ = state
            return state

    def _draft(self, state: dict[str, Any]) -> Self:
        draft = object.__new__(type(self))  # a lock of its own would double the cost
        draft.__dict__, draft._lock = state.copy(), self._lock
        return draft


class Learned(Generic[Value]):
    """An attribute that a feed changes. This is reached only where the model lacks its value."""

    def __init__(self, *default: Value) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, model: Any, owner: type) -> Value:
        state = {} if model is None else model._state()
        if self.name in state:
            value: Value = state[self.name]
            return value
        if not self._default:
            raise AttributeError(f"{owner.__name__!r} object has no attribute {self.name!r}")
        return self._default[0]


def asks(method: Method) -> Method:
    """Let a method answer for one row without closing a feed. It must not hand out its arrays."""

    @functools.wraps(method)
    def ask(self: Fed, X: TableLike, *args: Any, **kwargs: Any) -> Any:
        if "_feeding" in self.__dict__ and is_plain_row(X, self._features):
            with self._lock:
                if (feeding := self._shown_feeding()) is not None:
                    return method(feeding.draft, X, *args, **kwargs)
        return method(self, X, *args, **kwargs)

    return cast(Method, ask)


def tells(getter: Method) -> Method:
    """The same for a property."""

    @functools.wraps(getter)
    def tell(self: Fed) -> Any:
        value = from_feed(self, lambda draft, feed: getter(draft))
        return getter(self) if value is None else value

    return cast(Method, tell)


def from_feed(model: Fed, read: Callable[[Any, Feed], Value]) -> Value | None:
    """What `read` makes of the draft and its feed. None, if no feed is open."""
    if "_feeding" in model.__dict__:
        with model._lock:
            if (feeding := model._shown_feeding()) is not None:
                return read(feeding.draft, feeding.feed)
    return None


def _editable_contents(state: dict[str, Any]) -> dict[str, object]:
    return {
        name: _contents(value)
        for name in _EDITABLE_ARGUMENTS
        if (value := state.get(name)) is not None and _is_editable(value)
    }


def _is_editable(value: Any) -> bool:
    if isinstance(value, tuple):
        return any(map(_is_editable, value))
    return hasattr(value, "__setitem__")


def _contents(value: Any) -> object:
    if isinstance(value, list | tuple):
        return list(map(_contents, value))
    return np.asarray(value).tobytes() if _is_editable(value) else value
