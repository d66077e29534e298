//! What is measured, and the least work that each case takes.

use mathmux::{DeviceKind, ElementType};
use std::fmt::{self, Display};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Routine {
    Dot,
    Axpy,
    Gemv,
    /// gemv with the transpose.
    Gemvt,
    Gemm,
    Syrk,
    Trsm,
    Potrf,
    Potrs,
    Getrf,
    Getrs,
    Getri,
    Geqrf,
    Ungqr,
    Heevd,
    Gesvd,
    /// A planned transform of each column.
    Fft,
    /// The valid convolution of each column with one filter. Its peer transforms, multiplies and transforms back.
    Convolve,
    /// The product of the seven-point Laplacian on a cube with `n` points.
    Spmv,
    /// That of `n` rows whose lengths follow a power law.
    SpmvSkewed,
    Upload,
}

use Routine::*;

/// One routine on square matrices of order `n`, or on vectors of that length. gemv's matrix has `n`
/// rows, and [`width`](Case::width) columns.
#[derive(Clone, Copy)]
pub struct Case {
    pub routine: Routine,
    pub ty: ElementType,
    pub n: usize,
    /// The problems of one sample. They are one call if it is a batch, and otherwise a loop.
    pub count: usize,
    pub is_batch: bool,
    pub is_row_major: bool,
    /// Whether a CPU uses all its threads, and not just one.
    pub is_threaded: bool,
}

pub fn cases(device: DeviceKind, ty: ElementType) -> Vec<Case> {
    let one = |routine, n| Case {
        routine,
        ty,
        n,
        count: 1,
        is_batch: false,
        is_row_major: false,
        is_threaded: false,
    };
    let several = |routine, n: usize, elements: usize| Case {
        count: (elements / (n * n)).max(1),
        ..one(routine, n)
    };
    let batch = |routine, n, elements| Case { is_batch: true, ..several(routine, n, elements) };
    let layouts = |case| [case, Case { is_row_major: true, ..case }];
    let (small, large) = ([Gemm, Potrf, Potrs, Getrf, Getrs], [Gemm, Potrf, Getrf, Geqrf, Heevd]);
    let mut all = Vec::new();
    let signals = |routine, n: usize, elements: usize| Case {
        is_batch: true,
        count: (elements / n).max(1),
        ..one(routine, n)
    };
    let side: usize = if device == DeviceKind::Gpu { 160 } else { 100 };
    all.extend([
        one(Spmv, 40_usize.pow(3)),
        one(Spmv, side.pow(3)),
        one(SpmvSkewed, side.pow(3) / 2),
    ]);
    all.extend(
        (device == DeviceKind::Cpu).then_some(Case { is_threaded: true, ..one(Spmv, side.pow(3)) }),
    );
    if ty.is_complex() {
        let elements = if device == DeviceKind::Gpu { (512 << 20) / ty.size() } else { 1 << 15 };
        all.extend(
            [16, 64, 256, 1000, 1009, 1024, 4096, 1 << 16, 1 << 20]
                .map(|n| signals(Fft, n, elements)),
        );
        if device == DeviceKind::Gpu {
            all.extend((4..=12).map(|log| signals(Convolve, 1 << log, elements)));
        }
    }
    if device == DeviceKind::Gpu {
        all.push(Case { count: 1000, ..one(Axpy, 256) });
        for routine in large {
            all.extend([1024, 4096].into_iter().flat_map(|n| layouts(one(routine, n))));
        }
        // A batch is many times the size of the device's cache.
        for routine in small.into_iter().chain([Trsm]) {
            all.extend((2..=32).map(|n| batch(routine, n, (512 << 20) / ty.size())));
        }
        all.extend([one(Gesvd, 4096), one(Upload, (1 << 30) / ty.size())]);
        return all;
    }
    // Libraries disagree on how the other types' dot products are returned.
    all.extend((ty == ElementType::F64).then_some(Case { count: 256, ..one(Dot, 4) }));
    for routine in [Gemv, Gemvt] {
        all.extend([2, 3, 4, 6, 8, 13, 16, 32, 64, 256, 4096].map(|n| one(routine, n)));
    }
    for routine in small {
        all.extend(
            (2..=16).chain([24, 32, 48, 64, 128, 256]).map(|n| several(routine, n, 1 << 13)),
        );
        all.extend((2..=16).chain([24, 32, 64]).map(|n| batch(routine, n, 1 << 16)));
        all.extend([8, 32].map(|n| Case { is_threaded: true, ..batch(routine, n, 1 << 20) }));
    }
    for routine in [Syrk, Getri, Geqrf, Ungqr, Heevd, Gesvd] {
        all.extend([2, 3, 4, 6, 8, 12, 16, 24, 32].map(|n| batch(routine, n, 1 << 15)));
        all.extend([8, 32].map(|n| Case { is_threaded: true, ..batch(routine, n, 1 << 19) }));
    }
    for routine in large {
        all.extend(layouts(one(routine, 1024)));
        all.extend(
            [32, 128, 1024].map(|n| Case { is_threaded: true, ..several(routine, n, 1 << 13) }),
        );
    }
    all
}

impl Case {
    /// The columns of gemv's matrix, which fills much of a second-level cache.
    pub fn width(&self) -> usize {
        (1 << 15) / self.n
    }

    /// The length of a convolution's filter.
    pub fn taps(&self) -> usize {
        self.n / 8
    }

