//! Kernels for batches of small matrices, on which the vendors' run far below memory's speed.

mod factor;
mod inverse;
mod lines;
mod product;
mod qr;
mod scaling;
mod solve;
mod spectra;
mod teams;
mod tiles;

use crate::proof::{on_device, proof};
use crate::{Family, Launcher, Module, only_variant};
use mathmux_api::calls::raw::{Gemm, Geqrf, Gesvd, Getrf, Getri, Getrs, Heevd, Potrf, Potrs};
use mathmux_api::calls::raw::{Syrk, Trsm, Ungqr};
use mathmux_api::factors::widen;
use mathmux_api::{
    Batched, Element, ElementType, Entry, RawCall, RawOperand, Real, Result, Route, Scalar,
};
use mathmux_api::{Diag, Op, RawView, Side, Table, Uplo, for_types};
use std::borrow::Borrow;

/// The most rows or columns that an operand may have, unless its routine says otherwise.
const LARGEST_ORDER: usize = 32;

const SCALARS: [ElementType; 4] =
    [ElementType::F32, ElementType::F64, ElementType::C32, ElementType::C64];

/// The kernels that take any size.
pub(super) static FAMILY: Family = Family {
    name: "small",
    shared_bytes: tiles::MOST_SHARED_BYTES,
    source: concat!(include_str!("tiles.cu"), include_str!("product.cu"), include_str!("solve.cu")),
    definitions: |_, _| {
        format!("constexpr u32 LARGEST_ORDER = {LARGEST_ORDER}, PATCH = {};\n", product::PATCH)
    },
    samples: two_samples,
    prove: |stream, module| proof!(stream, module, prove),
};

pub(super) use factor::{CHOLESKY, LU};
pub(super) use inverse::INVERSE;
pub(super) use qr::QR;
pub(super) use scaling::{SCALING, register as register_scaling};
pub(super) use spectra::{EIGEN, SVD};

/// Adds the batches on which these kernels outrun the vendors' routines.
pub fn register(table: &mut Table<impl Launcher>) {
    for_types!(T in scalar => {
        // Beyond this order, the vendors' complex products and their solves in `c64` are the faster.
        let largest = |is_limited: bool| if is_limited { 24 } else { LARGEST_ORDER };
        let (product, solve) = (largest(T::TYPE.is_complex()), largest(T::TYPE == ElementType::C64));
        add::<Gemm<T>, _>(table, &FAMILY, only_variant, product::gemm).largest_order = product;
        add::<Potrs<T>, _>(table, &FAMILY, only_variant, solve::potrs).largest_order = solve;
        add::<Getrs<T>, _>(table, &FAMILY, only_variant, solve::getrs).largest_order = solve;
        add::<Trsm<T>, _>(table, &FAMILY, only_variant, solve::trsm);
        add::<Syrk<T>, _>(table, &FAMILY, only_variant, product::syrk);
        add::<Potrf<T>, _>(table, &CHOLESKY, own_variant, factor::potrf).largest_order =
            factor::largest_cholesky(T::TYPE);
        add_lu::<T>(table);
        add::<Getri<T>, _>(table, &INVERSE, own_variant, inverse::getri);
        add_geqrf_and_heevd::<T>(table);
        add::<Ungqr<T>, _>(table, &QR, only_variant, qr::ungqr).largest_order =
            teams::largest_order(T::TYPE);
        add::<Gesvd<T>, _>(table, &SVD, only_variant, spectra::gesvd).largest_order =
            spectra::LARGEST_SVD;
    });
}

/// Adds only batched `potrf`.
pub fn add_cholesky<T: Scalar>(table: &mut Table<impl Launcher>) {
    add::<Potrf<T>, _>(table, &CHOLESKY, own_variant, factor::potrf);
}

/// Adds only batched `getrf`.
pub fn add_lu<T: Scalar>(table: &mut Table<impl Launcher>) {
    add::<Getrf<T>, _>(table, &LU, own_variant, factor::getrf);
}

/// Adds only batched `geqrf` and `heevd`.
pub fn add_geqrf_and_heevd<T: Scalar>(table: &mut Table<impl Launcher>) {
    add::<Geqrf<T>, _>(table, &QR, only_variant, qr::geqrf).largest_order = qr::LARGEST_GEQRF;
    add::<Heevd<T>, _>(table, &EIGEN, only_variant, spectra::heevd).largest_order =
        teams::largest_order(T::TYPE);
}

