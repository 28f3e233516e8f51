"""Where a model is in its schedules."""

from __future__ import annotations

from typing import NamedTuple

from instar._base.arguments import check_count
from instar._files.fields import Reader, Writer

ROWS_PER_UNIT = 500  # that a stream's schedules span by default


class Clock(NamedTuple):
    """A step is a row in online training, and an epoch in batch training."""

    step: int  # the next to be taken
    n_steps: int  # that the schedules span; their end values hold after that
    is_open_ended: bool = False  # a stream without a horizon, whose "auto" schedules hurry

    @classmethod
    def for_stream(cls, horizon: object, n_units: int) -> Clock:
        if horizon is None:
            return cls(0, ROWS_PER_UNIT * n_units, is_open_ended=True)
        return cls(0, check_count("horizon", horizon))

    def after(self, n_taken: int) -> Clock:
        return Clock(self.step + n_taken, self.n_steps, self.is_open_ended)

    def at_end(self) -> Clock:
        return Clock(self.n_steps, self.n_steps)

    def write(self, file: Writer) -> None:
        file.put(step=self.step, n_steps=self.n_steps, is_open_ended=self.is_open_ended)

    @classmethod
    def read(cls, file: Reader) -> Clock:
        is_open_ended = file.version > 1 and file.value("is_open_ended", bool)
        return cls(file.integer("step"), file.integer("n_steps"), is_open_ended)
