//! The CPU libraries in a program whose every allocation ends against unreadable pages.
//!
//! The matrix places only its own operands so. Here that goes for owned matrices, temporaries and
//! workspaces too, on kernels that this processor would not get, and at every small order.

use mathmux::{Diag, MatMut, MatRef, Matrix, Queue, Result, Scalar, Uplo, VecRef, blas};
use mathmux::{Real, c32, c64, lapack, linalg};
use mathmux_conformance::{Effort, Verdict, cases};
use mathmux_support::{Env, Test, find, var};
use std::path::Path;

#[cfg(unix)]
mod fences {
    use libc::{MAP_ANON, MAP_FAILED, MAP_PRIVATE, PROT_NONE, PROT_READ, PROT_WRITE};
    use std::alloc::{GlobalAlloc, Layout, System};
    use std::ptr::null_mut;

    /// A multiple of any page size, and more than a column of any matrix here.
    const FENCE: usize = 64 << 10;

    struct Fencing;

    #[global_allocator]
    static ALLOCATOR: Fencing = Fencing;

    /// Names are left to the system: a process may only have so many mappings.
    fn is_text(layout: Layout) -> bool {
        layout.align() == 1 && layout.size() < 128
    }

    /// The readable bytes of a block's mapping, and where the block starts in them.
    fn geometry(layout: Layout) -> (usize, usize) {
        let size = layout.pad_to_align().size();
        let readable = size.next_multiple_of(FENCE);
        (readable, readable - size)
    }

    // SAFETY: each block is in a mapping of its own, whose end is aligned for anything here.
    unsafe impl GlobalAlloc for Fencing {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            let (readable, start) = geometry(layout);
            // SAFETY: the layout is not empty, and only a new mapping is changed.
            unsafe {
                if is_text(layout) {
                    return System.alloc(layout);
                }
                let flags = MAP_PRIVATE | MAP_ANON;
                let pages = libc::mmap(null_mut(), readable + FENCE, PROT_NONE, flags, -1, 0);
                let is_usable = pages != MAP_FAILED
                    && libc::mprotect(pages, readable, PROT_READ | PROT_WRITE) == 0;
                if is_usable { pages.cast::<u8>().add(start) } else { null_mut() }
            }
        }

        unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
            let (readable, start) = geometry(layout);
            // SAFETY: `alloc` made the block from this layout.
            unsafe {
                if is_text(layout) {
                    return System.dealloc(block, layout);
                }
                libc::munmap(block.sub(start).cast(), readable + FENCE);
            }
        }
    }
}

fn values<T: Scalar>(len: usize) -> Vec<T> {
    let part = |at: usize| Real::nearest(((at * at) as f64).sin());
    (0..len).map(|at| T::from_parts(part(2 * at + 1), part(2 * at + 2))).collect()
}

/// A matrix whose triangles are well-conditioned, and stand for positive definite ones.
fn dominant<T: Scalar>(n: usize) -> Vec<T> {
    let (mut a, diagonal) = (values(n * n), Real::nearest(3.0 * n as f64));
    a.iter_mut().step_by(n + 1).for_each(|a| *a = T::from_parts(diagonal, Real::nearest(0.0)));
    a
}

/// The library has to give what `native` does.
fn compare<T: Scalar>(queues: &[Queue; 2], what: &str, call: &dyn Fn(&Queue) -> Result<Vec<T>>) {
    let widen = |value: T| c64::new(value.real().into(), value.imag().into());
    let [got, want] =
        queues.each_ref().map(|q| call(q).unwrap().into_iter().map(widen).collect::<Vec<_>>());
    let largest = want.iter().map(|value| value.norm()).fold(0.0, f64::max);
    let is_close = |(got, want): (&c64, &c64)| (got - want).norm() <= 1e-4 * largest;
    assert!(got.iter().zip(&want).all(is_close), "{what} of {}: {got:?}, not {want:?}", T::TYPE);
}

/// Kernels go by remainders, and by blocks of up to 64.
fn every_small_order<T: Scalar>(queues: &[Queue; 2]) {
    let one = T::one();
    for n in 1..=70 {
        let (square, tall, x) = (dominant::<T>(n), values::<T>(3 * n), values::<T>(n));
        let (a, tall) = (MatRef::col_major(&square, n, n), MatRef::col_major(&tall, n, 3));
        let (a, tall) = (a.unwrap(), tall.unwrap());
        // `call` changes a new vector of this length.
        let check = |name: &str, len: usize, call: &dyn Fn(&Queue, &mut [T]) -> Result<()>| {
            compare(queues, &format!("{name} at order {n}"), &|q| {
                let mut y = values(len);
                call(q, &mut y).map(|()| y)
            })
        };
        check("dotc", 2, &|q, y| blas::dotc_into(q, a.row(n - 1)?, &x, &mut y[..1]));
        check("gemv", n, &|q, y| blas::gemv(q, one, tall, tall.row(n - 1)?, one, y));
        check("gemv", 3, &|q, y| blas::gemv(q, one, tall.h(), &x, one, y));
        check("gemm", n * n, &|q, c| blas::gemm(q, one, a, a, one, MatMut::col_major(c, n, n)?));
        check("gemm", 3 * n, &|q, c| {
            blas::gemm(q, one, tall.t(), a, one, MatMut::col_major(c, 3, n)?)
        });
        check("gesv", n, &|q, b| {
            lapack::gesv(q, MatMut::col_major(&mut square.clone(), n, n)?, b).map(drop)
        });
        for uplo in [Uplo::Lower, Uplo::Upper] {
            check("hemv", n, &|q, y| blas::hemv(q, uplo, one, a, &x, one, y));
            check("trmv", n, &|q, x| blas::trmv(q, uplo, Diag::NonUnit, a, x));
            check("trsv", n, &|q, x| blas::trsv(q, uplo, Diag::NonUnit, a, x));
            check("trtrs", n, &|q, b| lapack::trtrs(q, uplo, Diag::NonUnit, a, b));
            check("potrs", n, &|q, b| lapack::potrs(q, uplo, a, b));
            check("potri", n * n, &|q, inverse| {
                inverse.copy_from_slice(&square);
                lapack::potri(q, uplo, MatMut::col_major(inverse, n, n)?)
            });
        }
    }
}

