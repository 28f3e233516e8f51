# What the baseline module and the kernel modules agree on.
#
# Arrays are C-contiguous and belong to the caller. `void*` data are float or double, as the
# kernel module is. Kernels keep no state but in a handle, and return a Status.

from libc.stdint cimport int16_t, int32_t, int64_t, uint64_t


cdef enum Status:
    DONE
    NO_MEMORY
    INTERRUPTED
    REFUSED  # the kernel does not support what was asked, and has changed nothing

cdef enum Metric:
    EUCLIDEAN
    MANHATTAN
    CHEBYSHEV
    COSINE
    DOT

cdef enum Neighborhood:
    GAUSSIAN
    BUBBLE
    EPANECHNIKOV
    MEXICAN_HAT

cdef extern from *:
    const double BUBBLE_SLACK "1e-9"  # so that a sigma of sqrt(2), if rounded, reaches that far

cdef enum:
    MAX_AXES = 3
    N_NEIGHBORS = 8  # the units that each may have links to
    BLEND_ALIGN = 64  # the units of a mixture are padded to a multiple of this
    MOST_BLEND_AXES = 16
    SUMS_ALIGN = 8  # the rows of a table of sums are padded to a multiple of this
    MOST_SKETCH_WIDTH = 64
    N_DIRECTIONS = 4  # that one call of `scatter` takes
    EDGES_PER_UNIT = 16  # the most, in a gas


ctypedef void (*Task)(void* job, Py_ssize_t index, int worker) noexcept nogil
ctypedef void (*Member)(void* job, void* lockstep, int member, int n_members) noexcept nogil

# The threads that one call may use, and the caller's way to stop it.
cdef struct Team:
    int n_threads
    bint (*run)(Team* team, Task task, void* job, Py_ssize_t n_tasks, int n_threads) noexcept nogil
    bint (*should_stop)(Team* team) noexcept nogil
    # For steps that threads take together: see pool.h. With no `run_lockstep`, one takes them all.
    void (*run_lockstep)(Member member, void* job, int n_threads) noexcept nogil
    bint (*agree)(void* lockstep, int member, double* value, Py_ssize_t* index) noexcept nogil


# Where a kernel module gets its memory. Tests put one in that counts, and fails.
cdef struct Allocator:
    void* (*allocate)(size_t n_bytes) noexcept nogil
    void (*deallocate)(void* block) noexcept nogil


# A row rounded to int16 is origin + quantum * codes.
cdef struct Rounding:
    double quantum
    double square  # the sum of the squared codes

# How a table's `values` are laid out.
cdef enum Form:
    PLAIN  # in C order, and of the kernel module's own type; the rest of Storage is unused
    STRIDED  # of any type, at any strides
    SPARSE  # of the module's own type: each row's stored cells; in order, under COSINE

cdef enum CellType:
    BOOLEAN
    SIGNED
    UNSIGNED
    HALF
    FLOATING

cdef struct Storage:
    Form form
    void* reader  # from `open_readers`. A table that has one serves one call at a time
    CellType cell_type
    Py_ssize_t cell_bytes
    bint is_swapped  # whether its bytes are in the other order than this machine's
    Py_ssize_t row_stride  # both in bytes
    Py_ssize_t cell_stride
    const int32_t* features  # if SPARSE, of each stored cell
    const Py_ssize_t* starts  # and of each row's cells, and then the end
    # If not null, kernels see each feature as (cell - offset) / spread.
    const double* offsets
    const double* spreads

cdef struct Table:
    const void* values  # which kernels read through rows/access.pxi alone
    Storage storage
    Py_ssize_t n_rows
    Py_ssize_t n_features
    Metric metric
    const double* weights  # or null
    const double* inverse_lengths  # under COSINE, what takes each row to unit length; else null
    const double* observed  # where NaN marks missing cells, how many each row has left; else null
    # Rows that were rounded once, to meet many codebooks; else null.
    Py_ssize_t first_rounded
    double* origin
    Rounding* roundings
    int16_t* codes  # each row padded to an even count
    Py_ssize_t* n_rounded  # or null; a search adds how many rows took the rounded screen
    Py_ssize_t* n_groups_met  # the same for each group of units that a row meets


# How a tally is brought up to date.
cdef enum Count:
    MOVES  # by the rows whose label has changed
    AFRESH
    MEASURED  # afresh, with the rows' distances from the anchors

# The last columns of a unit's row in a tally, counted from its end. See `tally_width`.
cdef enum:
    DISTANCE_SUM = -3
    SQUARE_SUM = -2
    WEIGHT_SUM = -1