/// Adds `heevd` of one small matrix, as a batch of one.
pub fn add_single_heevd<T: Scalar, L: Launcher>(table: &mut Table<L>) {
    let works = EIGEN.works(T::TYPE, only_variant);
    let entry = table.add_if(Route::Kernel, works, |stream: &L, call: &Heevd<T>| {
        // SAFETY: the call is valid and within the entry's order, and the module is the one for it.
        unsafe { spectra::heevd(stream, EIGEN.module(stream, T::TYPE, 0)?, call) }
    });
    entry.largest_order = LARGEST_ORDER;
}

/// Adds `geqrf` of small matrices, one or a batch, and `gesvd` of one.
pub fn add_geqrf_and_single_gesvd<T: Scalar>(table: &mut Table<impl Launcher>) {
    add::<Geqrf<T>, _>(table, &QR, only_variant, qr::geqrf);
    add_as::<Geqrf<T>, Geqrf<T>, _>(table, &QR, only_variant, qr::geqrf);
    add_as::<Gesvd<T>, Gesvd<T>, _>(table, &SVD, only_variant, spectra::gesvd);
}

/// It is `unsafe` because it trusts the call and the module to fit.
type Kernel<C> = unsafe fn(&dyn Launcher, &Module, &C) -> Result<()>;

/// Serves the batched form of a call by a kernel.
fn add<'t, C: RawCall, L: Launcher>(
    table: &'t mut Table<L>,
    family: &'static Family,
    variant: fn(order: usize) -> u32,
    kernel: Kernel<C>,
) -> &'t mut Entry {
    add_as::<Batched<C>, C, L>(table, family, variant, kernel)
}

/// Serves `Whole`, which is `C` on batches of one count.
fn add_as<'t, Whole: RawCall + Borrow<C>, C: RawCall, L: Launcher>(
    table: &'t mut Table<L>,
    family: &'static Family,
    variant: fn(order: usize) -> u32,
    kernel: Kernel<C>,
) -> &'t mut Entry {
    /// HIP counts the threads of a launch in 32 bits.
    const MOST_MATRICES: usize = 1 << 23;
    let ty = C::KEY.types.input;
    let entry =
        table.add_if(Route::Kernel, family.works(ty, variant), move |stream: &L, whole: &Whole| {
            let module = family.module(stream, ty, variant(whole.max_dim()))?;
            // SAFETY: a part of a valid call is valid, and the module is the one for it.
            Batched::<C>(*whole.borrow())
                .chunks(MOST_MATRICES)
                .try_for_each(|part| unsafe { kernel(stream, module, &part.0) })
        });
    entry.largest_order = LARGEST_ORDER;
    entry
}

/// The variant of a family that has a module for each order.
fn own_variant(order: usize) -> u32 {
    order as u32
}

/// Between them, these types take both sides of each of a source's `#if`s.
fn two_samples() -> Vec<(ElementType, u32)> {
    vec![(ElementType::F64, 0), (ElementType::C32, 0)]
}

/// A dense vector's elements as one matrix.
fn one_matrix<T: Element>(vector: RawView, rows: usize, cols: usize) -> RawOperand<T> {
    RawOperand::new(RawView::dense(vector.origin, T::TYPE, [rows, cols, 1], true))
}

/// Whether a proof's results have these moduli, up to rounding.
fn all_near<T: Scalar>(results: &[T], moduli: &[f64]) -> bool {
    results
        .iter()
        .zip(moduli)
        .all(|(&result, modulus)| (widen(result).norm() - modulus).abs() < 1e-5)
}

fn whole_number<T: Scalar>(value: usize) -> T {
    T::from_real(Real::nearest(value as f64))
}

/// Squares a matrix of ones, and takes differences down the square's columns by a solve.
fn prove<T: Scalar>(stream: &dyn Launcher, module: &Module) -> Result<bool> {
    let (one, zero, op) = (T::one(), T::zero(), Op::None);
    // SAFETY: the two matrices are the halves of the device's copy.
    let result = on_device(stream, vec![one; 18], |all| unsafe {
        let both = RawView::dense(all.origin, T::TYPE, [3, 3, 2], true);
        let [a, c] = [0, 1].map(|k| RawOperand::new(both.narrowed(2, k, 1)));
        let gemm = Gemm { op_a: op, op_b: op, alpha: one, beta: one, a, b: a, c };
        product::gemm(stream, module, &gemm)?;
        let (side, uplo, diag) = (Side::Left, Uplo::Lower, Diag::NonUnit);
        solve::trsm(stream, module, &Trsm { side, uplo, op, diag, alpha: one, a, b: c })
    })?;
    Ok(result[9..] == [whole_number(4), zero, zero].repeat(3))
}
