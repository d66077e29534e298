//! LAPACK and `linalg`, by backward error and orthogonality.

mod bad_input;
mod banded;
mod condition;
mod everyday_batches;
mod functions;
mod inverses;
mod limits;
mod linalg;
mod many;
mod many_spectra;
mod matrices;
mod range_ends;
mod reflectors;
mod regression;
mod singular;
mod small;
mod spectra;
mod systems;
mod tall;
mod tiles;
mod units;

use super::list;
use crate::Case;
use mathmux::{c32, c64};

pub use bad_input::*;
pub use banded::*;
pub use condition::*;
pub use everyday_batches::*;
pub use functions::*;
pub use inverses::*;
pub use limits::*;
pub use linalg::*;
pub use many::*;
pub use many_spectra::*;
pub use range_ends::*;
pub use reflectors::*;
pub use regression::*;
pub use singular::*;
pub use small::*;
pub use spectra::*;
pub use systems::{getrf, getrs, potrf, potrs, small_stacks, solve};
pub use tall::*;
pub use tiles::*;
pub use units::*;

/// Adds the cases of both domains.
pub(super) fn register(all: &mut Vec<Case>) {
    list! { all;
        lapack self scalar: potrf potrs potri posv getrf getrs getri gesv sytrf sytrs hetrf hetrs trtrs trtri;
        lapack self scalar: geqrf ungqr unmqr gerqf unmrq hetrd ungtr unmtr gebrd ungbr gels;
        lapack self scalar: heevd hegvd gesvd geev not_finite nan_at_each_place;
        lapack self scalar: gecon pocon trcon;
        lapack self scalar: potrf_batch potrs_batch getrf_batch getrs_batch getri_batch;
        lapack self scalar: geqrf_batch ungqr_batch heevd_batch gesvd_batch independent_neighbours;
        lapack self scalar: potrf_group potrs_group getrf_group getrs_group getri_group geqrf_group ungqr_group;
        lapack self scalar: small_factors small_solves;
        lapack self scalar: tiled_heevd tiled_gesvd tiled_qr tiled_potrf;
        lapack self [f64]: small_stacks read_only_reflectors misfits;
        lapack self scalar: negligible_elements subnormal_block subnormal_squares;
        lapack self scalar: subnormal_column tight_cluster weak_links;
        lapack self scalar: ill_conditioned_svd nan_in_a_batch;
        lapack self [f64 c64]: tall_reflectors;
        lapack self [f32 c64]: wide_reflectors many_right_sides;
        lapack self [f32]: inverse_at_order_255 deep_products;
        linalg self scalar: solve lstsq inv det pinv norm eigh eig svd factors;
        linalg self scalar: singular pivot_growth mixed_units range_ends kernel_matrices;
        linalg self scalar: regression dependent_columns fit_properties rank_rule tall_factors;
        linalg self scalar: solve_batch inv_batch det_batch cholesky_batch eigh_batch svd_batch;
        linalg self scalar: expm pivoted_qr matrix_rank cond solve_banded;
        linalg self [f64]: too_large;
    }
}