# The rows that each unit has won.
cdef struct Summary:
    double* means  # (n_units, n_features)
    double* cell_weights  # behind each cell of those, if the table may have gaps; else null
    double* weights
    double* scatters  # about the means, over the observed cells
    # The same about the centres. A step that does not measure scales rows with gaps up in these.
    double* errors
    double distance  # if measured, the weighted sum of the rows' distances from the centres

# Whether a batch handle may sort the rows into cohorts, which hold a copy of them in int16.
cdef enum Sort:
    SORT_NEVER
    SORT_IF_IT_PAYS
    SORT_ALWAYS

cdef struct Shortcuts:
    Sort sort
    # Orthonormal axes for a sketch of rows without gaps: fewer than the features, and than
    # MOST_SKETCH_WIDTH. With none, the handle fits its own where they pay.
    Py_ssize_t n_axes
    const void* axes

# How a step of a batch handle found its winners.
cdef enum Route:
    BY_SCREENS
    SORTED  # by the screens too, and then it formed cohorts
    BY_COHORTS
    BY_SKETCHED_COHORTS

# A batch rule's move of the prototypes.
cdef struct Move:
    Metric metric
    Py_ssize_t n_units
    Py_ssize_t n_features
    const void* before
    void* after  # which may be `before`
    double shift  # the sum of the cells' squared moves
    double widest  # the greatest move of a cell

# Rows that empty units may take.
cdef struct Misfits:
    Py_ssize_t most
    void* points  # (most, n_features)
    double* distances  # from their centers
    Py_ssize_t count

# 2-means in every cell: see batch/splits.pxi.
cdef struct SplitPlan:
    Py_ssize_t n_units
    const Py_ssize_t* labels
    const double* means
    const double* keys  # for each row
    double shares[2]  # the halves start so far from a mean towards its row with the greatest key
    Py_ssize_t n_steps

# When training ends: see batch/settling.pxi.
cdef struct Settling:
    double tol  # for a map, negative if it never does
    double variance  # of the rows, as a mean over the features
    bint is_recounted  # whether each pass may count the rows afresh, as with several parts
    double weight  # of the rows, for fuzzy c-means

# A loop of iterations or epochs.
cdef struct Rounds:
    Py_ssize_t most
    bint more_follow  # in another call, unless these settle
    double* history  # the error after each
    Py_ssize_t count
    bint has_settled


# The units as a mixture of Gaussians. `_ops/blend.py` says what each field is.
cdef struct Mixture:
    Py_ssize_t n_units
    Py_ssize_t n_axes
    const void* units  # (n_features, n_units)
    const void* priors
    const void* squares
    const double* mean
    const double* bounds  # (n_features, 2)
    const double* loadings  # (n_features, n_axes)
    const double* trusts
    double spread
    double residual
    double variance
    double own_share
    double caution


# Units at whole-number coordinates, on axes of unequal spacing. Unused axes hold zeros.
cdef struct Grid:
    int n_axes
    Py_ssize_t sides[MAX_AXES]
    bint wraps[MAX_AXES]
    double squared_spacings[MAX_AXES]
    const Py_ssize_t* coordinates  # (n_units, n_axes)

cdef struct MapRule:
    Grid grid
    Neighborhood neighborhood


# The scout's present trial: see online/forgetting.pxi. It starts as zeros.
cdef struct Trial:
    double weight_seen  # of the rows behind the uses
    double weight  # of those since the scout set out
    double won  # by the scout; 0 if it is to set out anew
    double gain
    double n_rows_seen
    double n_rows
    double n_wins

cdef enum:
    N_FADING_IN_TRIAL = 4  # its first fields

cdef struct Renewal:
    Trial* trial
    double* uses  # for each unit
    double* scout  # a point

# A run of online steps. `centers` and the arrays that a rule learns are updated in place.
cdef struct OnlineSteps:
    const char* rule  # its name, as in kernels/online/rules/
    const void* settings  # that rule's struct, from those below
    Py_ssize_t n_steps
    const Py_ssize_t* order  # the row of each step
    const double* rates  # for each step; null if the rule finds its own
    Py_ssize_t n_units
    double* centers
    double* counts  # or null; a rule adds each row's weight to its winner's, by `count_win`
    double halflife  # in steps, of the counts and the rule's sums; 0 if they do not fade
    const Renewal* renewal  # or null; it needs a halflife

cdef struct OnlineReport:
    const char* refusal  # if REFUSED, the end of a sentence that starts with the rule's name
    int n_members  # of the lockstep, or 1
    Py_ssize_t n_steps_in_lockstep  # one thread took the rest

