! Fuzzy c-means from Fortran: parts the cells of a rod into two phases, with a front between them.
program fuzzy
    use, intrinsic :: iso_c_binding
    use instar
    implicit none

    integer(instar_index), parameter :: n_cells = 1001, n_fields = 2, n_phases = 2, one = 1
    integer(instar_index), parameter :: seed = 0, max_iter = 300
    integer(c_int), parameter :: n_threads = 2
    real(c_double), parameter :: m = 2, tol = 1d-8
    real(c_double), target :: fields(n_cells, n_fields)
    real(c_double) :: centers(n_fields, n_phases), row(n_fields), memberships(n_phases), x
    type(c_ptr) :: batch
    integer :: cell, cold

    do cell = 1, n_cells
        x = (cell - 501) / 50d0
        fields(cell, :) = [tanh(x), 1 - tanh(x) / 2]  ! temperature and density
    end do

    ! Each field is a column here, so the next row is one number on, and the next feature n_cells.
    call check(instar_open_batch_f64( &
        fields, n_cells, n_fields, row_stride=one, feature_stride=n_cells, n_units=n_phases, &
        metric=INSTAR_EUCLIDEAN, n_threads=n_threads, handle=batch))
    call check(instar_seed_centers_f64(batch, INSTAR_KMEANS_PLUS_PLUS, seed, centers))
    call check(instar_kmeans_fit_f64(batch, centers, max_iter, tol))
    call check(instar_fuzzy_fit_f64(batch, centers, m, max_iter, tol))
    call check(instar_discard(batch))

    print '(2a)', 'instar ', instar_version()
    cold = minloc(centers(1, :), 1)
    do cell = 401, 601, 50
        row = fields(cell, :)
        call check(instar_fuzzy_memberships_f64( &
            row, one, n_fields, centers, n_phases, m, memberships, n_threads))
        print '(a, i0, a, f5.3, a)', 'cell ', cell, ' is ', memberships(cold), ' cold'
    end do

contains

    subroutine check(status)
        integer(c_int), intent(in) :: status
        if (status /= INSTAR_OK) error stop instar_status_text(status)
    end subroutine
end program
