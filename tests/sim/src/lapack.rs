//! rocSOLVER's routines that the system's LAPACK computes, in `c64` for every type.

use crate::array::{Array, Element, Real};
use crate::dense::{C, Dense, ZERO};
use crate::device::{Outcome, rule};
use crate::handle::{
    Context, INVALID_SIZE, INVALID_VALUE, Op, Work, each, is_left, is_lower, is_unit, routines,
};
use crate::release::{after_races, spoiled};
use std::ffi::{CString, c_int as Int};

/// An argument of a Fortran routine.
enum Argument<'a> {
    Letter(u8),
    Size(usize),
    /// A matrix, and then its leading dimension.
    Matrix(&'a mut Dense),
    Values(&'a mut Dense),
    Reals(&'a mut [f64]),
    Pivots(&'a mut [Int]),
    /// A workspace, and then its length.
    Workspace,
}
use Argument::*;

/// Calls a routine, and gives its `info`.
fn lapack(name: &str, mut arguments: Vec<Argument<'_>>) -> Dense {
    let side = arguments
        .iter()
        .map(|argument| if let Size(size) = argument { *size } else { 1 })
        .max()
        .unwrap_or(1);
    let (mut work, mut numbers, mut words) =
        (vec![ZERO; 80 * side + 5000], [0 as Int; 24], [1_usize; 24]);
    let (mut at, work_len, work) = (0, work.len(), work.as_mut_ptr());
    for argument in &mut arguments {
        let (pointer, number): (Option<usize>, Option<usize>) = match argument {
            Letter(letter) => (None, Some((*letter).into())),
            Size(size) => (None, Some(*size)),
            Matrix(matrix) => (Some(matrix.values.as_mut_ptr() as usize), Some(matrix.rows)),
            Values(values) => (Some(values.values.as_mut_ptr() as usize), None),
            Reals(values) => (Some(values.as_mut_ptr() as usize), None),
            Pivots(values) => (Some(values.as_mut_ptr() as usize), None),
            Workspace => (Some(work as usize), Some(work_len)),
        };
        if let Some(pointer) = pointer {
            (words[at], at) = (pointer, at + 1);
        }
        if let Some(number) = number {
            numbers[at] = number as Int;
            (words[at], at) = (&raw mut numbers[at] as usize, at + 1);
        }
    }
    words[at] = &raw mut numbers[at] as usize;
    let name = CString::new(format!("z{name}_")).expect("it has no NUL");
    type U = usize;
    unsafe {
        let function =
            libc::dlsym(libc::dlopen(c"liblapack.so.3".as_ptr(), libc::RTLD_NOW), name.as_ptr());
        assert!(!function.is_null(), "the simulator needs liblapack.so.3");
        let function: extern "C" fn(U, U, U, U, U, U, U, U, U, U, U, U, U, U, U, U, U, U) =
            std::mem::transmute(function);
        // The words after `info` are ones, for the lengths of the letters.
        let [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, ..] = words;
        function(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r);
        Dense::single(f64::from(*(words[at] as *const Int)))
    }
}

fn fill(lower: bool) -> Argument<'static> {
    Letter(if lower { b'L' } else { b'U' })
}

fn column(values: impl IntoIterator<Item = impl Into<f64>>) -> Dense {
    let values: Vec<C> = values.into_iter().map(|value| C::from(value.into())).collect();
    Dense { rows: values.len(), cols: 1, values }
}

fn zeros(rows: usize, cols: usize) -> Dense {
    Dense::new(rows, cols, |_, _| ZERO)
}

/// The leading part of an array, if a routine has any of it to write.
fn some<T: Element>(cx: &mut Context<'_>, pointer: usize, len: Int) -> Outcome<Option<Array>> {
    (len > 0).then(|| cx.vector::<T>(pointer, len, 1)).transpose()
}

fn factor<T: Element>(
    cx: &mut Context<'_>,
    name: &'static str,
    m: Int,
    n: Int,
    a: usize,
    lda: Int,
    tau: usize,
) -> Outcome<Work> {
    let (a, tau) = (cx.matrix::<T>(a, (m, n), lda)?, cx.vector::<T>(tau, m.min(n), 1)?);
    Ok(Box::new(move || {
        let (mut x, mut factors) = (a.load(), zeros(m.min(n) as usize, 1));
        lapack(
            name,
            vec![
                Size(m as usize),
                Size(n as usize),
                Matrix(&mut x),
                Values(&mut factors),
                Workspace,
            ],
        );
        a.store(&x);
        tau.store(&factors);
    }))
}

fn invert<T: Element>(
    cx: &mut Context<'_>,
    n: Int,
    a: usize,
    lda: Int,
    pivots: usize,
    info: usize,
) -> Outcome<Work> {
    let (a, pivots, info) = (
        cx.matrix::<T>(a, (n, n), lda)?,
        cx.vector::<i32>(pivots, n, 1)?,
        cx.vector::<i32>(info, 1, 1)?,
    );
    Ok(Box::new(move || {
        let (mut x, mut rows) =
            (a.load(), pivots.load().values.iter().map(|row| row.re as Int).collect::<Vec<_>>());
        assert!(rows.iter().all(|row| (1..=n).contains(row)), "a pivot is out of range");
        info.store(&lapack(
            "getri",
            vec![Size(n as usize), Matrix(&mut x), Pivots(&mut rows), Workspace],
        ));
        // At these orders its triangular solves run out of their workspace.
        let overruns = (255..1024).contains(&n) && n % 128 == 127;
        a.store(&if overruns { spoiled(x) } else { after_races("getri", x) });
    }))
}

/// The values, the vectors and `info`. The real library may not come back from what is not finite.
fn eigen(lower: bool, mut a: Dense) -> (Dense, Dense, Dense) {
    assert!(a.values.iter().all(|value| value.is_finite()), "an eigenproblem that is not finite");
    let (n, mut values, mut spare) = (a.rows, vec![0.0; a.rows], vec![0.0; 3 * a.rows]);
    let info = lapack(
        "heev",
        vec![
            Letter(b'V'),
            fill(lower),
            Size(n),
            Matrix(&mut a),
            Reals(&mut values),
            Workspace,
            Reals(&mut spare),
        ],
    );
    (column(values), a, info)
}

fn heevd<T: Element>(
    cx: &mut Context<'_>,
    job: Int,
    uplo: Int,
    n: Int,
    (a, lda): (usize, Int),
    [w, e, info]: [usize; 3],
) -> Outcome<Work> {
    rule([211, 213].contains(&job), INVALID_VALUE, "not a choice of eigenvectors")?;
    let (lower, _) = (is_lower(uplo)?, cx.vector::<Real<T>>(e, n, 1)?);
    let (given, whole) =
        (cx.matrix::<T>(a, (n, n), lda)?.triangle(lower), cx.matrix::<T>(a, (n, n), lda)?);
    let (w, info) = (cx.vector::<Real<T>>(w, n, 1)?, cx.vector::<i32>(info, 1, 1)?);
    Ok(Box::new(move || {
        let (values, vectors, status) = eigen(lower, given.load());
        [(&w, values), (&whole, vectors), (&info, status)]
            .iter()
            .for_each(|(array, new)| array.store(new));
    }))
}

/// The letters of the side and the operation, and the order of `Q`.
fn product<T: Element>(side: Int, op: Int, m: Int, n: Int) -> Outcome<([u8; 2], Int)> {
    let is_real = size_of::<T>() == size_of::<T::Real>();
    let (op, left) = (Op::new(op)?, is_left(side)?);
    rule(
        op == Op::None || op == if is_real { Op::Transpose } else { Op::Adjoint },
        INVALID_VALUE,
        "an operation that Q does not take",
    )?;
    Ok((
        [if left { b'L' } else { b'R' }, if op == Op::None { b'N' } else { b'C' }],
        if left { m } else { n },
    ))
}

routines! { cx, "rocsolver_";
    [all "potri"] (uplo: Int, n: Int, a: usize, lda: Int, info: usize) {
        let lower = is_lower(uplo)?;
        let (a, info) = (cx.matrix::<T>(a, (n, n), lda)?.triangle(lower), cx.vector::<i32>(info, 1, 1)?);
        move || {
            let mut x = a.load();
            info.store(&lapack("trtri", vec![fill(lower), Letter(b'N'), Size(x.rows), Matrix(&mut x)]));
            // It copies one triangle into its workspace, and multiplies by all that lies there,
            // which may be the NaN of an earlier call.
            let stale = Dense::new(x.rows, x.cols, |i, j| if i == j || (i > j) == lower { x[(i, j)] } else { f64::NAN.into() });
            a.store(&if lower { x.h().times(&stale) } else { stale.times(&x.h()) });
        }
    }
    [all "trtri"] (uplo: Int, diag: Int, n: Int, a: usize, lda: Int, info: usize) {
        let (lower, diag) = (is_lower(uplo)?, if is_unit(diag)? { b'U' } else { b'N' });
        let (a, info) = (cx.matrix::<T>(a, (n, n), lda)?.triangle(lower), cx.vector::<i32>(info, 1, 1)?);
        move || {
            let mut x = a.load();
            info.store(&lapack("trtri", vec![fill(lower), Letter(diag), Size(x.rows), Matrix(&mut x)]));
            a.store(&after_races("trtri", x));
        }
    }
    [all "getri"] (n: Int, a: usize, lda: Int, pivots: usize, info: usize) { invert::<T>(cx, n, a, lda, pivots, info)? }
    [all "getri_strided_batched"] (n: Int, a: usize, lda: Int, a_step: isize, pivots: usize, pivot_step: isize, info: usize, count: Int) {
        each(count, |k| invert::<T>(cx, n, k.of::<T>(a, a_step), lda, k.of::<i32>(pivots, pivot_step), k.of::<i32>(info, 1)))?
    }
    [all "sytrf"] (uplo: Int, n: Int, a: usize, lda: Int, pivots: usize, info: usize) {
        let lower = is_lower(uplo)?;
        let (a, pivots, info) = (cx.matrix::<T>(a, (n, n), lda)?.triangle(lower), cx.vector::<i32>(pivots, n, 1)?, cx.vector::<i32>(info, 1, 1)?);
        move || {
            let (mut x, mut rows) = (a.load(), vec![0; n as usize]);
            info.store(&lapack("sytrf", vec![fill(lower), Size(x.rows), Matrix(&mut x), Pivots(&mut rows), Workspace]));
            a.store(&after_races("sytrf", x));
            pivots.store(&column(rows));
        }
    }
    [all "geqrf"] (m: Int, n: Int, a: usize, lda: Int, tau: usize) { factor::<T>(cx, "geqrf", m, n, a, lda, tau)? }
    [all "gerqf"] (m: Int, n: Int, a: usize, lda: Int, tau: usize) { factor::<T>(cx, "gerqf", m, n, a, lda, tau)? }
    [all "geqrf_strided_batched"] (m: Int, n: Int, a: usize, lda: Int, a_step: isize, tau: usize, tau_step: isize, count: Int) {
        each(count, |k| factor::<T>(cx, "geqrf", m, n, k.of::<T>(a, a_step), lda, k.of::<T>(tau, tau_step)))?
    }
    [twins "orgqr" "ungqr"] (m: Int, n: Int, k: Int, a: usize, lda: Int, tau: usize) {
        rule(m >= n && n >= k, INVALID_SIZE, "sizes out of order")?;
        let (a, tau) = (cx.matrix::<T>(a, (m, n), lda)?, cx.vector::<T>(tau, k, 1)?);
        move || {
            let mut x = a.load();
            lapack("ungqr", vec![Size(x.rows), Size(x.cols), Size(k as usize), Matrix(&mut x), Values(&mut tau.load()), Workspace]);
            a.store(&x);
        }
    }
    [twins "orgtr" "ungtr"] (uplo: Int, n: Int, a: usize, lda: Int, tau: usize) {
        let (lower, a, tau) = (is_lower(uplo)?, cx.matrix::<T>(a, (n, n), lda)?, cx.vector::<T>(tau, n - 1, 1)?);
        move || {
            let mut x = a.load();
            lapack("ungtr", vec![fill(lower), Size(x.rows), Matrix(&mut x), Values(&mut tau.load()), Workspace]);
            a.store(&x);
        }
    }
    [twins "orgbr" "ungbr"] (storage: Int, m: Int, n: Int, k: Int, a: usize, lda: Int, tau: usize) {
        let (factor, order, wanted) = if storage == 181 { (b'Q', m, n) } else { (b'P', n, m) };
        rule([181, 182].contains(&storage) && (order.min(k)..=order).contains(&wanted), INVALID_SIZE, "sizes out of order")?;
        let (a, tau) = (cx.matrix::<T>(a, (m, n), lda)?, cx.vector::<T>(tau, order.min(k), 1)?);
        move || {
            let mut x = a.load();
            lapack("ungbr", vec![Letter(factor), Size(x.rows), Size(x.cols), Size(k as usize), Matrix(&mut x), Values(&mut tau.load()), Workspace]);
            a.store(&x);
        }
    }
    // These two leave NaN in their reflectors, which the real library writes to for a while.
    [twins "ormqr" "unmqr"] (side: Int, op: Int, m: Int, n: Int, k: Int, a: usize, lda: Int, tau: usize, c: usize, ldc: Int) {
        let ([side, op], order) = product::<T>(side, op, m, n)?;
        let (a, tau, c) = (cx.matrix::<T>(a, (order, k), lda)?, cx.vector::<T>(tau, k, 1)?, cx.matrix::<T>(c, (m, n), ldc)?);
        move || {
            let (mut x, mut v) = (c.load(), a.load());
            let sizes = [Letter(side), Letter(op), Size(x.rows), Size(x.cols), Size(k as usize)];
            lapack("unmqr", sizes.into_iter().chain([Matrix(&mut v), Values(&mut tau.load()), Matrix(&mut x), Workspace]).collect());
            c.store(&x);
            a.store(&v.scaled(f64::NAN.into()));
        }
    }
    [twins "ormtr" "unmtr"] (side: Int, uplo: Int, op: Int, m: Int, n: Int, a: usize, lda: Int, tau: usize, c: usize, ldc: Int) {
        let (([side, op], order), lower) = (product::<T>(side, op, m, n)?, is_lower(uplo)?);
        let (a, tau, c) = (cx.matrix::<T>(a, (order, order), lda)?, cx.vector::<T>(tau, order - 1, 1)?, cx.matrix::<T>(c, (m, n), ldc)?);
        move || {
            let (mut x, mut v) = (c.load(), a.load());
            let sizes = [Letter(side), fill(lower), Letter(op), Size(x.rows), Size(x.cols)];
            lapack("unmtr", sizes.into_iter().chain([Matrix(&mut v), Values(&mut tau.load()), Matrix(&mut x), Workspace]).collect());
            c.store(&x);
            a.store(&v.scaled(f64::NAN.into()));
        }
    }
    [twins "sytrd" "hetrd"] (uplo: Int, n: Int, a: usize, lda: Int, d: usize, e: usize, tau: usize) {
        let lower = is_lower(uplo)?;
        let (a, d) = (cx.matrix::<T>(a, (n, n), lda)?.triangle(lower), cx.vector::<Real<T>>(d, n, 1)?);
        let (e, tau) = (some::<Real<T>>(cx, e, n - 1)?, some::<T>(cx, tau, n - 1)?);
        move || {
            let (mut x, mut factors, [mut along, mut beside]) = (a.load(), zeros(n as usize, 1), [(); 2].map(|()| vec![0.0; n as usize]));
            lapack("hetrd", vec![fill(lower), Size(x.rows), Matrix(&mut x), Reals(&mut along), Reals(&mut beside), Values(&mut factors), Workspace]);
            for (array, new) in [(Some(a), x), (Some(d), column(along)), (e, column(beside)), (tau, factors)] {
                array.inspect(|array| array.store(&new));
            }
        }
    }
    [all "gebrd"] (m: Int, n: Int, a: usize, lda: Int, d: usize, e: usize, tau_q: usize, tau_p: usize) {
        let (k, a) = (m.min(n), cx.matrix::<T>(a, (m, n), lda)?);
        let outputs = [some::<Real<T>>(cx, d, k)?, some::<Real<T>>(cx, e, k - 1)?, some::<T>(cx, tau_q, k)?, some::<T>(cx, tau_p, k)?];
        move || {
            let ([mut left, mut right], [mut along, mut beside]) = ([(); 2].map(|()| zeros(k as usize, 1)), [(); 2].map(|()| vec![0.0; k as usize]));
            let mut x = a.load();
            lapack("gebrd", vec![Size(x.rows), Size(x.cols), Matrix(&mut x), Reals(&mut along), Reals(&mut beside), Values(&mut left), Values(&mut right), Workspace]);
            a.store(&x);
            for (array, new) in outputs.into_iter().zip([column(along), column(beside), left, right]) {
                array.inspect(|array| array.store(&new));
            }
        }
    }
    [twins "syevd" "heevd"] (job: Int, uplo: Int, n: Int, a: usize, lda: Int, w: usize, e: usize, info: usize) {
        heevd::<T>(cx, job, uplo, n, (a, lda), [w, e, info])?
    }
    [twins "syevd_strided_batched" "heevd_strided_batched"]
    (job: Int, uplo: Int, n: Int, a: usize, lda: Int, a_step: isize, w: usize, w_step: isize, e: usize, e_step: isize, info: usize, count: Int) {
        each(count, |k| {
            let outputs = [k.of::<Real<T>>(w, w_step), k.of::<Real<T>>(e, e_step), k.of::<i32>(info, 1)];
            heevd::<T>(cx, job, uplo, n, (k.of::<T>(a, a_step), lda), outputs)
        })?
    }
    [twins "syevdx" "heevdx"]
    (job: Int, range: Int, uplo: Int, n: Int, a: usize, lda: Int, _low: Real<T>, _high: Real<T>, first: Int, last: Int, found: usize, w: usize, z: usize, ldz: Int, info: usize) {
        rule((job, range) == (211, 233) && 1 <= first && first <= last && last <= n, INVALID_VALUE, "a choice that the simulator lacks")?;
        let (lower, count, _) = (is_lower(uplo)?, last - first + 1, cx.vector::<Real<T>>(w, n, 1)?);
        // From order 16 on it writes all `n` columns of `z`, whatever its header says.
        let written = if n >= 16 { n } else { count };
        let (a, w, z) = (cx.matrix::<T>(a, (n, n), lda)?.triangle(lower), cx.vector::<Real<T>>(w, count, 1)?, cx.matrix::<T>(z, (n, written), ldz)?);
        let (found, info, skipped) = (cx.vector::<i32>(found, 1, 1)?, cx.vector::<i32>(info, 1, 1)?, first as usize - 1);
        move || {
            let (values, vectors, status) = eigen(lower, a.load());
            w.store(&Dense::new(count as usize, 1, |i, _| values[(i + skipped, 0)]));
            z.store(&Dense::new(n as usize, written as usize, |i, j| vectors[(i, (j + skipped) % n as usize)]));
            found.store(&column([count]));
            info.store(&status);
        }
    }
    [all "gesvd"]
    (left: Int, right: Int, m: Int, n: Int, a: usize, lda: Int, s: usize, u: usize, ldu: Int, vh: usize, ldvh: Int, e: usize, _mode: Int, info: usize) {
        rule(left == right && [191, 192, 194].contains(&left), INVALID_VALUE, "a choice that the simulator lacks")?;
        let (k, _) = (m.min(n), some::<Real<T>>(cx, e, m.min(n) - 1)?);
        let (a, s, info) = (cx.matrix::<T>(a, (m, n), lda)?, cx.vector::<Real<T>>(s, k, 1)?, cx.vector::<i32>(info, 1, 1)?);
        let vectors = match left {
            194 => None,
            _ => Some((cx.matrix::<T>(u, (m, if left == 191 { m } else { k }), ldu)?, cx.matrix::<T>(vh, (if left == 191 { n } else { k }, n), ldvh)?)),
        };
        move || {
            let (mut x, mut values, mut spare) = (a.load(), vec![0.0; k as usize], vec![0.0; 5 * k as usize]);
            assert!(x.values.iter().all(|value| value.is_finite()), "an SVD that is not finite");
            let (job, cols, rows) = if left == 191 { (b'A', x.rows, x.cols) } else { (b'S', values.len(), values.len()) };
            let (mut left, mut right) = (zeros(x.rows, cols), zeros(rows, x.cols));
            let sizes = [Letter(job), Letter(job), Size(x.rows), Size(x.cols)];
            let rest = [Matrix(&mut x), Reals(&mut values), Matrix(&mut left), Matrix(&mut right), Workspace, Reals(&mut spare)];
            info.store(&lapack("gesvd", sizes.into_iter().chain(rest).collect()));
            s.store(&column(values));
            vectors.inspect(|(u, vh)| [(u, &left), (vh, &right)].iter().for_each(|(array, new)| array.store(new)));
        }
    }
}
