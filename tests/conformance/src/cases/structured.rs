//! Level 2 on Hermitian, triangular, band and packed matrices.

use super::prelude::*;
use crate::grid::in_triangle;
use crate::stored::Stored;
use mathmux::{BandRef, PackedMut, PackedRef};

/// How a matrix is stored. `by_rows` stores its transpose.
#[derive(Clone, Copy, Debug)]
enum Format {
    Full,
    Band { lower: usize, upper: usize, by_rows: bool },
    Packed { by_rows: bool },
}

const FULL: &[Format] = &[Format::Full];
const PACKED: &[Format] = &[Format::Packed { by_rows: false }, Format::Packed { by_rows: true }];
const BANDS: &[Format] = &[
    Format::Band { lower: 0, upper: 0, by_rows: false },
    Format::Band { lower: 2, upper: 1, by_rows: true },
    Format::Band { lower: 3, upper: 9, by_rows: false },
    Format::Band { lower: 30, upper: 4, by_rows: true },
];

impl Format {
    /// The matrix with zeros outside the band.
    fn limit(self, a: &Grid) -> Grid {
        let Format::Band { lower, upper, .. } = self else { return a.clone() };
        a.map(|i, j, value| if i <= j + lower && j <= i + upper { value } else { ZERO })
    }

    fn store(self, uplo: Uplo, a: &Grid) -> Grid {
        match self {
            Format::Full => a.clone(),
            Format::Band { lower, upper, by_rows: true } => {
                Format::Band { lower: upper, upper: lower, by_rows: false }.store(uplo, &a.t())
            }
            Format::Band { lower, upper, .. } => {
                Grid::from_fn(lower + upper + 1, a.cols, |row, j| {
                    (row + j)
                        .checked_sub(upper)
                        .filter(|&i| i < a.rows)
                        .map_or(POISON, |i| a[(i, j)])
                })
            }
            Format::Packed { by_rows } => {
                let all = cross(0..a.rows, 0..a.rows)
                    .into_iter()
                    .map(|(outer, inner)| if by_rows { (outer, inner) } else { (inner, outer) });
                Grid::column(
                    &all.filter(|&(i, j)| in_triangle(uplo, i, j))
                        .map(|at| a[at])
                        .collect::<Vec<_>>(),
                )
            }
        }
    }

    fn band<T: Field>(
        self,
        stored: &Stored,
        [rows, cols]: [usize; 2],
    ) -> mathmux::Result<BandRef<'_, T>> {
        match self {
            Format::Band { lower, by_rows: true, .. } => {
                Ok(BandRef::from_storage(stored.mat(), cols, lower)?.t())
            }
            Format::Band { upper, .. } => BandRef::from_storage(stored.mat(), rows, upper),
            _ => unreachable!("only band routines ask"),
        }
    }

    fn packed<T: Field>(
        self,
        stored: &Stored,
        n: usize,
        uplo: Uplo,
    ) -> mathmux::Result<PackedRef<'_, T>> {
        let by_rows = matches!(self, Format::Packed { by_rows: true });
        if by_rows {
            PackedRef::row_major(stored.vec(), n, uplo)
        } else {
            PackedRef::col_major(stored.vec(), n, uplo)
        }
    }

    fn packed_mut<T: Field>(
        self,
        stored: &mut Stored,
        n: usize,
        uplo: Uplo,
    ) -> mathmux::Result<PackedMut<'_, T>> {
        let by_rows = matches!(self, Format::Packed { by_rows: true });
        if by_rows {
            PackedMut::row_major(stored.vec_mut(), n, uplo)
        } else {
            PackedMut::col_major(stored.vec_mut(), n, uplo)
        }
    }
}

/// One problem.
#[derive(Clone, Copy, Debug)]
struct Setting {
    format: Format,
    shape: [usize; 2],
    n: usize,
    uplo: Uplo,
    diag: Diag,
    alpha: c64,
    beta: c64,
}