    /// The columns of a sparse matrix's row, of which two may be the same.
    pub fn sparse_row(&self, i: usize) -> Vec<usize> {
        let n = self.n;
        if self.routine == SpmvSkewed {
            let scattered =
                |k: usize| ((k as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as usize % n;
            let len = 4.0 * (n as f64 / (1 + scattered(i)) as f64).powf(0.75);
            return (0..len as usize).map(|k| scattered(i * 31 + k * n)).collect();
        }
        let side = (n as f64).cbrt().round() as usize;
        let neighbours = [1, side, side * side].map(|step| {
            [
                (!(i / step).is_multiple_of(side)).then(|| i - step),
                (i / step % side + 1 < side).then(|| i + step),
            ]
        });
        neighbours.into_iter().flatten().flatten().chain([i]).collect()
    }

    fn entries(&self) -> f64 {
        (0..self.n).map(|i| self.sparse_row(i).len()).sum::<usize>() as f64
    }

    /// The columns of the operands `a`, `b` and `c`, which have `n` rows.
    pub fn columns(&self) -> [usize; 3] {
        let n = self.n;
        match self.routine {
            Dot | Convolve => [1, 1, 1],
            Fft | Spmv | SpmvSkewed => [1, 0, 1],
            Axpy | Upload => [1, 1, 0],
            // The longer vector runs through several columns.
            Gemv => [self.width(), self.width().div_ceil(n), 1],
            Gemvt => [self.width(), 1, self.width().div_ceil(n)],
            Gemm | Gesvd => [n, n, n],
            Syrk => [n, 0, n],
            Trsm => [n, n, 0],
            Potrs | Getrs | Geqrf | Ungqr => [n, 1, 0],
            Potrf | Getrf | Getri | Heevd => [n, 0, 0],
        }
    }

    /// The calls of one sample.
    pub fn calls(&self) -> usize {
        if self.is_batch { 1 } else { self.count }
    }

    /// The problems of one call.
    fn problems(&self) -> f64 {
        (self.count / self.calls()) as f64
    }

    /// The leading term of one call's real operations.
    pub fn operations(&self) -> f64 {
        let n = self.n as f64;
        let real = match self.routine {
            Dot | Axpy => 2.0 * n,
            Potrs | Getrs => 2.0 * n * n,
            Gemv | Gemvt => 2.0 * n * self.width() as f64,
            Gemm => 2.0 * n * n * n,
            Syrk | Trsm => n * n * n,
            Potrf => n * n * n / 3.0,
            Getrf => n * n * n * 2.0 / 3.0,
            Getri | Geqrf | Ungqr => n * n * n * 4.0 / 3.0,
            // The reduction, and its application to the vectors.
            Heevd => n * n * n * 10.0 / 3.0,
            Gesvd => n * n * n * 20.0 / 3.0,
            Spmv | SpmvSkewed => 2.0 * self.entries(),
            Fft => 1.25 * n * n.log2(),
            Convolve => 2.5 * n * n.log2(),
            Upload => 0.0,
        };
        real * self.problems() * if self.ty.is_complex() { 4.0 } else { 1.0 }
    }

    /// The bytes that one call has to read and write. Memory moves whole sectors of 32.
    pub fn bytes(&self) -> f64 {
        const SECTOR: usize = 32;
        let (n, size) = (self.n, self.ty.size());
        let (column, pivots) = ((n * size) as f64, (n * 4) as f64);
        let square = n as f64 * column;
        let triangle = || {
            // After this many matrices, the sectors' pattern repeats.
            let columns = (0..SECTOR / 4 * n).map(|at| (at * n + at % n, at * n + n));
            let sectors = columns
                .flat_map(|(first, end)| first * size / SECTOR..(end * size).div_ceil(SECTOR));
            let (count, _) = sectors.fold((0, None), |(count, last), at| {
                (count + usize::from(last != Some(at)), Some(at))
            });
            (4 * count) as f64
        };
        self.problems()
            * match self.routine {
                Dot | Fft | Convolve => 2.0 * column,
                Spmv | SpmvSkewed => self.entries() * (size + 4) as f64 + pivots + 2.0 * column,
                Axpy => 3.0 * column,
                Upload => 0.0,
                Gemv | Gemvt => column * self.width() as f64,
                Gemm | Gesvd => 3.0 * square,
                Syrk => square + triangle(),
                Trsm => triangle() + 2.0 * square,
                Potrf => 2.0 * triangle() + 4.0,
                Potrs => triangle() + 2.0 * column,
                Getrf => 2.0 * square + pivots + 4.0,
                Getrs => square + pivots + 2.0 * column,
                Getri => 2.0 * square + pivots,
                Geqrf | Ungqr | Heevd => 2.0 * square,
            }
    }

    /// The name without the size.
    pub fn series(&self) -> String {
        let routine = if self.routine == SpmvSkewed { Spmv } else { self.routine };
        let routine = format!("{routine:?}").to_lowercase();
        let form = match self.routine {
            Fft | Convolve => "",
            SpmvSkewed => " power-law",
            _ if self.is_batch => "_batch",
            _ => "",
        };
        let marks = [(self.is_row_major, " row-major"), (self.is_threaded, " threaded")];
        let marks: String =
            marks.into_iter().filter_map(|(has, mark)| has.then_some(mark)).collect();
        format!("{routine}{form} {}{marks}", self.ty)
    }
}

impl Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} n={}", self.series(), self.n)
    }
}
