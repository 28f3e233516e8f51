# One kernel module. It is compiled for each target and float width.
#
# Each file uses only those before it. None has a statement outside a function, or touches Python:
# in libinstar there is no interpreter to run them.
#
# `cdef inline` functions are always inlined here, so a constant argument selects code at
# compile time: that is how one loop serves every metric and tile width.

from libc.float cimport DBL_EPSILON, DBL_MAX, DBL_MIN, FLT_EPSILON, FLT_MAX, FLT_MIN
from libc.math cimport INFINITY, NAN, exp, expm1, fabs, floor, isnan, log1p, pow, sqrt
from libc.stdint cimport (
    INT16_MAX,
    INT32_MAX,
    INT64_MAX,
    UINT64_MAX,
    int8_t,
    int16_t,
    int32_t,
    int64_t,
    uint8_t,
    uint16_t,
    uint32_t,
    uint64_t,
    uintptr_t,
)
from libc.stdlib cimport free
from libc.string cimport memcpy, memmove, memset, strcmp

from interface cimport *
from vector cimport *

include "base/thresholds.pxi"
include "base/memory.pxi"
include "base/work.pxi"
include "base/elementary.pxi"
include "rows/cells.pxi"
include "rows/access.pxi"
include "rows/copies.pxi"
include "rows/distance.pxi"
include "rows/sparse.pxi"
include "rows/gaps.pxi"
include "rows/scan.pxi"
include "rows/group_moments.pxi"
include "search/codebook.pxi"
include "search/chords.pxi"
include "search/sparse_screen.pxi"
include "search/direct_screen.pxi"
include "search/rounded_screen.pxi"
include "search/packing.pxi"
include "search/shortlist.pxi"
include "search/resolve.pxi"
include "search/sketch.pxi"
include "search/margin.pxi"
include "search/in_place.pxi"
include "search/full_search.pxi"
include "search/tree.pxi"
include "search/groups.pxi"
include "search/group_search.pxi"
include "search/search.pxi"
include "search/transform.pxi"
include "search/outliers.pxi"
include "search/memberships.pxi"
include "search/axes.pxi"
include "search/blend.pxi"
include "cohorts/layout.pxi"
include "cohorts/folding.pxi"
include "cohorts/tiles.pxi"
include "cohorts/bounds.pxi"
include "cohorts/state.pxi"
include "cohorts/resolve.pxi"
include "cohorts/visit.pxi"
include "cohorts/sorting.pxi"
include "cohorts/forming.pxi"
include "cohorts/driver.pxi"
include "batch/trials.pxi"
include "batch/seeding.pxi"
include "batch/tally.pxi"
include "batch/sparse_summary.pxi"
include "batch/summary.pxi"
include "batch/handle.pxi"
include "batch/splits.pxi"
include "batch/hartigan.pxi"
include "batch/sparse_scatter.pxi"
include "batch/scatter.pxi"
include "batch/convolve.pxi"
include "batch/gaussian_lines.pxi"
include "batch/fuzzy.pxi"
include "batch/links.pxi"
include "batch/additive.pxi"
include "batch/moves.pxi"
include "batch/repair.pxi"
include "batch/settling.pxi"
include "batch/lloyd.pxi"
include "batch/smoothing.pxi"
include "batch/kohonen.pxi"
include "batch/bezdek.pxi"
include "online/rule.pxi"
include "online/lockstep.pxi"
include "online/scores.pxi"
include "online/layout.pxi"
include "online/sweep.pxi"
include "online/rowwise.pxi"
include "online/crew.pxi"
include "online/moves.pxi"
include "online/angles.pxi"
include "online/pick.pxi"
include "online/forgetting.pxi"
include "online/driver.pxi"
include "online/growth.pxi"
include "online/graph.pxi"
include "online/neighborhood.pxi"
include "online/gaussian.pxi"
include "online/rules/kohonen.pxi"
include "online/rules/winner.pxi"
include "online/rules/fuzzy.pxi"
include "online/rules/instar.pxi"
include "online/rules/lvq.pxi"
include "online/rules/gas.pxi"
include "online/rules/growing_gas.pxi"
include "art/geometry.pxi"
include "art/ranking.pxi"
include "art/resonance.pxi"
include "art/outliers.pxi"
include "art/templates.pxi"
include "art/directions.pxi"
include "art/boxes.pxi"
include "art/sphere_screen.pxi"
include "art/spheres.pxi"

cdef Kernels kernels


cdef const Kernels* start_kernels() noexcept nogil:
    """Call once, before all else."""
    add_kohonen_rule()
    add_winner_rule()
    add_fuzzy_rule()
    add_instar_rule()
    add_lvq_rule()
    add_gas_rule()
    add_growing_gas_rule()
    add_templates()
    add_directions()
    add_boxes()
    add_spheres()

    kernels.allocator = start_allocator()
    kernels.open_readers = open_readers
    kernels.close_readers = close_readers
    kernels.expand_rows = expand_rows
    kernels.transpose_rows = transpose_rows
    kernels.group_moments = group_moments
    kernels.find_bad_row = find_bad_row
    kernels.count_observed = count_observed
    kernels.find_inverse_lengths = find_inverse_lengths
    kernels.rounding_pays = rounding_pays
    kernels.round_rows = round_rows
    kernels.search = search
    kernels.prepare = prepare
    kernels.search_prepared = search_prepared
    kernels.discard = discard
    kernels.all_distances = all_distances
    kernels.outlier_scores = outlier_scores
    kernels.paired_distances = paired_distances
    kernels.kmeans_plus_plus = kmeans_plus_plus
    kernels.split_rows = split_rows
    kernels.tally = tally
    start_folding()
    kernels.summarize = summarize
    kernels.open_batch = open_batch
    kernels.step_batch = step_batch
    kernels.close_batch = close_batch
    kernels.to_additive = to_additive
    kernels.from_additive = from_additive
    kernels.variance_of = variance_of
    kernels.move_to_means = move_to_means
    kernels.find_misfits = find_misfits
    kernels.pick_misfits = pick_misfits
    kernels.refill = refill
    kernels.lloyd_has_settled = lloyd_has_settled
    kernels.run_lloyd = run_lloyd
    kernels.smooth = smooth
    kernels.move_map = move_map
    kernels.epoch_has_settled = epoch_has_settled
    kernels.run_map = run_map
    kernels.move_fuzzily = move_fuzzily
    kernels.find_keenest = find_keenest
    kernels.fuzzy_has_settled = fuzzy_has_settled
    kernels.run_bezdek = run_bezdek
    kernels.split_cells = split_cells
    kernels.hartigan = hartigan
    kernels.moments = moments
    kernels.scatter = scatter
    kernels.fuzzy_tally = fuzzy_tally
    kernels.memberships = memberships
    kernels.link_rows = link_rows
    kernels.blend_rows = blend_rows
    kernels.learn_online = learn_online
    kernels.find_geometry = find_geometry
    kernels.resonate = resonate
    kernels.category_outlier_scores = category_outlier_scores
    kernels.choose_categories = choose_categories
    return &kernels
