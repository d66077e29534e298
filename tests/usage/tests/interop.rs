//! Other crates' arrays in our routines, and ours as text.

use mathmux::elementwise::{self as ew, InPlace};
use mathmux::{
    Batch, BatchRef, ErrorKind, MatRef, Matrix, Queue, Uplo, VecRef, Vector, blas, c64, lapack,
    linalg,
};
use ndarray::{Array1, Array2, Array3, array, s};

fn queue() -> Queue {
    Queue::new().unwrap()
}

fn entry(i: usize, j: usize) -> f64 {
    ((3 * i + j * j) % 7) as f64 - 2.0
}

#[test]
fn ndarray_views_pass_without_a_copy() -> mathmux::Result<()> {
    let (q, a) = (queue(), Array2::from_shape_fn((8, 6), |(i, j)| entry(i, j)));
    let (left, right) = (a.slice(s![..;-2, 1..4]), a.slice(s![2..7, ..;-2]).reversed_axes());
    assert_eq!(MatRef::from(left).as_ptr(), &a[[7, 1]]);
    let (mut c, mut want) = (Array2::from_elem((5, 9), 7.0), Array2::from_elem((5, 9), 7.0));
    blas::gemm(&q, 1.0, left, &right, 0.0, c.slice_mut(s![..;-1, 1..;2]).reversed_axes())?;
    want.slice_mut(s![..;-1, 1..;2]).assign(&left.dot(&right).t());
    assert_eq!(c, want);
    assert_eq!(
        blas::dot(&q, a.column(1).slice(s![..;-1]), a.column(2))?,
        a.column(1).slice(s![..;-1]).dot(&a.column(2))
    );

    let mut stack = Array3::from_shape_fn((4, 2, 3), |(k, i, j)| entry(i + k, j));
    let want = &stack * &array![1.0, 2.0, 3.0];
    ew::mul(&q, InPlace, &array![[1.0, 2.0, 3.0]], &mut *stack)?;
    assert_eq!(stack, want);
    assert_eq!(Array3::try_from(&Batch::from_view(&q, &stack)?)?, want);
    assert_eq!(Array2::try_from(&Matrix::from_view(&q, left)?)?, left);
    assert_eq!(Array1::try_from(&Vector::from_view(&q, a.row(3))?)?, a.row(3));
    Ok(())
}

#[test]
fn a_shared_ndarray_is_unshared_before_it_is_written() -> mathmux::Result<()> {
    let kept = Array1::from_iter((0..9).map(f64::from)).into_shared();
    let mut part = kept.clone().slice_move(s![..;-3]);
    blas::scal(&queue(), 2.0, &mut part)?;
    assert_eq!((part.to_vec(), kept.sum()), (vec![16.0, 10.0, 4.0], 36.0));
    Ok(())
}

#[test]
fn a_broadcast_too_large_to_count_is_refused() {
    let one = array![[1.0]];
    let huge = one.broadcast((1 << 31, 1 << 31)).unwrap();
    assert_eq!(Matrix::from_view(&queue(), huge).unwrap_err().kind(), ErrorKind::TooLarge);
    let huge = faer::MatRef::from_repeated_ref(&1.0, 1 << 40, 1 << 40);
    assert_eq!(ew::sum(&queue(), huge).unwrap_err().kind(), ErrorKind::TooLarge);
}

#[test]
fn nalgebra_matrices_pass_without_a_copy() -> mathmux::Result<()> {
    use nalgebra::{DMatrix, DVector, Matrix2, Matrix3, Vector2};
    let (q, a) = (queue(), DMatrix::from_fn(8, 6, entry));
    let (left, right) = (a.view_with_steps((1, 0), (3, 2), (1, 2)), a.fixed_view::<2, 2>(4, 3));
    assert_eq!(MatRef::from(left).as_ptr(), &a[(1, 0)]);
    let mut c = Matrix3::zeros();
    blas::gemm(&q, 1.0, left, &right, 0.0, c.columns_mut(1, 2))?;
    assert_eq!(
        (c.columns(1, 2).into_owned() - left.into_owned() * right).norm() + c.column(0).norm(),
        0.0
    );
    assert_eq!(
        blas::dot(&q, a.column(1), &a.column(2).into_owned())?,
        a.column(1).dot(&a.column(2))
    );

    let (mut spd, mut x) = (Matrix2::new(4.0, 2.0, 2.0, 2.0), Vector2::new(8.0, 6.0));
    lapack::posv(&q, Uplo::Lower, &mut spd, &mut x)?;
    assert_eq!(x, Vector2::new(1.0, 2.0));
    assert_eq!(DMatrix::try_from(&Matrix::from_view(&q, &a)?)?, a);
    assert_eq!(DVector::try_from(&Vector::from_view(&q, a.column(4))?)?, a.column(4));
    Ok(())
}

