"""The attributes that describe the latest chunk, such as `labels_`.

For a chunk of one row they would cost more than learning it. So the model keeps the row, and they
are worked out if they are read.
"""

from __future__ import annotations

import copy
from typing import Any, ClassVar, TypeVar, cast

from instar._base.types import Floats
from instar._models.base.estimator import Estimator
from instar._models.base.feed import Feed, Learned, from_feed

Value = TypeVar("Value")


class Reporter(Estimator):
    _report_names: ClassVar[tuple[str, ...]] = ()

    _latest_row: Learned[Floats] = Learned()  # as the kernels see it

    def _report_on(self, row: Floats, name: str) -> Any:
        """One attribute, for a row that has just been learned. This model is a spare copy."""
        raise NotImplementedError

    def _defer_reports(self, row: Floats) -> None:
        """End a chunk of one row, which the model keeps."""
        self._latest_row = row
        for name in self._report_names:
            self.__dict__.pop(name, None)

    def _drop_latest_row(self) -> None:
        self.__dict__.pop("_latest_row", None)


def settle_reports(model: Estimator) -> None:
    """Work out any that were deferred, before an edit changes what they would say."""
    if isinstance(model, Reporter) and hasattr(model, "_latest_row"):
        reports = {
            name: getattr(model, name) for name in model._report_names if hasattr(model, name)
        }
        vars(model).update(reports)
        model._drop_latest_row()


class Report(Learned[Value]):
    """Reading it does not close a feed."""

    def __set_name__(self, owner: type[Reporter], name: str) -> None:
        super().__set_name__(owner, name)
        owner._report_names += (name,)

    def __get__(self, model: Any, owner: type) -> Value:
        if model is None:
            return super().__get__(model, owner)
        if (value := from_feed(model, self._of_draft)) is not None:
            return value
        model = copy.copy(model)  # for another thread may be training it
        if self.name not in model.__dict__ and "_latest_row" in model.__dict__:
            return cast(Value, model._report_on(model._latest_row, self.name))
        return super().__get__(model, owner)

    def _of_draft(self, draft: Reporter, feed: Feed) -> Value:
        return cast(Value, copy.copy(draft)._report_on(feed.feeder.rows[-1:], self.name))