cdef struct KohonenSettings:
    Grid grid
    Neighborhood neighborhood
    const double* sigmas  # for each step
    # Each unit may also average targets, which play no part in the competition.
    Py_ssize_t n_targets
    const double* targets  # (n_steps, n_targets)
    double* averages  # (n_targets, n_units)

cdef enum Balance:
    UNBALANCED
    CONSCIENCE
    FREQUENCY
    RIVAL

cdef struct WinnerSettings:
    Balance balance
    double* wins  # the weight that each unit has won
    double* cell_wins  # (n_units, n_features): the same for each cell; null if none was missing
    double* shares  # under CONSCIENCE, each unit's recent share of the wins

cdef struct FuzzySettings:
    double m
    double* wins  # the sum of each unit's weight * u^m
    double* cell_wins  # as for the winner rule

cdef struct InstarSettings:
    double threshold

cdef struct LvqSettings:
    bint is_generalized
    double steepness
    double youth  # up to this many wins, a unit moves at least as a running mean would
    double relevance_rate  # as a share of the units'
    const Py_ssize_t* classes  # for each step
    Py_ssize_t* n_units  # how many there are so far, at least 1; the arrays have room for the rest
    Py_ssize_t* vacancies  # for each class, the units that its rows are still to found
    Py_ssize_t* unit_classes
    double* wins  # the weight of the rows whose ally each unit was
    double* seen  # see `relative_weight`
    double* margins  # fading sums of their powers 0, 1 and 2
    double* relevances  # with a mean of 1; or null

# What a gas learns beside its units. Each has EDGES_PER_UNIT slots in the first three arrays.
cdef struct Graph:
    int32_t* neighbors  # -1 in a free slot
    int32_t* ages  # the rows that the unit has won since the edge was last used
    double* uses  # the weight of the rows that it has won with that neighbour as the runner-up
    double* spreads  # the mean squared distance of each unit's latest rows
    double* seen  # see `relative_weight`
    double* wins
    int32_t max_age

cdef struct GasSettings:
    Graph graph
    const double* reaches  # for each step

cdef struct GrowingGasSettings:
    Graph graph
    Py_ssize_t* n_units  # how many there are so far, at least 1; the arrays have room for the rest
    # Between turns to split there is a step for every four units, within these limits.
    Py_ssize_t least_interval
    Py_ssize_t most_interval
    Py_ssize_t* n_waited  # the steps since the last turn
    Py_ssize_t* have_won  # whether each unit has won in those
    double* own_wins  # without those that a unit took over in a split


ctypedef Py_ssize_t (*PrototypeLength)(Py_ssize_t n_features) noexcept nogil

# The shape of an adaptive resonance network's categories. Each has a file in kernels/art/.
cdef struct Geometry:
    const char* name
    bint holds_bits  # whether a prototype's items are 64-bit words, or else reals
    PrototypeLength prototype_length  # in items
    const void* formulas

# What became of a row that was presented.
cdef enum Outcome:
    TAUGHT  # it resonated, or founded a category in free room
    TURNED_AWAY
    EVICTING

# An adaptive resonance network. Learning updates the counts and arrays in place.
cdef struct Network:
    const Geometry* geometry  # from `find_geometry`, of the kernels that are to be called
    double vigilance
    double choice
    double learning_rate
    double threshold  # templates: cells above it are ones. directions: cells up to it are noise
    const void* scales  # boxes: one over each feature's range, or 0 if it has been constant
    Py_ssize_t n_categories
    Py_ssize_t capacity  # of the arrays
    Py_ssize_t max_categories
    Py_ssize_t zero_category  # that of the rows of zeros, or -1
    Py_ssize_t n_refused  # rows that would have founded a category beyond the most allowed
    void* prototypes
    double* sizes  # the |w| in each choice value; NaN has it computed
    Py_ssize_t* classes  # of the categories, or null
    double* counts  # of the rows that each has won; or null, and then so is all that follows
    double* means  # of those rows, (capacity, n_features); or null
    double halflife  # of the counts, in rows; 0 if they do not fade
    bint evicts  # whether the category of least count makes room, once there are the most allowed
    int16_t* outcomes  # or null; one for each row, set unless it is TAUGHT


