//! The foreign functions. Those of ScaLAPACK are its Fortran entry points, which are the same under every MPI.

use mathmux_loader::functions;
use std::ffi::c_void;

type In = *const c_void;
type Out = *mut c_void;
/// A matrix's type, context, rows, columns, two block sizes, first process row and column, and leading dimension.
pub type Descriptor = [i32; 9];
/// The length that Fortran passes for each letter, after all other arguments.
type Length = usize;

functions! {
    /// The communication layer, and the part of MPI that takes no handle.
    pub struct Blacs {
        MPI_Initialized(&mut i32) -> i32;
        MPI_Finalized(&mut i32) -> i32;
        blacs_pinfo_(&mut i32, &mut i32) -> ();
        blacs_get_(&i32, &i32, &mut i32) -> ();
        blacs_gridinit_(&mut i32, &u8, &i32, &i32) -> ();
        blacs_gridinfo_(&i32, &mut i32, &mut i32, &mut i32, &mut i32) -> ();
        blacs_gridexit_(&i32) -> ();
        blacs_abort_(&i32, &i32) -> ();
        blacs_exit_(&i32) -> ();
        dgsum2d_(&i32, &u8, &u8, &i32, &i32, *mut f64, &i32, &i32, &i32) -> ();
        dgamx2d_(&i32, &u8, &u8, &i32, &i32, *mut f64, &i32, &mut i32, &mut i32, &i32, &i32, &i32) -> ();
    }
}

functions! {
    /// Open MPI's communicators are pointers.
    pub struct OpenMpi {
        MPI_Comm_f2c(i32) -> Out;
        MPI_Comm_size(Out, &mut i32) -> i32;
    }
}

functions! {
    /// MPICH's communicators are the same in C and in Fortran.
    pub struct Mpich {
        MPI_Comm_size(i32, &mut i32) -> i32;
    }
}

functions! {
    /// The routines of one element type. A matrix is four arguments: its share, first row, first column and descriptor.
    pub struct Routines {
        gemr2d(&i32, &i32, In, &i32, &i32, &Descriptor, Out, &i32, &i32, &Descriptor, &i32) -> ();
        geadd(&u8, &i32, &i32, In, In, &i32, &i32, &Descriptor, In, Out, &i32, &i32, &Descriptor) -> ();
        gemm(&u8, &u8, &i32, &i32, &i32, In, In, &i32, &i32, &Descriptor, In, &i32, &i32, &Descriptor,
            In, Out, &i32, &i32, &Descriptor) -> ();
        trsm(&u8, &u8, &u8, &u8, &i32, &i32, In, In, &i32, &i32, &Descriptor, Out, &i32, &i32, &Descriptor) -> ();
        getrf(&i32, &i32, Out, &i32, &i32, &Descriptor, *mut i32, &mut i32) -> ();
        getrs(&u8, &i32, &i32, In, &i32, &i32, &Descriptor, *mut i32, Out, &i32, &i32, &Descriptor, &mut i32, Length) -> ();
        potrf(&u8, &i32, Out, &i32, &i32, &Descriptor, &mut i32, Length) -> ();
        geqrf(&i32, &i32, Out, &i32, &i32, &Descriptor, Out, Out, &i32, &mut i32) -> ();
        ungqr(&i32, &i32, &i32, Out, &i32, &i32, &Descriptor, In, Out, &i32, &mut i32) -> ();
        unmqr(&u8, &u8, &i32, &i32, &i32, Out, &i32, &i32, &Descriptor, In, Out, &i32, &i32, &Descriptor,
            Out, &i32, &mut i32, Length, Length) -> ();
        real_heevd(&u8, &u8, &i32, Out, &i32, &i32, &Descriptor, Out, Out, &i32, &i32, &Descriptor,
            Out, &i32, *mut i32, &i32, &mut i32, Length, Length) -> ();
        complex_heevd(&u8, &u8, &i32, Out, &i32, &i32, &Descriptor, Out, Out, &i32, &i32, &Descriptor,
            Out, &i32, Out, &i32, *mut i32, &i32, &mut i32, Length, Length) -> ();
        real_gesvd(&u8, &u8, &i32, &i32, Out, &i32, &i32, &Descriptor, Out, Out, &i32, &i32, &Descriptor,
            Out, &i32, &i32, &Descriptor, Out, &i32, &mut i32, Length, Length) -> ();
        complex_gesvd(&u8, &u8, &i32, &i32, Out, &i32, &i32, &Descriptor, Out, Out, &i32, &i32, &Descriptor,
            Out, &i32, &i32, &Descriptor, Out, &i32, Out, &mut i32, Length, Length) -> ();
    }
}

/// The symbol of one of the [`Routines`], for the type with this letter.
pub fn symbol_of(routine: &str, letter: char) -> String {
    let stem = match (routine.trim_start_matches("real_").trim_start_matches("complex_"), letter) {
        ("ungqr", 's' | 'd') => "orgqr",
        ("unmqr", 's' | 'd') => "ormqr",
        ("heevd", 's' | 'd') => "syevd",
        (stem, _) => stem,
    };
    format!("p{letter}{stem}_")
}
