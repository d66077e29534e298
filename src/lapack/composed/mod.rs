//! The LAPACK routines that are made of others, for backends that lack them.

mod block_reflectors;
mod indefinite;
mod inverses;
mod reflectors;

use crate::dispatch::Compositions;
use crate::{Routine, Scalar};
use mathmux_api::calls::{Geqrf, Gesvd, Getrf, Getrs, Heevd, Potrf};
use mathmux_api::for_types;

pub(crate) fn register(all: &mut Compositions) {
    for_types!(T in scalar => {
        register_batch_loops::<T>(all);
        inverses::register::<T>(all);
        indefinite::register::<T>(all);
        reflectors::register::<T>(all);
        block_reflectors::register::<T>(all);
    });
    register_functions(all);
}

fn register_batch_loops<T: Scalar>(all: &mut Compositions) {
    all.add_batch_loop::<Potrf<T>>();
    all.add_batch_loop::<Getrf<T>>();
    all.add_batch_loop::<Getrs<T>>();
    all.add_batch_loop::<Geqrf<T>>();
    all.add_batch_loop::<Heevd<T>>();
    all.add_batch_loop::<Gesvd<T>>();
}

fn register_functions(all: &mut Compositions) {
    use Routine as R;
    all.add_function(R::Gesv, &[R::Getrf, R::Getrs]);
    all.add_function(R::Posv, &[R::Potrf, R::Potrs]);
    all.add_function(R::Gels, &[R::Largest, R::Geqrf, R::Unmqr, R::Trsm]);
    all.add_function(
        R::Hegvd,
        &[R::Largest, R::Balance, R::Combine, R::Potrf, R::Trsm, R::Trmm, R::Heevd],
    );
    all.add_function(R::Gecon, &[R::Largest, R::Trsv]);
    all.add_function(R::Pocon, &[R::Largest, R::Trsv]);
    all.add_function(R::Trcon, &[R::Largest, R::AbsSums, R::Trsv]);
    all.add_function(R::PotrfGroup, &[R::Potrf]);
    all.add_function(R::PotrsGroup, &[R::Potrs]);
    all.add_function(R::GetrfGroup, &[R::Getrf]);
    all.add_function(R::GetrsGroup, &[R::Getrs]);
    all.add_function(R::GetriGroup, &[R::Getri]);
    all.add_function(R::GeqrfGroup, &[R::Geqrf]);
    all.add_function(R::UngqrGroup, &[R::Ungqr]);
}
