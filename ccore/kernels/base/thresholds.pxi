# The tuning thresholds of the kernels. No search's winner depends on any of them.
# The constants on which exactness does rest stand beside their proofs.
#
# A cost is a rough count of scalar operations.

# Threads
cdef enum:
    APART = 1 << 16  # items between threads' scratch, or prefetchers steal each other's lines
    LEAST_SHARED_COST = 1 << 20  # below this, a second thread costs more than it gives
    MOST_TASK_COST = 1 << 25  # tasks are short, so that a call can stop soon
    SPANS_PER_THREAD = 16  # so that a thread that is held up leaves its work to the others

# Sums. These, and the two costs above, set the order of additions, and so the last bits of a sum.
cdef enum:
    MOST_PARTIAL_SUMS = 32  # each is a whole table of sums in memory
    LEAST_COST_PER_SUM = 64  # a part must outweigh the clearing and merging of its own sums
    # With this many of both, partial sums would be large, and threads share out the units instead.
    LEAST_FEATURES_TO_SUM_BY_UNIT = 128
    LEAST_UNITS_TO_SUM_BY_UNIT = 16
    MOST_ENTRIES = 32  # counted together: whole vectors, and no more rows than a reader holds

# Fetching rows
cdef enum:
    PREFETCHED_ROW_BYTES = 1024  # the processor follows a longer row by itself
    LOOKAHEAD_BYTES = 8192  # which are worked through in about the time of a fetch from memory
    TRANSPOSED_COLUMNS = 8  # read side by side; more would evict each other from a cache's set
    TRANSPOSED_ROWS = 256  # long enough runs for prefetchers, and few enough to stay in a cache

# The screens
cdef enum:
    LEAST_ROWS_TO_PACK = 3  # fewer are measured directly in less time than packing takes
    LEAST_SCREENED_ROWS_TO_PACK = 8  # the same, where the units can be screened as they lie
    LEAST_VECTORS_TO_SCREEN_IN_PLACE = 2  # with fewer, adding up the lanes takes what was saved
    # A block's rows and scores should stay in cache, but a panel is fetched once for each block.
    MOST_BLOCK_BYTES = 160_000
    MOST_SCORES_PER_FEATURE = 192
    LEAST_ROWS_TO_ROUND = 256  # over which the rounding of the units is spread
    LEAST_FEATURES_TO_ROUND = 6  # with fewer, turning products into scores takes what was saved
    # In vector operations: what a strip costs more when rounded, and what a row does.
    ROUNDED_STRIP_COST = 4
    ROUNDED_ROW_COST = 24  # if it was rounded beforehand
    ROUNDING_ROW_COST = 128  # if not; and then for each vector of its features:
    ROUNDING_VECTOR_COST = 24

# The tree, which groups units, and with init="tree" gives a start
cdef enum:
    USUAL_CHILDREN = 16  # of a node: a tile of units, for one fetch of each row
    MOST_CHILDREN = 32  # if they are leaves; a wider last split fits the rows better
    SAMPLED_ROWS_PER_CHILD = 32
    N_STEPS_PER_SPLIT = 3
    NODES_PER_THREAD = 4  # a node that has a greater share of the rows takes all threads

# Groups of units
cdef enum:
    LEAST_UNITS_TO_GROUP = 1024  # with fewer, a row meets too great a share of the groups
    LEAST_ROWS_TO_GROUP = 4096  # grouping costs as much as a full search of about a thousand
    LEAST_UNITS_PER_NEAREST = 32
    N_TRIAL_ROWS = 32  # which tell how many groups a row meets
    MOST_PERCENT_OF_GROUPS_MET = 50  # a group costs up to twice its share of a full search
    USUAL_GROUP_SIZE = 64  # smaller groups save fewer units than their pivots cost
    UNITS_FIRST_MET = 2  # for each that a row wants, so that its first bound is a fair one
    GROUPS_MET = 8  # by a row, as a rule
    # A group is fetched once for each chunk of rows, and a chunk should stay in a cache.
    CHUNK_ROWS_PER_GROUP = 32
    CHUNK_BYTES = 1 << 21
    CHUNKS_PER_THREAD = 4

# A shortcut is dropped once the units that it left to be measured have cost more than it saved.
cdef enum:
    HEAD_START = 16  # rows or cohorts, so that a few hard ones at the start do not end it
    MEASURING_OVERHEAD = 64  # of one distance, in features
    SHORTLISTED_FEATURE_COST = 12  # float64 and one pair at a time, against the screen's tiles
    QUEUED_FEATURE_COST = 8  # the same in a cohort, where a row counts as two more units

