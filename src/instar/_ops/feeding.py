"""Rows that come one to a call, and are learned in place."""

from instar._base.runtime import core

Feeder = core.Feeder
is_plain_row = core.is_plain_row
starts_with = core.starts_with