/// Square problems in each format and triangle, with `alpha` of type `F`. The kinds of factors
/// and of diagonals take turns.
fn settings<F: Number>(
    t: &mut Trial<'_>,
    formats: &[Format],
    diags: &[Diag],
) -> Vec<(usize, Setting)> {
    let all =
        cross(cross(t.orders(), formats.iter().copied()), cross(UPLOS, diags.iter().copied()));
    let mut list = Vec::new();
    for ((n, format), (uplo, diag)) in all {
        let factors = t.factors::<F>(n * n);
        let kinds = if diags.len() > 1 {
            1
        } else if n == 5 {
            factors.len()
        } else {
            2
        };
        list.extend(factors[..kinds].iter().map(|&(alpha, beta)| {
            (n * n, Setting { format, shape: [n, n], n, uplo, diag, alpha, beta })
        }));
    }
    list
}

/// `y = alpha·a·x + beta·y`, where `given` is `a` as the routine gets it.
fn product_of<T: Field>(
    t: &mut Trial<'_>,
    s: Setting,
    a: &Grid,
    given: &Grid,
) -> ([crate::stored::Operand; 3], Check<3>) {
    let (x, y) = (t.random::<T>(a.cols, 1), t.random::<T>(a.rows, 1));
    let want = product(s.alpha, a, &x, s.beta, &y);
    let [a, x] = [s.format.store(s.uplo, given), x]
        .map(|grid| input::<T>(&grid.poisoned_if(s.alpha == ZERO)));
    ([a, x, output::<T>(&y.poisoned_if(s.beta == ZERO))], expect_last::<T, 3>(want))
}

fn general<T: Field>(t: &mut Trial<'_>) -> Problems<Setting, 3> {
    let mut list = Vec::new();
    for (index, (shape @ [m, n], format)) in
        cross(t.shapes(), BANDS.iter().copied()).into_iter().enumerate()
    {
        let factors = t.factors::<T>(m * n);
        for (alpha, beta) in [factors[0], factors[1 + index % (factors.len() - 1)]] {
            list.push((
                m * n,
                Setting { format, shape, n, uplo: Uplo::Lower, diag: Diag::Unit, alpha, beta },
            ));
        }
    }
    let make = |t: &mut Trial<'_>, s: Setting| {
        let a = s.format.limit(&t.random::<T>(s.shape[0], s.shape[1]));
        product_of::<T>(t, s, &a, &a)
    };
    Problems { list, make }
}

fn hermitian<T: Field>(t: &mut Trial<'_>, formats: &[Format]) -> Problems<Setting, 3> {
    let make = |t: &mut Trial<'_>, s: Setting| {
        let named = s.format.limit(&t.random::<T>(s.n, s.n));
        let a = if s.uplo == Uplo::Lower { named.hermitian() } else { named.h().hermitian() };
        let given = a.with_stray_diagonal::<T>().stored_triangle(s.uplo, Diag::NonUnit);
        product_of::<T>(t, s, &a, &given)
    };
    Problems { list: settings::<T>(t, formats, &[Diag::NonUnit]), make }
}

forms! { general::<T>; gbmv; |s, [a, x, y]| (T::narrow(s.alpha), s.format.band(a, s.shape)?, v(x), T::narrow(s.beta), v_mut(y)) }
forms! {
    |t: &mut Trial<'_>| hermitian::<T>(t, FULL); hemv;
    |s, [a, x, y]| (s.uplo, T::narrow(s.alpha), m(a), v(x), T::narrow(s.beta), v_mut(y))
}
forms! {
    |t: &mut Trial<'_>| hermitian::<T>(t, BANDS); hbmv;
    |s, [a, x, y]| (s.uplo, T::narrow(s.alpha), s.format.band(a, s.shape)?, v(x), T::narrow(s.beta), v_mut(y))
}
forms! {
    |t: &mut Trial<'_>| hermitian::<T>(t, PACKED); hpmv;
    |s, [a, x, y]| (T::narrow(s.alpha), s.format.packed(a, s.n, s.uplo)?, v(x), T::narrow(s.beta), v_mut(y))
}

