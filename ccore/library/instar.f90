! libinstar for Fortran 2018. Compile this file with your own, and link with -linstar.
!
! A C table of shape (n_rows, n_features) is an array (n_features, n_rows) here. Indices count from
! zero, as in C. To pass a null pointer, leave the argument out. See docs/embedding.md.
!
! Generated from ccore/capi/table.py. Do not edit.
module instar
    use, intrinsic :: iso_c_binding
    implicit none
    private
    public :: instar_index, instar_search_f32, instar_search_f64, instar_prepare_f32, &
        instar_prepare_f64, instar_search_prepared_f32, instar_search_prepared_f64, &
        instar_search_strided_f32, instar_search_strided_f64, instar_fuzzy_memberships_f32, &
        instar_fuzzy_memberships_f64, instar_open_batch_f32, instar_open_batch_f64, &
        instar_seed_centers_f32, instar_seed_centers_f64, instar_kmeans_fit_f32, &
        instar_kmeans_fit_f64, instar_fuzzy_fit_f32, instar_fuzzy_fit_f64, instar_map_fit_f32, &
        instar_map_fit_f64, instar_count_sums, instar_kmeans_sums_f32, instar_kmeans_sums_f64, &
        instar_kmeans_move_f32, instar_kmeans_move_f64, instar_fuzzy_sums_f32, &
        instar_fuzzy_sums_f64, instar_fuzzy_move_f32, instar_fuzzy_move_f64, instar_map_sums_f32, &
        instar_map_sums_f64, instar_map_move_f32, instar_map_move_f64, instar_batch_step_f32, &
        instar_batch_step_f64, instar_som_steps_f32, instar_som_steps_f64, &
        instar_competitive_steps_f32, instar_competitive_steps_f64, instar_art_learn_f32, &
        instar_art_learn_f64, instar_art_predict_f32, instar_art_predict_f64, instar_discard, &
        instar_version, instar_status_text, INSTAR_OK, INSTAR_BAD_ARGUMENT, INSTAR_BAD_VALUE, &
        INSTAR_NO_MEMORY, INSTAR_FULL, INSTAR_NO_TARGET, INSTAR_EUCLIDEAN, INSTAR_MANHATTAN, &
        INSTAR_CHEBYSHEV, INSTAR_COSINE, INSTAR_DOT, INSTAR_RECT, INSTAR_HEX, INSTAR_GAUSSIAN, &
        INSTAR_BUBBLE, INSTAR_EPANECHNIKOV, INSTAR_MEXICAN_HAT, INSTAR_UNBALANCED, &
        INSTAR_CONSCIENCE, INSTAR_FREQUENCY, INSTAR_RIVAL, INSTAR_ART1, INSTAR_ART2A, &
        INSTAR_FUZZY_ART, INSTAR_KMEANS_PLUS_PLUS, INSTAR_TREE

    integer, parameter :: instar_index = c_ptrdiff_t

    ! Status codes
    enum, bind(c)
        enumerator :: INSTAR_OK, INSTAR_BAD_ARGUMENT, INSTAR_BAD_VALUE, INSTAR_NO_MEMORY, &
            INSTAR_FULL, INSTAR_NO_TARGET
    end enum

    ! Values of `metric`
    enum, bind(c)
        enumerator :: INSTAR_EUCLIDEAN, INSTAR_MANHATTAN, INSTAR_CHEBYSHEV, INSTAR_COSINE, &
            INSTAR_DOT
    end enum

    ! Values of `lattice`
    enum, bind(c)
        enumerator :: INSTAR_RECT, INSTAR_HEX
    end enum

    ! Values of `neighborhood`
    enum, bind(c)
        enumerator :: INSTAR_GAUSSIAN, INSTAR_BUBBLE, INSTAR_EPANECHNIKOV, &
            INSTAR_MEXICAN_HAT
    end enum

    ! Values of `balance`
    enum, bind(c)
        enumerator :: INSTAR_UNBALANCED, INSTAR_CONSCIENCE, INSTAR_FREQUENCY, INSTAR_RIVAL
    end enum

    ! Values of `geometry`
    enum, bind(c)
        enumerator :: INSTAR_ART1, INSTAR_ART2A, INSTAR_FUZZY_ART
    end enum

    ! Values of `init`
    enum, bind(c)
        enumerator :: INSTAR_KMEANS_PLUS_PLUS, INSTAR_TREE
    end enum

    interface
        ! Find each row's nearest units, nearest first.
        function instar_search_f32(rows, n_rows, n_features, centers, n_units, metric, &
            n_nearest, winners, distances, n_threads) &
            bind(c, name="instar_search_f32")
            import
            integer(c_int) :: instar_search_f32
            integer(c_int), value :: metric, n_threads
            integer(instar_index), intent(inout), dimension(*) :: winners
            integer(instar_index), value :: n_rows, n_features, n_units, n_nearest
            real(c_double), intent(inout), dimension(*), optional :: distances
            real(c_float), intent(in), dimension(*) :: centers
            real(c_float), intent(in), dimension(*), target :: rows
        end function
        function instar_search_f64(rows, n_rows, n_features, centers, n_units, metric, &
            n_nearest, winners, distances, n_threads) &
            bind(c, name="instar_search_f64")
            import
            integer(c_int) :: instar_search_f64
            integer(c_int), value :: metric, n_threads
            integer(instar_index), intent(inout), dimension(*) :: winners
            integer(instar_index), value :: n_rows, n_features, n_units, n_nearest
            real(c_double), intent(in), dimension(*) :: centers
            real(c_double), intent(in), dimension(*), target :: rows
            real(c_double), intent(inout), dimension(*), optional :: distances
        end function

        ! Copy and lay out prototypes for many searches. Free the handle with `discard`.
        function instar_prepare_f32(centers, n_units, n_features, metric, usual_n_rows, &
            handle) &
            bind(c, name="instar_prepare_f32")
            import
            integer(c_int) :: instar_prepare_f32
            integer(c_int), value :: metric
            integer(instar_index), value :: n_units, n_features, usual_n_rows
            real(c_float), intent(in), dimension(*) :: centers
            type(c_ptr), intent(out) :: handle
        end function
        function instar_prepare_f64(centers, n_units, n_features, metric, usual_n_rows, &
            handle) &
            bind(c, name="instar_prepare_f64")
            import
            integer(c_int) :: instar_prepare_f64
            integer(c_int), value :: metric
            integer(instar_index), value :: n_units, n_features, usual_n_rows
            real(c_double), intent(in), dimension(*) :: centers
            type(c_ptr), intent(out) :: handle
        end function

        ! Search prepared prototypes. Any number of threads may share a handle.
        function instar_search_prepared_f32(handle, rows, n_rows, n_nearest, winners, &
            distances, n_threads) &
            bind(c, name="instar_search_prepared_f32")
            import
            integer(c_int) :: instar_search_prepared_f32
            integer(c_int), value :: n_threads
            integer(instar_index), intent(inout), dimension(*) :: winners
            integer(instar_index), value :: n_rows, n_nearest
            real(c_double), intent(inout), dimension(*), optional :: distances
            real(c_float), intent(in), dimension(*), target :: rows
            type(c_ptr), value :: handle
        end function
        function instar_search_prepared_f64(handle, rows, n_rows, n_nearest, winners, &
            distances, n_threads) &
            bind(c, name="instar_search_prepared_f64")
            import
            integer(c_int) :: instar_search_prepared_f64
            integer(c_int), value :: n_threads
            integer(instar_index), intent(inout), dimension(*) :: winners
            integer(instar_index), value :: n_rows, n_nearest
            real(c_double), intent(in), dimension(*), target :: rows
            real(c_double), intent(inout), dimension(*), optional :: distances
            type(c_ptr), value :: handle
        end function

        ! Search prepared prototypes for rows that lie at any strides.
        function instar_search_strided_f32(handle, rows, n_rows, row_stride, feature_stride, &
            n_nearest, winners, distances, n_threads) &
            bind(c, name="instar_search_strided_f32")
            import
            integer(c_int) :: instar_search_strided_f32
            integer(c_int), value :: n_threads
            integer(instar_index), intent(inout), dimension(*) :: winners
            integer(instar_index), value :: n_rows, row_stride, feature_stride, n_nearest
            real(c_double), intent(inout), dimension(*), optional :: distances
            real(c_float), intent(in), dimension(*), target :: rows
            type(c_ptr), value :: handle
        end function
        function instar_search_strided_f64(handle, rows, n_rows, row_stride, feature_stride, &
            n_nearest, winners, distances, n_threads) &
            bind(c, name="instar_search_strided_f64")
            import
            integer(c_int) :: instar_search_strided_f64
            integer(c_int), value :: n_threads
            integer(instar_index), intent(inout), dimension(*) :: winners
            integer(instar_index), value :: n_rows, row_stride, feature_stride, n_nearest
            real(c_double), intent(in), dimension(*), target :: rows
            real(c_double), intent(inout), dimension(*), optional :: distances
            type(c_ptr), value :: handle
        end function

        ! Find each row's membership of each unit, as fuzzy c-means has it.
        function instar_fuzzy_memberships_f32(rows, n_rows, n_features, centers, n_units, m, &
            memberships, n_threads) &
            bind(c, name="instar_fuzzy_memberships_f32")
            import
            integer(c_int) :: instar_fuzzy_memberships_f32
            integer(c_int), value :: n_threads
            integer(instar_index), value :: n_rows, n_features, n_units
            real(c_double), value :: m
            real(c_float), intent(in), dimension(*) :: centers
            real(c_float), intent(in), dimension(*), target :: rows
            real(c_float), intent(inout), dimension(*) :: memberships
        end function
        function instar_fuzzy_memberships_f64(rows, n_rows, n_features, centers, n_units, m, &
            memberships, n_threads) &
            bind(c, name="instar_fuzzy_memberships_f64")
            import
            integer(c_int) :: instar_fuzzy_memberships_f64
            integer(c_int), value :: n_threads
            integer(instar_index), value :: n_rows, n_features, n_units
            real(c_double), intent(in), dimension(*) :: centers
            real(c_double), intent(in), dimension(*), target :: rows
            real(c_double), intent(inout), dimension(*) :: memberships
            real(c_double), value :: m
        end function

        ! Check rows for many passes. They must outlast the handle. Free that with `discard`.
        function instar_open_batch_f32(rows, n_rows, n_features, row_stride, feature_stride, &
            weights, n_units, metric, n_threads, handle) &
            bind(c, name="instar_open_batch_f32")
            import
            integer(c_int) :: instar_open_batch_f32
            integer(c_int), value :: metric, n_threads
            integer(instar_index), value :: n_rows, n_features, row_stride, feature_stride, &
                n_units
            real(c_double), intent(in), dimension(*), optional :: weights
            real(c_float), intent(in), dimension(*), target :: rows
            type(c_ptr), intent(out) :: handle
        end function
        function instar_open_batch_f64(rows, n_rows, n_features, row_stride, feature_stride, &
            weights, n_units, metric, n_threads, handle) &
            bind(c, name="instar_open_batch_f64")
            import
            integer(c_int) :: instar_open_batch_f64
            integer(c_int), value :: metric, n_threads
            integer(instar_index), value :: n_rows, n_features, row_stride, feature_stride, &
                n_units
            real(c_double), intent(in), dimension(*), optional :: weights
            real(c_double), intent(in), dimension(*), target :: rows
            type(c_ptr), intent(out) :: handle
        end function

        ! Choose a start from a batch's rows.
        function instar_seed_centers_f32(handle, init, seed, centers) &
            bind(c, name="instar_seed_centers_f32")
            import
            integer(c_int) :: instar_seed_centers_f32
            integer(c_int), value :: init
            integer(instar_index), value :: seed
            real(c_float), intent(inout), dimension(*) :: centers
            type(c_ptr), value :: handle
        end function
        function instar_seed_centers_f64(handle, init, seed, centers) &
            bind(c, name="instar_seed_centers_f64")
            import
            integer(c_int) :: instar_seed_centers_f64
            integer(c_int), value :: init
            integer(instar_index), value :: seed
            real(c_double), intent(inout), dimension(*) :: centers
            type(c_ptr), value :: handle
        end function

        ! Run k-means on a batch, from the given centers.
        function instar_kmeans_fit_f32(handle, centers, max_iter, tol, labels, error, n_iter) &
            bind(c, name="instar_kmeans_fit_f32")
            import
            integer(c_int) :: instar_kmeans_fit_f32
            integer(instar_index), intent(inout), dimension(*), optional :: labels
            integer(instar_index), intent(inout), optional :: n_iter
            integer(instar_index), value :: max_iter
            real(c_double), intent(inout), optional :: error
            real(c_double), value :: tol
            real(c_float), intent(inout), dimension(*) :: centers
            type(c_ptr), value :: handle
        end function
        function instar_kmeans_fit_f64(handle, centers, max_iter, tol, labels, error, n_iter) &
            bind(c, name="instar_kmeans_fit_f64")
            import
            integer(c_int) :: instar_kmeans_fit_f64
            integer(instar_index), intent(inout), dimension(*), optional :: labels
            integer(instar_index), intent(inout), optional :: n_iter
            integer(instar_index), value :: max_iter
            real(c_double), intent(inout), dimension(*) :: centers
            real(c_double), intent(inout), optional :: error
            real(c_double), value :: tol
            type(c_ptr), value :: handle
        end function

        ! Run fuzzy c-means on a batch, from the given centers.
        function instar_fuzzy_fit_f32(handle, centers, m, max_iter, tol, labels, error, &
            n_iter) &
            bind(c, name="instar_fuzzy_fit_f32")
            import
            integer(c_int) :: instar_fuzzy_fit_f32
            integer(instar_index), intent(inout), dimension(*), optional :: labels
            integer(instar_index), intent(inout), optional :: n_iter
            integer(instar_index), value :: max_iter
            real(c_double), intent(inout), optional :: error
            real(c_double), value :: m, tol
            real(c_float), intent(inout), dimension(*) :: centers
            type(c_ptr), value :: handle
        end function
        function instar_fuzzy_fit_f64(handle, centers, m, max_iter, tol, labels, error, &
            n_iter) &
            bind(c, name="instar_fuzzy_fit_f64")
            import
            integer(c_int) :: instar_fuzzy_fit_f64
            integer(instar_index), intent(inout), dimension(*), optional :: labels
            integer(instar_index), intent(inout), optional :: n_iter
            integer(instar_index), value :: max_iter
            real(c_double), intent(inout), dimension(*) :: centers
            real(c_double), intent(inout), optional :: error
            real(c_double), value :: m, tol
            type(c_ptr), value :: handle
        end function

        ! Train a map on a batch, from the given centers, for an epoch at each sigma.
        function instar_map_fit_f32(handle, centers, shape, n_axes, lattice, wraps, &
            neighborhood, sigmas, n_epochs, labels, error) &
            bind(c, name="instar_map_fit_f32")
            import
            integer(c_int) :: instar_map_fit_f32
            integer(c_int), value :: n_axes, lattice, wraps, neighborhood
            integer(instar_index), intent(in), dimension(*) :: shape
            integer(instar_index), intent(inout), dimension(*), optional :: labels
            integer(instar_index), value :: n_epochs
            real(c_double), intent(in), dimension(*) :: sigmas
            real(c_double), intent(inout), optional :: error
            real(c_float), intent(inout), dimension(*) :: centers
            type(c_ptr), value :: handle
        end function
        function instar_map_fit_f64(handle, centers, shape, n_axes, lattice, wraps, &
            neighborhood, sigmas, n_epochs, labels, error) &
            bind(c, name="instar_map_fit_f64")
            import
            integer(c_int) :: instar_map_fit_f64
            integer(c_int), value :: n_axes, lattice, wraps, neighborhood
            integer(instar_index), intent(in), dimension(*) :: shape
            integer(instar_index), intent(inout), dimension(*), optional :: labels
            integer(instar_index), value :: n_epochs
            real(c_double), intent(in), dimension(*) :: sigmas
            real(c_double), intent(inout), dimension(*) :: centers
            real(c_double), intent(inout), optional :: error
            type(c_ptr), value :: handle
        end function

        ! Give the length of `sums` in a batch's steps.
        function instar_count_sums(handle, n_sums) &
            bind(c, name="instar_count_sums")
            import
            integer(c_int) :: instar_count_sums
            integer(instar_index), intent(inout) :: n_sums
            type(c_ptr), value :: handle
        end function

        ! Take half a step of k-means: sums that add, cell by cell, to those of other batches.
        function instar_kmeans_sums_f32(handle, centers, labels, sums) &
            bind(c, name="instar_kmeans_sums_f32")
            import
            integer(c_int) :: instar_kmeans_sums_f32
            integer(instar_index), intent(inout), dimension(*), optional :: labels
            real(c_double), intent(inout), dimension(*) :: sums
            real(c_float), intent(in), dimension(*) :: centers
            type(c_ptr), value :: handle
        end function
        function instar_kmeans_sums_f64(handle, centers, labels, sums) &
            bind(c, name="instar_kmeans_sums_f64")
            import
            integer(c_int) :: instar_kmeans_sums_f64
            integer(instar_index), intent(inout), dimension(*), optional :: labels
            real(c_double), intent(in), dimension(*) :: centers
            real(c_double), intent(inout), dimension(*) :: sums
            type(c_ptr), value :: handle
        end function

        ! Take the other half: move the centers.
        function instar_kmeans_move_f32(handle, sums, centers, totals, error, shift) &
            bind(c, name="instar_kmeans_move_f32")
            import
            integer(c_int) :: instar_kmeans_move_f32
            real(c_double), intent(in), dimension(*) :: sums
            real(c_double), intent(inout), dimension(*), optional :: totals
            real(c_double), intent(inout), optional :: error, shift
            real(c_float), intent(inout), dimension(*) :: centers
            type(c_ptr), value :: handle
        end function
        function instar_kmeans_move_f64(handle, sums, centers, totals, error, shift) &
            bind(c, name="instar_kmeans_move_f64")
            import
            integer(c_int) :: instar_kmeans_move_f64
            real(c_double), intent(in), dimension(*) :: sums
            real(c_double), intent(inout), dimension(*) :: centers
            real(c_double), intent(inout), dimension(*), optional :: totals
            real(c_double), intent(inout), optional :: error, shift
            type(c_ptr), value :: handle
        end function

        ! Take half a step of fuzzy c-means.
        function instar_fuzzy_sums_f32(handle, centers, m, labels, sums) &
            bind(c, name="instar_fuzzy_sums_f32")
            import
            integer(c_int) :: instar_fuzzy_sums_f32
            integer(instar_index), intent(inout), dimension(*), optional :: labels
            real(c_double), intent(inout), dimension(*) :: sums
            real(c_double), value :: m
            real(c_float), intent(in), dimension(*) :: centers
            type(c_ptr), value :: handle
        end function
        function instar_fuzzy_sums_f64(handle, centers, m, labels, sums) &
            bind(c, name="instar_fuzzy_sums_f64")
            import
            integer(c_int) :: instar_fuzzy_sums_f64
            integer(instar_index), intent(inout), dimension(*), optional :: labels
            real(c_double), intent(in), dimension(*) :: centers
            real(c_double), intent(inout), dimension(*) :: sums
            real(c_double), value :: m
            type(c_ptr), value :: handle
        end function

        ! Take the other half: move the centers.
        function instar_fuzzy_move_f32(handle, sums, centers, totals, error, shift) &
            bind(c, name="instar_fuzzy_move_f32")
            import
            integer(c_int) :: instar_fuzzy_move_f32
            real(c_double), intent(in), dimension(*) :: sums
            real(c_double), intent(inout), dimension(*), optional :: totals
            real(c_double), intent(inout), optional :: error, shift
            real(c_float), intent(inout), dimension(*) :: centers
            type(c_ptr), value :: handle
        end function
        function instar_fuzzy_move_f64(handle, sums, centers, totals, error, shift) &
            bind(c, name="instar_fuzzy_move_f64")
            import
            integer(c_int) :: instar_fuzzy_move_f64
            real(c_double), intent(in), dimension(*) :: sums
            real(c_double), intent(inout), dimension(*) :: centers
            real(c_double), intent(inout), dimension(*), optional :: totals
            real(c_double), intent(inout), optional :: error, shift
            type(c_ptr), value :: handle
        end function

        ! Take half an epoch of a batch map.
        function instar_map_sums_f32(handle, centers, labels, sums) &
            bind(c, name="instar_map_sums_f32")
            import
            integer(c_int) :: instar_map_sums_f32
            integer(instar_index), intent(inout), dimension(*), optional :: labels
            real(c_double), intent(inout), dimension(*) :: sums
            real(c_float), intent(in), dimension(*) :: centers
            type(c_ptr), value :: handle
        end function
        function instar_map_sums_f64(handle, centers, labels, sums) &
            bind(c, name="instar_map_sums_f64")
            import
            integer(c_int) :: instar_map_sums_f64
            integer(instar_index), intent(inout), dimension(*), optional :: labels
            real(c_double), intent(in), dimension(*) :: centers
            real(c_double), intent(inout), dimension(*) :: sums
            type(c_ptr), value :: handle
        end function

        ! Take the other half: move the centers.
        function instar_map_move_f32(handle, sums, centers, shape, n_axes, lattice, wraps, &
            neighborhood, sigma, totals, error, shift) &
            bind(c, name="instar_map_move_f32")
            import
            integer(c_int) :: instar_map_move_f32
            integer(c_int), value :: n_axes, lattice, wraps, neighborhood
            integer(instar_index), intent(in), dimension(*) :: shape
            real(c_double), intent(in), dimension(*) :: sums
            real(c_double), intent(inout), dimension(*), optional :: totals
            real(c_double), intent(inout), optional :: error, shift
            real(c_double), value :: sigma
            real(c_float), intent(inout), dimension(*) :: centers
            type(c_ptr), value :: handle
        end function
        function instar_map_move_f64(handle, sums, centers, shape, n_axes, lattice, wraps, &
            neighborhood, sigma, totals, error, shift) &
            bind(c, name="instar_map_move_f64")
            import
            integer(c_int) :: instar_map_move_f64
            integer(c_int), value :: n_axes, lattice, wraps, neighborhood
            integer(instar_index), intent(in), dimension(*) :: shape
            real(c_double), intent(in), dimension(*) :: sums
            real(c_double), intent(inout), dimension(*) :: centers
            real(c_double), intent(inout), dimension(*), optional :: totals
            real(c_double), intent(inout), optional :: error, shift
            real(c_double), value :: sigma
            type(c_ptr), value :: handle
        end function

        ! Find the winners, and add each weighted row to its winner's sum and total weight.
        function instar_batch_step_f32(rows, n_rows, n_features, weights, centers, n_units, &
            metric, winners, distances, sums, totals, n_threads) &
            bind(c, name="instar_batch_step_f32")
            import
            integer(c_int) :: instar_batch_step_f32
            integer(c_int), value :: metric, n_threads
            integer(instar_index), intent(inout), dimension(*) :: winners
            integer(instar_index), value :: n_rows, n_features, n_units
            real(c_double), intent(in), dimension(*), optional :: weights
            real(c_double), intent(inout), dimension(*) :: sums
            real(c_double), intent(inout), dimension(*), optional :: distances, totals
            real(c_float), intent(in), dimension(*) :: centers
            real(c_float), intent(in), dimension(*), target :: rows
        end function
        function instar_batch_step_f64(rows, n_rows, n_features, weights, centers, n_units, &
            metric, winners, distances, sums, totals, n_threads) &
            bind(c, name="instar_batch_step_f64")
            import
            integer(c_int) :: instar_batch_step_f64
            integer(c_int), value :: metric, n_threads
            integer(instar_index), intent(inout), dimension(*) :: winners
            integer(instar_index), value :: n_rows, n_features, n_units
            real(c_double), intent(in), dimension(*) :: centers
            real(c_double), intent(in), dimension(*), optional :: weights
            real(c_double), intent(in), dimension(*), target :: rows
            real(c_double), intent(inout), dimension(*) :: sums
            real(c_double), intent(inout), dimension(*), optional :: distances, totals
        end function

        ! Take online steps of a self-organizing map.
        function instar_som_steps_f32(rows, n_rows, n_features, weights, order, n_steps, &
            rates, sigmas, centers, shape, n_axes, lattice, wraps, neighborhood, metric) &
            bind(c, name="instar_som_steps_f32")
            import
            integer(c_int) :: instar_som_steps_f32
            integer(c_int), value :: n_axes, lattice, wraps, neighborhood, metric
            integer(instar_index), intent(in), dimension(*) :: shape
            integer(instar_index), intent(in), dimension(*), optional :: order
            integer(instar_index), value :: n_rows, n_features, n_steps
            real(c_double), intent(in), dimension(*) :: sigmas
            real(c_double), intent(in), dimension(*), optional :: weights, rates
            real(c_double), intent(inout), dimension(*) :: centers
            real(c_float), intent(in), dimension(*), target :: rows
        end function
        function instar_som_steps_f64(rows, n_rows, n_features, weights, order, n_steps, &
            rates, sigmas, centers, shape, n_axes, lattice, wraps, neighborhood, metric) &
            bind(c, name="instar_som_steps_f64")
            import
            integer(c_int) :: instar_som_steps_f64
            integer(c_int), value :: n_axes, lattice, wraps, neighborhood, metric
            integer(instar_index), intent(in), dimension(*) :: shape
            integer(instar_index), intent(in), dimension(*), optional :: order
            integer(instar_index), value :: n_rows, n_features, n_steps
            real(c_double), intent(in), dimension(*) :: sigmas
            real(c_double), intent(in), dimension(*), optional :: weights, rates
            real(c_double), intent(in), dimension(*), target :: rows
            real(c_double), intent(inout), dimension(*) :: centers
        end function

        ! Take online steps of a winner-take-all layer.
        function instar_competitive_steps_f32(rows, n_rows, n_features, weights, order, &
            n_steps, rates, centers, n_units, wins, shares, balance, metric) &
            bind(c, name="instar_competitive_steps_f32")
            import
            integer(c_int) :: instar_competitive_steps_f32
            integer(c_int), value :: balance, metric
            integer(instar_index), intent(in), dimension(*), optional :: order
            integer(instar_index), value :: n_rows, n_features, n_steps, n_units
            real(c_double), intent(in), dimension(*), optional :: weights, rates
            real(c_double), intent(inout), dimension(*) :: centers, wins
            real(c_double), intent(inout), dimension(*), optional :: shares
            real(c_float), intent(in), dimension(*), target :: rows
        end function
        function instar_competitive_steps_f64(rows, n_rows, n_features, weights, order, &
            n_steps, rates, centers, n_units, wins, shares, balance, metric) &
            bind(c, name="instar_competitive_steps_f64")
            import
            integer(c_int) :: instar_competitive_steps_f64
            integer(c_int), value :: balance, metric
            integer(instar_index), intent(in), dimension(*), optional :: order
            integer(instar_index), value :: n_rows, n_features, n_steps, n_units
            real(c_double), intent(in), dimension(*), optional :: weights, rates
            real(c_double), intent(in), dimension(*), target :: rows
            real(c_double), intent(inout), dimension(*) :: centers, wins
            real(c_double), intent(inout), dimension(*), optional :: shares
        end function

        ! Present the rows in order to an adaptive resonance network.
        function instar_art_learn_f32(rows, n_rows, n_features, row_classes, geometry, &
            vigilance, learning_rate, choice, threshold, scales, prototypes, classes, &
            n_categories, blank, capacity, max_categories, labels, n_threads) &
            bind(c, name="instar_art_learn_f32")
            import
            integer(c_int) :: instar_art_learn_f32
            integer(c_int), value :: geometry, n_threads
            integer(instar_index), intent(in), dimension(*), optional :: row_classes
            integer(instar_index), intent(inout) :: n_categories, blank
            integer(instar_index), intent(inout), dimension(*), optional :: classes, labels
            integer(instar_index), value :: n_rows, n_features, capacity, max_categories
            real(c_double), value :: vigilance, learning_rate, choice, threshold
            real(c_float), intent(in), dimension(*), optional :: scales
            real(c_float), intent(in), dimension(*), target :: rows
            type(*), intent(inout), dimension(*) :: prototypes
        end function
        function instar_art_learn_f64(rows, n_rows, n_features, row_classes, geometry, &
            vigilance, learning_rate, choice, threshold, scales, prototypes, classes, &
            n_categories, blank, capacity, max_categories, labels, n_threads) &
            bind(c, name="instar_art_learn_f64")
            import
            integer(c_int) :: instar_art_learn_f64
            integer(c_int), value :: geometry, n_threads
            integer(instar_index), intent(in), dimension(*), optional :: row_classes
            integer(instar_index), intent(inout) :: n_categories, blank
            integer(instar_index), intent(inout), dimension(*), optional :: classes, labels
            integer(instar_index), value :: n_rows, n_features, capacity, max_categories
            real(c_double), intent(in), dimension(*), optional :: scales
            real(c_double), intent(in), dimension(*), target :: rows
            real(c_double), value :: vigilance, learning_rate, choice, threshold
            type(*), intent(inout), dimension(*) :: prototypes
        end function

        ! Find each row's best category and its choice value, without vigilance.
        function instar_art_predict_f32(rows, n_rows, n_features, geometry, choice, &
            threshold, scales, prototypes, n_categories, blank, labels, choices, n_threads) &
            bind(c, name="instar_art_predict_f32")
            import
            integer(c_int) :: instar_art_predict_f32
            integer(c_int), value :: geometry, n_threads
            integer(instar_index), intent(inout), dimension(*), optional :: labels
            integer(instar_index), value :: n_rows, n_features, n_categories, blank
            real(c_double), intent(inout), dimension(*), optional :: choices
            real(c_double), value :: choice, threshold
            real(c_float), intent(in), dimension(*), optional :: scales
            real(c_float), intent(in), dimension(*), target :: rows
            type(*), intent(in), dimension(*) :: prototypes
        end function
        function instar_art_predict_f64(rows, n_rows, n_features, geometry, choice, &
            threshold, scales, prototypes, n_categories, blank, labels, choices, n_threads) &
            bind(c, name="instar_art_predict_f64")
            import
            integer(c_int) :: instar_art_predict_f64
            integer(c_int), value :: geometry, n_threads
            integer(instar_index), intent(inout), dimension(*), optional :: labels
            integer(instar_index), value :: n_rows, n_features, n_categories, blank
            real(c_double), intent(in), dimension(*), optional :: scales
            real(c_double), intent(in), dimension(*), target :: rows
            real(c_double), intent(inout), dimension(*), optional :: choices
            real(c_double), value :: choice, threshold
            type(*), intent(in), dimension(*) :: prototypes
        end function

        ! Free a handle of any kind and width. Null is allowed.
        function instar_discard(handle) &
            bind(c, name="instar_discard")
            import
            integer(c_int) :: instar_discard
            type(c_ptr), value :: handle
        end function

        ! Return the version of the instar that is running.
        function c_version() &
            bind(c, name="instar_version")
            import
            type(c_ptr) :: c_version
        end function

        ! Return what a status means.
        function c_status_text(status) &
            bind(c, name="instar_status_text")
            import
            type(c_ptr) :: c_status_text
            integer(c_int), value :: status
        end function

        function strlen(text) bind(c)
            import
            integer(c_size_t) :: strlen
            type(c_ptr), value :: text
        end function
    end interface

contains

    function instar_version() result(text)
        character(:), allocatable :: text
        call copy_text(c_version(), text)
    end function

    function instar_status_text(status) result(text)
        integer(c_int), intent(in) :: status
        character(:), allocatable :: text
        call copy_text(c_status_text(status), text)
    end function

    subroutine copy_text(address, text)
        type(c_ptr), intent(in) :: address
        character(:), allocatable, intent(out) :: text
        character(kind=c_char), pointer :: letters(:)
        call c_f_pointer(address, letters, [strlen(address)])
        allocate (character(size(letters)) :: text)
        text = transfer(letters, text)
    end subroutine
end module
