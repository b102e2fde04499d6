! Both are collective.
module lusolve_products
    use lusolve_handles
    implicit none
    private
    public :: lusolve_multiply, lusolve_norm

contains

    ! c = alpha op(a) b + beta c. The two are numbers of any type, and by default 1 and 0.
    subroutine lusolve_multiply(a, b, c, trans, alpha, beta, stat)
        type(lusolve_matrix), intent(in) :: a, b, c
        character, intent(in), optional :: trans
        class(*), intent(in), optional :: alpha, beta
        integer, intent(out), optional :: stat
        type(any_scalar) :: factors(2)
        logical :: are_numbers

        factors = [any_scalar(1, 0), any_scalar(0, 0)]
        are_numbers = .true.
        if (present(alpha)) call convert(alpha, factors(1), are_numbers)
        if (present(beta)) call convert(beta, factors(2), are_numbers)
        if (are_numbers) then
            call finish(multiply(handle_of(a), handle_of(b), handle_of(c), op_of(trans), &
                                 factors(1), factors(2)), stat)
        else
            call finish(matrix_refuse(handle_of(c), 'alpha and beta must be default integers, ' // &
                                      'or in single or double precision' // c_null_char), stat)
        end if
    end subroutine

    subroutine convert(given, number, is_known)
        class(*), intent(in) :: given
        type(any_scalar), intent(inout) :: number
        logical, intent(inout) :: is_known
        select type (given)
        type is (integer)
            number = any_scalar(given, 0)
        type is (real(c_float))
            number = any_scalar(given, 0)
        type is (real(c_double))
            number = any_scalar(given, 0)
        type is (complex(c_float_complex))
            number = any_scalar(real(given), aimag(given))
        type is (complex(c_double_complex))
            number = any_scalar(real(given), aimag(given))
        class default
            is_known = .false.
        end select
    end subroutine

    ! `which` is lusolve_norm_frobenius by default.
    subroutine lusolve_norm(a, norm, which, stat)
        type(lusolve_matrix), intent(in) :: a
        real(c_double), intent(out) :: norm
        integer, intent(in), optional :: which
        integer, intent(out), optional :: stat
        norm = 0
        call finish(matrix_norm(handle_of(a), or_else(which, lusolve_norm_frobenius), norm), stat)
    end subroutine
end module