/// Updates of rank 1 or 2, with `alpha` of type `F`.
fn updates<T: Field, F: Number, const RANK: usize>(
    t: &mut Trial<'_>,
    formats: &[Format],
) -> Problems<Setting, 3> {
    let make = |t: &mut Trial<'_>, s: Setting| {
        let (x, y, a) =
            (t.random::<T>(s.n, 1), t.random::<T>(s.n, 1), t.random::<T>(s.n, s.n).hermitian());
        let want = match RANK {
            1 => product(s.alpha, &x, &x.h(), ONE, &a),
            _ => product(
                ONE,
                &x.scaled(s.alpha).beside(&y.scaled(s.alpha.conj())),
                &y.beside(&x).h(),
                ONE,
                &a,
            ),
        };
        let mut want = want.on_triangle(s.uplo);
        want.grid = s.format.store(s.uplo, &want.grid);
        let given =
            if s.alpha == ZERO { a } else { a.with_stray_diagonal::<T>() }.with_unnamed(s.uplo);
        let [x, y] = [x, y].map(|grid| input::<T>(&grid.poisoned_if(s.alpha == ZERO)));
        ([x, y, output::<T>(&s.format.store(s.uplo, &given))], expect_last::<T, 3>(want))
    };
    Problems { list: settings::<F>(t, formats, &[Diag::NonUnit]), make }
}

forms! {
    |t: &mut Trial<'_>| updates::<T, T::Real, 1>(t, FULL); her;
    |s, [x, _, a]| (s.uplo, Number::narrow(s.alpha), v(x), m_mut(a))
}
forms! {
    |t: &mut Trial<'_>| updates::<T, T::Real, 1>(t, PACKED); hpr;
    |s, [x, _, a]| (Number::narrow(s.alpha), v(x), s.format.packed_mut(a, s.n, s.uplo)?)
}
forms! {
    |t: &mut Trial<'_>| updates::<T, T, 2>(t, FULL); her2;
    |s, [x, y, a]| (s.uplo, T::narrow(s.alpha), v(x), v(y), m_mut(a))
}
forms! {
    |t: &mut Trial<'_>| updates::<T, T, 2>(t, PACKED); hpr2;
    |s, [x, y, a]| (T::narrow(s.alpha), v(x), v(y), s.format.packed_mut(a, s.n, s.uplo)?)
}

fn triangular<T: Field, const SOLVES: bool>(
    t: &mut Trial<'_>,
    formats: &[Format],
) -> Problems<Setting, 2> {
    let make = |t: &mut Trial<'_>, s: Setting| {
        let (a, x) =
            (s.format.limit(&t.random::<T>(s.n, s.n).dominant::<T>()), t.random::<T>(s.n, 1));
        let operands = [
            input::<T>(&s.format.store(s.uplo, &a.stored_triangle(s.uplo, s.diag))),
            output::<T>(&x),
        ];
        let a = a.triangle(s.uplo, s.diag);
        let check: Check<2> = match SOLVES {
            true => Box::new(move |[_, solution]| check_solution::<T>(&a, solution, &x)),
            false => expect_last::<T, 2>(times(&a, &x)),
        };
        (operands, check)
    };
    Problems { list: settings::<T>(t, formats, &[Diag::NonUnit, Diag::Unit]), make }
}

macro_rules! triangular_forms {
    ($solves:literal: $full:ident $band:ident $packed:ident) => {
        forms! { |t: &mut Trial<'_>| triangular::<T, $solves>(t, FULL); $full; |s, [a, x]| (s.uplo, s.diag, m(a), v_mut(x)) }
        forms! {
            |t: &mut Trial<'_>| triangular::<T, $solves>(t, BANDS); $band;
            |s, [a, x]| (s.uplo, s.diag, s.format.band(a, s.shape)?, v_mut(x))
        }
        forms! {
            |t: &mut Trial<'_>| triangular::<T, $solves>(t, PACKED); $packed;
            |s, [a, x]| (s.diag, s.format.packed(a, s.n, s.uplo)?, v_mut(x))
        }
    };
}

triangular_forms!(false: trmv tbmv tpmv);
triangular_forms!(true: trsv tbsv tpsv);