# Cohorts
cdef enum:
    # Sorting costs about a search, and small tables or many units leave little to pass over.
    # One of the SIZES in selfcheck.py must reach both of these, or it checks no cohorts.
    LEAST_ROWS_FOR_COHORTS = 1024
    LEAST_ROWS_PER_UNIT_FOR_COHORTS = 8
    # Small cohorts pass over more units. Large ones spread the cost of keeping their bounds.
    COHORT_CELLS = 2048  # so narrow rows come in larger cohorts
    MOST_USUAL_COHORT_SIZE = 128
    CLEARANCES_PER_ROW = 8  # and one for every 16 features; more units enlarge cohorts
    MOST_INCUMBENTS = 64  # whose scores are kept for a whole cohort; the rest become challengers
    LEAST_SECTION = 1 << 15  # rows that are sorted together: few enough to stay in a cache
    COHORTS_PER_UNIT = 8  # in a section, so that most cohorts have a single winner
    LEAST_UNITS_TO_RANK = 256  # with fewer, most are scored in any case
    RANKED_COHORTS_PER_UNIT = 2  # with more, few cohorts span two winners
    UNITS_PER_RANKED_LEAF = 4
    # Where the units can be searched by groups:
    MOST_COHORT_SIZE_BESIDE_GROUPS = 512  # larger cohorts pass over fewer units than groups do
    SEARCHES_BY_GROUPS = 3  # a fit that ends so soon would not repay the cohorts' first bounds
    ROWS_PER_DISTANCE_BIN = 8  # a finer order than this would not show in a cohort
    MOST_DISTANCE_BINS = 256  # for each unit, which keeps the counters in a cache
    QUEUE_LENGTH = 64  # entries that wait, while their unresolved rows are fetched
    LEAST_CODES_TO_FOLD = 24  # with fewer, the folds take what is saved
    MOST_CHANGES = 64  # bundles whose new winners wait, to be scattered to their rows together
    N_MIDDLE_ROWS = 64  # a rough middle and scale only make shortlists a little longer

# The sketch
cdef enum:
    N_SKETCH_AXES = 31  # with the length of the rest, whole vectors
    N_SAMPLE_ROWS = 512  # to which the axes are fitted
    N_POWER_ITERATIONS = 2  # any orthonormal axes give the same winners, so rough ones will do
    LEAST_ROWS_TO_SKETCH = 8 * N_SAMPLE_ROWS  # over which the fit is spread
    LEAST_FEATURES_TO_SKETCH = 6 * N_SKETCH_AXES  # or scoring a sketch saves too little
    LEAST_FEATURES_TO_SKETCH_MANY = 3 * N_SKETCH_AXES  # for as many units as are grouped
    MOST_FEATURES_TO_SKETCH = 1 << 14  # past which its rounding error leaves it little to say
    LEAST_UNITS_TO_SKETCH = 48  # sketching a row costs as much as scoring 31 of them

cdef extern from *:
    const double LEAST_SKETCHED_VARIANCE "0.6"  # with less, the bounds rule out too few units

# k-means++, and Hartigan's rule
cdef enum:
    ROWS_PER_PAIR_TO_BOUND = 4  # a bound costs a distance for each pair of a centre and a trial
    LEAST_SPANS_TO_SHARE = 4  # of a region
    UNITS_PER_ROW_AHEAD = 4  # the moves in a longer run would outdate most of what was found

# Online steps. The last picks one of two ways to a map's Gaussian, and so its last bits.
cdef enum:
    LEAST_BYTES_PER_AGREEMENT = 40_000  # of a thread's units; with less, lockstep does not pay
    LEAST_STEPS_IN_LOCKSTEP = 65  # fewer do not repay the gathering of the threads
    STEPS_AHEAD = 8  # by which a row is prefetched
    LEAST_FEATURES_TO_SKIP_MOVES = 8  # with fewer, a move by zero is cheaper than a wrong branch
    LEAST_FEATURES_ROWWISE = 128  # with fewer, the sum over a score's lanes costs what is saved
    MOST_SHORT_LINES = 8  # of a map, each under half a vector, for the Gaussian as a product

# Resonance
cdef enum:
    LEAST_BYTES_TO_SCREEN_SPHERES = 1024  # of a row; shorter ones are measured as fast as bounded
