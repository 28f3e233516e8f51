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
        instar_search_strided_f32, instar_search_strided_f64, instar_batch_step_f32, &
        instar_batch_step_f64, instar_som_steps_f32, instar_som_steps_f64, &
        instar_competitive_steps_f32, instar_competitive_steps_f64, instar_art_learn_f32, &
        instar_art_learn_f64, instar_art_predict_f32, instar_art_predict_f64, instar_discard, &
        instar_version, instar_status_text, INSTAR_OK, INSTAR_BAD_ARGUMENT, INSTAR_BAD_VALUE, &
        INSTAR_NO_MEMORY, INSTAR_FULL, INSTAR_NO_TARGET, INSTAR_EUCLIDEAN, INSTAR_MANHATTAN, &
        INSTAR_CHEBYSHEV, INSTAR_COSINE, INSTAR_DOT, INSTAR_RECT, INSTAR_HEX, INSTAR_GAUSSIAN, &
        INSTAR_BUBBLE, INSTAR_EPANECHNIKOV, INSTAR_MEXICAN_HAT, INSTAR_UNBALANCED, &
        INSTAR_CONSCIENCE, INSTAR_FREQUENCY, INSTAR_RIVAL, INSTAR_ART1, INSTAR_ART2A, &
        INSTAR_FUZZY_ART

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
            real(c_float), intent(in), dimension(*) :: rows, centers
        end function
        function instar_search_f64(rows, n_rows, n_features, centers, n_units, metric, &
            n_nearest, winners, distances, n_threads) &
            bind(c, name="instar_search_f64")
            import
            integer(c_int) :: instar_search_f64
            integer(c_int), value :: metric, n_threads
            integer(instar_index), intent(inout), dimension(*) :: winners
            integer(instar_index), value :: n_rows, n_features, n_units, n_nearest
            real(c_double), intent(in), dimension(*) :: rows, centers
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
            real(c_float), intent(in), dimension(*) :: rows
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
            real(c_double), intent(in), dimension(*) :: rows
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
            real(c_float), intent(in), dimension(*) :: rows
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
            real(c_double), intent(in), dimension(*) :: rows
            real(c_double), intent(inout), dimension(*), optional :: distances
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
            real(c_double), intent(inout), dimension(*) :: sums, totals
            real(c_double), intent(inout), dimension(*), optional :: distances
            real(c_float), intent(in), dimension(*) :: rows, centers
        end function
        function instar_batch_step_f64(rows, n_rows, n_features, weights, centers, n_units, &
            metric, winners, distances, sums, totals, n_threads) &
            bind(c, name="instar_batch_step_f64")
            import
            integer(c_int) :: instar_batch_step_f64
            integer(c_int), value :: metric, n_threads
            integer(instar_index), intent(inout), dimension(*) :: winners
            integer(instar_index), value :: n_rows, n_features, n_units
            real(c_double), intent(in), dimension(*) :: rows, centers
            real(c_double), intent(in), dimension(*), optional :: weights
            real(c_double), intent(inout), dimension(*) :: sums, totals
            real(c_double), intent(inout), dimension(*), optional :: distances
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
            real(c_float), intent(in), dimension(*) :: rows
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
            real(c_double), intent(in), dimension(*) :: rows, sigmas
            real(c_double), intent(in), dimension(*), optional :: weights, rates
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
            real(c_float), intent(in), dimension(*) :: rows
        end function
        function instar_competitive_steps_f64(rows, n_rows, n_features, weights, order, &
            n_steps, rates, centers, n_units, wins, shares, balance, metric) &
            bind(c, name="instar_competitive_steps_f64")
            import
            integer(c_int) :: instar_competitive_steps_f64
            integer(c_int), value :: balance, metric
            integer(instar_index), intent(in), dimension(*), optional :: order
            integer(instar_index), value :: n_rows, n_features, n_steps, n_units
            real(c_double), intent(in), dimension(*) :: rows
            real(c_double), intent(in), dimension(*), optional :: weights, rates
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
            integer(instar_index), intent(inout), dimension(*) :: labels
            integer(instar_index), intent(inout), dimension(*), optional :: classes
            integer(instar_index), value :: n_rows, n_features, capacity, max_categories
            real(c_double), value :: vigilance, learning_rate, choice, threshold
            real(c_float), intent(in), dimension(*) :: rows
            real(c_float), intent(in), dimension(*), optional :: scales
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
            integer(instar_index), intent(inout), dimension(*) :: labels
            integer(instar_index), intent(inout), dimension(*), optional :: classes
            integer(instar_index), value :: n_rows, n_features, capacity, max_categories
            real(c_double), intent(in), dimension(*) :: rows
            real(c_double), intent(in), dimension(*), optional :: scales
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
            integer(instar_index), intent(inout), dimension(*) :: labels
            integer(instar_index), value :: n_rows, n_features, n_categories, blank
            real(c_double), intent(inout), dimension(*), optional :: choices
            real(c_double), value :: choice, threshold
            real(c_float), intent(in), dimension(*) :: rows
            real(c_float), intent(in), dimension(*), optional :: scales
            type(*), intent(in), dimension(*) :: prototypes
        end function
        function instar_art_predict_f64(rows, n_rows, n_features, geometry, choice, &
            threshold, scales, prototypes, n_categories, blank, labels, choices, n_threads) &
            bind(c, name="instar_art_predict_f64")
            import
            integer(c_int) :: instar_art_predict_f64
            integer(c_int), value :: geometry, n_threads
            integer(instar_index), intent(inout), dimension(*) :: labels
            integer(instar_index), value :: n_rows, n_features, n_categories, blank
            real(c_double), intent(in), dimension(*) :: rows
            real(c_double), intent(in), dimension(*), optional :: scales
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