/// At these orders, OpenBLAS 0.3.21 reads a column past mathmux's copy of the matrix.
fn spectra_of_owned_matrices(queues: &[Queue; 2]) {
    for n in [150, 200] {
        let elements = values::<c64>(n * n);
        let place = |q: &Queue| Matrix::from_view(q, MatRef::col_major(&elements, n, n)?);
        compare(queues, "eigh", &|q| linalg::eigh(q, Uplo::Upper, &place(q)?)?.values.to_vec());
        compare(queues, "svd", &|q| linalg::svd(q, &place(q)?)?.s.to_vec());
    }
}

/// An operand at the end of a page is copied, and one further from it is not.
fn a_copy_changes_no_bit(q: &Queue) {
    let (n, other) = (38, values::<c32>(38 * 38));
    for inc in [1, 3] {
        let at_end = values::<c32>(inc * (n - 1) + 1);
        let inside = [at_end.clone(), values(64)].concat();
        let [copied, direct] = [&at_end, &inside].map(|data| {
            let (x, mut y) = (VecRef::strided(data, n, inc as isize).unwrap(), values(n));
            let (a, one) = (MatRef::col_major(&other, n, n).unwrap(), c32::from(1.0));
            blas::gemv(q, one, a, x, one, &mut y).unwrap();
            (y, blas::dot(q, x, &other[..n]).unwrap())
        });
        assert_eq!(copied, direct);
    }
}

/// The matrix's cases in which a library reads past an operand, a temporary or a workspace.
const EXPOSED: [&str; 10] =
    ["hemv", "hetrf", "gerqf", "unmrq", "hetrd", "gebrd", "ungbr", "heevd", "gesvd", "geev"];

fn library(name: &'static str, selector: &'static str, env: fn(&Path) -> Option<Env>) -> Vec<Test> {
    let queues = move || [selector, "native"].map(|selector| Queue::open(selector).unwrap());
    let test = |what: &str, body: Box<dyn FnOnce()>| {
        let is_there = move || {
            let folder = tempfile::tempdir().unwrap();
            env(folder.path()).is_some() && (selector == "system" || Queue::open(selector).is_ok())
        };
        Test::new(format!("{name}::{what}"), body)
            .needs(name, is_there)
            .setup(move |folder| env(folder).unwrap())
    };
    let of_the_matrix = move || {
        let [q, _] = queues();
        for case in cases().iter().filter(|case| EXPOSED.contains(&case.name)) {
            let verdict = case.run(&q, selector, Effort::Usual, &[]);
            assert_eq!(verdict, Verdict::Passed, "{} of {}", case.name, case.types);
        }
    };
    let orders = move || {
        let queues = queues();
        every_small_order::<f32>(&queues);
        every_small_order::<f64>(&queues);
        every_small_order::<c32>(&queues);
        every_small_order::<c64>(&queues);
        spectra_of_owned_matrices(&queues);
        a_copy_changes_no_bit(&queues[0]);
    };
    vec![test("cases", Box::new(of_the_matrix)), test("orders", Box::new(orders))]
}

/// Debian's BLIS under the name of any BLAS, with Netlib's LAPACK on top.
fn blis_in_disguise(folder: &Path) -> Option<Env> {
    for pattern in ["/usr/lib/*/blis-pthread/libblas.so.3", "/usr/lib/*/lapack/liblapack.so.3"] {
        let file = find(pattern)?;
        std::fs::copy(&file, folder.join(file.file_name()?)).ok()?;
    }
    Some(vec![var("MATHMUX_SYSTEM_PATH", folder)])
}

fn main() {
    let mut libraries = vec![
        library("openblas", "openblas", |_| Some(Env::new())),
        library("openblas-scipy", "openblas", |_| {
            Some(vec![var("MATHMUX_OPENBLAS_PATH", find("scipy/scipy_openblas32/lib")?)])
        }),
        library("blis", "blis", |_| Some(Env::new())),
        library("system-blis", "system", blis_in_disguise),
    ];
    if cfg!(target_arch = "x86_64") {
        // These kernels also serve a processor that a release does not know.
        libraries.push(library("openblas-prescott", "openblas", |_| {
            Some(vec![var("OPENBLAS_CORETYPE", "Prescott")])
        }));
        // This build notices that its complex `trmv` overflows the stack on them.
        libraries.push(library("openblas-numpy-prescott", "openblas", |_| {
            Some(vec![
                var("OPENBLAS_CORETYPE", "Prescott"),
                var("MATHMUX_OPENBLAS_PATH", find("python/numpy.libs")?),
            ])
        }));
    }
    mathmux_support::main(libraries.into_iter().flatten().collect(), Vec::new())
}