cdef struct Kernels:
    Allocator* allocator
    void* (*open_readers)(const Table*, int n_threads) noexcept nogil
    void (*close_readers)(void* readers) noexcept nogil
    Status (*expand_rows)(Team*, const Table*, void* out) noexcept nogil
    Status (*transpose_rows)(
        Team*, const Table*, void* out, Py_ssize_t out_bytes, int64_t least
    ) noexcept nogil
    Status (*group_moments)(
        const Table*, const Py_ssize_t* groups, Py_ssize_t n_groups, double* moments
    ) noexcept nogil
    Status (*find_bad_row)(Team*, const Table*, double limit, Py_ssize_t* row) noexcept nogil
    Status (*count_observed)(Team*, const Table*, double limit, double* counts) noexcept nogil
    Status (*find_inverse_lengths)(Team*, const Table*, double* results) noexcept nogil
    bint (*rounding_pays)(const Table*, Py_ssize_t n_units, bint repeated) noexcept nogil
    Status (*round_rows)(Team*, const Table*) noexcept nogil
    Status (*search)(
        Team*, const Table*, const void* centers, Py_ssize_t n_units, Py_ssize_t n_nearest,
        Py_ssize_t* winners, double* distances,
    ) noexcept nogil
    void* (*prepare)(const Table* like, const void* centers, Py_ssize_t n_units) noexcept nogil
    Status (*search_prepared)(
        Team*, const Table*, const void* prepared, Py_ssize_t n_nearest, Py_ssize_t* winners,
        double* distances,
    ) noexcept nogil
    void (*discard)(void* prepared) noexcept nogil
    Status (*all_distances)(
        Team*, const Table*, const void* centers, Py_ssize_t n_units, void* distances
    ) noexcept nogil
    Status (*outlier_scores)(
        Team*, const Table*, const void* centers, const double* counts, Py_ssize_t n_units,
        double* scores,
    ) noexcept nogil
    Status (*paired_distances)(
        Team*, const Table*, const void* centers, Py_ssize_t n_units, const Py_ssize_t* units,
        double* distances,
    ) noexcept nogil
    Status (*kmeans_plus_plus)(
        Team*, const Table*, const double* draws, Py_ssize_t n_units, Py_ssize_t n_trials,
        const double* fillers, Py_ssize_t* chosen,
    ) noexcept nogil
    Status (*split_rows)(
        Team*, const Table*, const double* fillers, uint64_t seed, Py_ssize_t n_leaves,
        void* centers, Py_ssize_t* order, Py_ssize_t* ends,
    ) noexcept nogil
    Status (*tally)(
        Team*, const Table*, const Py_ssize_t* labels, Py_ssize_t* counted, const double* anchors,
        Py_ssize_t n_units, Count, double* sums,
    ) noexcept nogil
    Status (*summarize)(
        Team*, const Table*, const Py_ssize_t* labels, const void* centers, Py_ssize_t n_units,
        Summary*,
    ) noexcept nogil
    void* (*open_batch)(
        const Table*, Py_ssize_t n_units, const Shortcuts*, Py_ssize_t* labels
    ) noexcept nogil
    Status (*step_batch)(
        Team*, void* batch, const void* centers, bint measures, Summary*, Route*
    ) noexcept nogil
    void (*close_batch)(void* batch) noexcept nogil
    void (*to_additive)(
        const Summary*, const void* centers, Py_ssize_t n_units, Py_ssize_t n_features, double* sums
    ) noexcept nogil
    void (*from_additive)(
        const double* sums, const void* centers, Py_ssize_t n_units, Py_ssize_t n_features, Summary*
    ) noexcept nogil
    double (*variance_of)(const Summary*, Py_ssize_t n_units, Py_ssize_t n_features) noexcept nogil
    Status (*move_to_means)(Team*, Move*, const Summary*, double stride) noexcept nogil
    Status (*find_misfits)(
        Team*, const Table*, const Py_ssize_t* labels, const void* centers, Py_ssize_t n_units,
        Misfits*,
    ) noexcept nogil
    Status (*pick_misfits)(Team*, const Table*, const double* distances, Misfits*) noexcept nogil
    bint (*refill)(Move*, const double* weights, const Misfits*) noexcept nogil
    Status (*lloyd_has_settled)(
        const Settling*, const Move*, const Summary*, bint can_repair, bint* has_settled
    ) noexcept nogil
    Status (*run_lloyd)(
        Team*, void* batch, void* centers, Summary*, const Settling*, bint* can_repair, Rounds*
    ) noexcept nogil
    Status (*smooth)(
        Team*, const MapRule*, double sigma, Py_ssize_t n_units, Py_ssize_t n_means, double* means,
        double* weights,
    ) noexcept nogil
    Status (*move_map)(Team*, Move*, const Summary*, const MapRule*, double sigma) noexcept nogil
    Status (*epoch_has_settled)(
        const Settling*, const Move*, const double* hits, double mean_distance, bint* has_settled
    ) noexcept nogil
    Status (*run_map)(
        Team*, void* batch, void* centers, Summary*, const MapRule*, const double* sigmas,
        const Settling*, Rounds*,
    ) noexcept nogil
    Status (*move_fuzzily)(Team*, Move*, const double* sums, bint has_gaps) noexcept nogil
    Status (*find_keenest)(
        Team*, const Table*, const void* centers, Py_ssize_t n_units, Py_ssize_t unit, void* point,
        double* ratio,
    ) noexcept nogil
    bint (*fuzzy_has_settled)(const Settling*, const Move*, double objective) noexcept nogil
    Status (*run_bezdek)(
        Team*, const Table*, void* centers, Py_ssize_t n_units, double m, double* sums,
        const Settling*, Rounds*, Py_ssize_t* winners, double* distances,
    ) noexcept nogil
    Status (*split_cells)(
        Team*, const Table*, const SplitPlan*, void* halves, double* scatters
    ) noexcept nogil
    Status (*hartigan)(
        Team*, const Table*, const Py_ssize_t* choices, Py_ssize_t n_choices, Py_ssize_t* labels,
        double* means, double* weights, Py_ssize_t n_units, Py_ssize_t most_sweeps,
    ) noexcept nogil
    Status (*moments)(Team*, const Table*, const double* anchor, double* sums) noexcept nogil
    Status (*scatter)(
        Team*, const Table*, const double* mean, const double* directions, double* products
    ) noexcept nogil
    Status (*fuzzy_tally)(
        Team*, const Table*, const void* centers, Py_ssize_t n_units, double m, bint pulls,
        double* sums, Py_ssize_t* winners, double* distances,
    ) noexcept nogil
    Status (*memberships)(
        Team*, const Table*, const void* centers, Py_ssize_t n_units, double m, void* shares
    ) noexcept nogil
    Status (*learn_online)(Team*, const Table*, const OnlineSteps*, OnlineReport*) noexcept nogil
    const Geometry* (*find_geometry)(const char* name) noexcept nogil  # null if there is none
    Status (*link_rows)(
        Team*, const Table*, const Py_ssize_t* labels, const double* means, Py_ssize_t n_units,
        const Py_ssize_t* neighbors, const double* sharpness, double* strengths,
    ) noexcept nogil
    Status (*blend_rows)(Team*, const Table*, const Mixture*, void* estimates) noexcept nogil
    Status (*resonate)(
        Team*, const Table*, Network*, const Py_ssize_t* classes, Py_ssize_t* labels,
        Py_ssize_t* next_row,
    ) noexcept nogil
    Status (*category_outlier_scores)(Team*, const Table*, Network*, double* scores) noexcept nogil
    Status (*choose_categories)(
        Team*, const Table*, Network*, Py_ssize_t* labels, double* choices
    ) noexcept nogil


