"""Online steps, and the schedules that they follow. Rules update their arrays in place."""

from instar._base.runtime import core
from instar._base.types import Floats

# For online steps: the counts to add wins to, if any; the halflife, or 0; and the state of a
# renewal, if units are to be renewed. See `OnlineSteps` in the kernels' interface.pxd.
Memory = tuple[Floats | None, float, Floats | None]

NEIGHBORHOODS = core.NEIGHBORHOODS
BALANCES = core.BALANCES
SCHEDULES = core.SCHEDULES

learn_map = core.learn_map
learn_winners = core.learn_winners
learn_fuzzily = core.learn_fuzzily
learn_instar = core.learn_instar
renewal_length = core.renewal_length
schedule_values = core.schedule_values
shuffled = core.shuffled