#[test]
fn faer_matrices_pass_without_a_copy() -> mathmux::Result<()> {
    use faer::{Col, Mat};
    let (q, a) = (queue(), Mat::from_fn(5, 4, |i, j| c64::new(entry(i, j), entry(j, i))));
    let (left, right) = (a.get(1..4, ..).reverse_rows().adjoint(), a.get(..3, 2..));
    assert_eq!(MatRef::from(left).as_ptr(), &a[(3, 0)]);
    let mut c = Mat::full(2, 4, c64::ONE);
    blas::gemm(&q, c64::ONE, left, &right, c64::ZERO, c.as_mut().transpose_mut())?;
    assert!(
        c == Mat::from_fn(2, 4, |j, i| (0..3)
            .map(|k| a[(3 - k, i)].conj() * a[(k, 2 + j)])
            .sum::<c64>())
    );

    let mut row = Col::from_fn(4, |_| c64::ZERO);
    blas::axpy(&q, c64::ONE, a.row(2).conjugate(), &mut row)?;
    blas::swap(&q, c.row_mut(1), row.as_mut().reverse_rows_mut())?;
    assert!((0..4).all(|j| c[(1, j)] == a[(2, 3 - j)].conj()));
    let x = Mat::try_from(&linalg::solve(
        &q,
        &Mat::from_fn(2, 2, |i, j| f64::from(i == j) * 2.0),
        &Col::from_fn(2, |i| i as f64),
    )?)?;
    assert!(x == Mat::from_fn(2, 1, |i, _| i as f64 / 2.0));
    assert!(Col::try_from(&Vector::from_view(&q, a.col(1))?)? == a.col(1));
    Ok(())
}

#[test]
fn cudarc_is_refused_on_a_cpu_without_being_loaded() {
    let error = mathmux::cudarc::context(&Queue::open("native").unwrap()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::WrongQueue);
}

#[test]
fn matrices_print_in_aligned_columns() -> mathmux::Result<()> {
    let q = queue();
    let a = Matrix::from_view(&q, &array![[1.0, -20.5], [1e300, 0.25]])?;
    assert_eq!(a.to_string(), "[  1.0  -20.5]\n[1e300   0.25]");
    assert_eq!(format!("{:6.2}", VecRef::from(&[1.0, -2.0])), "[  1.00   -2.00]");
    assert_eq!(VecRef::from(&[c64::new(1.0, 2.0)]).conj().to_string(), "[1-2i]");
    assert_eq!(
        BatchRef::col_major(&[1, 2, 3, 4], 2, 1, 2)?.to_string(),
        "matrix 0:\n[1  2]\nmatrix 1:\n[3  4]"
    );
    assert!(Matrix::<f32>::zeros(&q, 0, 3)?.to_string().contains("0×3"));

    let long = Vector::from_fn(&q, 100, |i| i as u8)?;
    assert_eq!(long.to_string(), "[0  1  2  3  4  5  …  94  95  96  97  98  99]");
    assert_eq!(format!("{long:#}").split_whitespace().count(), 100);
    let text = Matrix::from_fn(&q, 50, 50, |i, j| (100 * i + j) as i32)?.to_string();
    assert_eq!(text.lines().count(), 13);
    assert_eq!(text.lines().last(), Some("[4900  4901  4902  4903  …  4946  4947  4948  4949]"));
    Ok(())
}

#[test]
fn sparse_matrices_of_other_crates_are_copied() {
    use mathmux::sparse::Csr;
    let (q, wanted) =
        (mathmux::Queue::open("cpu").unwrap(), [(0, 2, 1.0), (1, 0, 2.0), (1, 1, 3.0)]);
    let (offsets, columns, values) = (vec![0, 1, 3], vec![2, 0, 1], vec![1.0, 2.0, 3.0]);
    let of_sprs = sprs::CsMat::new((2, 3), offsets.clone(), columns.clone(), values.clone());
    let of_nalgebra =
        nalgebra_sparse::CsrMatrix::try_from_csr_data(2, 3, offsets, columns, values).unwrap();
    let of_faer = faer::sparse::SparseColMat::<usize, f64>::try_new_from_triplets(
        2,
        3,
        &wanted.map(|(i, j, value)| faer::sparse::Triplet::new(i, j, value)),
    );
    let copies = [
        Csr::from_sprs(&q, of_sprs.view()),
        Csr::from_sprs(&q, of_sprs.to_csc().view()),
        Csr::from_nalgebra(&q, &of_nalgebra),
        Csr::from_faer(&q, of_faer.unwrap().as_ref()),
    ];
    for a in copies.map(Result::unwrap) {
        assert_eq!((a.rows(), a.cols(), a.to_triplets().unwrap()), (2, 3, wanted.to_vec()));
    }
}