cdef inline Py_ssize_t round_up(Py_ssize_t count, Py_ssize_t multiple) noexcept nogil:
    return (count + multiple - 1) // multiple * multiple


cdef inline double scrambled(uint64_t key) noexcept nogil:
    """From 0 to under 1, by the output function of SplitMix64."""
    key = (key ^ (key >> 30)) * 0xBF58476D1CE4E5B9ULL
    key = (key ^ (key >> 27)) * 0x94D049BB133111EBULL
    return <double>((key ^ (key >> 31)) >> 11) / (<uint64_t>1 << 53)


cdef inline Py_ssize_t tally_width(const Table* table) noexcept nogil:
    """A unit's row in a tally: its padded sums; if cells are missing, the padded weight behind
    each; padding; its sums of distances and of squares; its weight.
    """
    return round_up(table.n_features, SUMS_ALIGN) * (1 + (table.observed != NULL)) + SUMS_ALIGN


cdef inline Py_ssize_t additive_size(
    Py_ssize_t n_units, Py_ssize_t n_features, bint has_gaps
) noexcept nogil:
    """Of the sums in batch/additive.pxi."""
    return n_units * (n_features * (2 if has_gaps else 1) + 3) + 1


cdef inline Py_ssize_t fuzzy_height_for(Py_ssize_t n_features, bint has_gaps) noexcept nogil:
    """The rows of a fuzzy tally: each feature's sums of weight u^m x; the sums of weight u^m; one
    that starts with the objective. If cells are missing: the sums of weight u^m over the rows
    without gaps; and for each feature, over the other rows that have it.
    """
    return n_features + 2 + (n_features + 1 if has_gaps else 0)


cdef inline Py_ssize_t fuzzy_height(const Table* table) noexcept nogil:
    return fuzzy_height_for(table.n_features, table.observed != NULL)
