//! rocFFT. It spoils every input that is not the output, and all of its work buffer.

use crate::device::{CURRENT, machine, rule};
use crate::hip::{boxed, destroy, entry_points, give};
use num_complex::Complex64;
use rustfft::{FftDirection, FftPlannerScalar};
use std::ffi::{c_char, c_int};
use std::slice::from_raw_parts;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const FAILURE: c_int = 1;
const INVALID_VALUE: c_int = 2;
const INVALID_DIMENSIONS: c_int = 3;
const INVALID_ARRAY_TYPE: c_int = 4;
const INVALID_WORK_BUFFER: c_int = 8;

const COMPLEX: c_int = 0;
const REAL: c_int = 2;
const HERMITIAN: c_int = 3;

static IS_SET_UP: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Default)]
struct Array {
    kind: c_int,
    strides: Vec<usize>,
    distance: usize,
}

#[derive(Clone)]
pub struct Description {
    arrays: [Array; 2],
    scale: f64,
}

#[derive(Clone)]
pub struct Plan {
    description: Description,
    lengths: Vec<usize>,
    batch: usize,
    part_bytes: usize,
    is_forward: bool,
    is_in_place: bool,
    device: c_int,
}

#[derive(Default)]
pub struct Execution {
    stream: usize,
    work: usize,
    work_bytes: usize,
}

impl Plan {
    fn len(&self) -> usize {
        self.lengths.iter().product()
    }

    /// Short transforms need none.
    fn work_bytes(&self) -> usize {
        if self.len() > 16 { 2 * self.part_bytes * self.len() } else { 0 }
    }

    /// For each element of one transform that an array holds: its place in a whole complex one, and its first part's.
    fn places(&self, array: &Array, transform: usize) -> impl Iterator<Item = (usize, usize)> {
        let held = if array.kind == HERMITIAN { self.lengths[0] / 2 + 1 } else { self.lengths[0] };
        (0..self.len()).filter(move |at| at % self.lengths[0] < held).map(move |at| {
            let (mut rest, mut offset) = (at, transform * array.distance);
            for (len, stride) in self.lengths.iter().zip(&array.strides) {
                (rest, offset) = (rest / len, offset + rest % len * stride);
            }
            (at, offset * if array.kind == REAL { 1 } else { 2 })
        })
    }

    fn bytes(&self, array: &Array) -> usize {
        let last = self.places(array, self.batch - 1).map(|(_, part)| part).max().unwrap_or(0);
        (last + if array.kind == REAL { 1 } else { 2 }) * self.part_bytes
    }

    unsafe fn read(&self, memory: usize, part: usize) -> f64 {
        match self.part_bytes {
            4 => unsafe { *(memory as *const f32).add(part) }.into(),
            _ => unsafe { *(memory as *const f64).add(part) },
        }
    }

    unsafe fn write(&self, memory: usize, part: usize, value: f64) {
        match self.part_bytes {
            4 => unsafe { *(memory as *mut f32).add(part) = value as f32 },
            _ => unsafe { *(memory as *mut f64).add(part) = value },
        }
    }

    unsafe fn run(&self, x: usize, y: usize) {
        let ([input, output], n) = (&self.description.arrays, self.lengths[0]);
        let direction = if self.is_forward { FftDirection::Forward } else { FftDirection::Inverse };
        let mut planner = FftPlannerScalar::new();
        for transform in 0..self.batch {
            let mut values = vec![Complex64::default(); self.len()];
            for (at, part) in self.places(input, transform) {
                let im = if input.kind == REAL { 0.0 } else { unsafe { self.read(x, part + 1) } };
                values[at] = Complex64::new(unsafe { self.read(x, part) }, im);
            }
            // The result is not defined unless the spectrum is Hermitian.
            let is_undefined = input.kind == HERMITIAN
                && (values[0].im != 0.0 || n % 2 == 0 && values[n / 2].im != 0.0);
            if input.kind == HERMITIAN {
                (n / 2 + 1..n).for_each(|k| values[k] = values[n - k].conj());
            }
            let mut stride = 1;
            for &len in &self.lengths {
                let fft = planner.plan_fft(len, direction);
                for line in 0..self.len() / len {
                    let places =
                        (0..len).map(|k| (line / stride * len + k) * stride + line % stride);
                    let mut copy: Vec<_> = places.clone().map(|at| values[at]).collect();
                    fft.process(&mut copy);
                    places.zip(copy).for_each(|(at, value)| values[at] = value);
                }
                stride *= len;
            }
            for (at, part) in self.places(output, transform) {
                let value =
                    values[at] * if is_undefined { f64::NAN } else { self.description.scale };
                unsafe { self.write(y, part, value.re) };
                if output.kind != REAL {
                    unsafe { self.write(y, part + 1, value.im) };
                }
            }
        }
    }
}

entry_points! {
    fn rocfft_setup() {
        IS_SET_UP.store(true, Relaxed);
        Ok(())
    }
    fn rocfft_get_version_string(out: *mut c_char, len: usize) {
        rule(len >= 30, INVALID_VALUE, "a short buffer for the version")?;
        give(out.cast(), *b"1.0.27\0")
    }
    fn rocfft_plan_description_create(out: *mut *mut Description) { give(out, boxed(Description { arrays: Default::default(), scale: 1.0 })) }
    fn rocfft_plan_description_destroy(description: *mut Description) { destroy(description) }
    fn rocfft_plan_description_set_scale_factor(description: &mut Description, scale: f64) { give(&raw mut description.scale, scale) }
    fn rocfft_plan_description_set_data_layout(
        description: &mut Description, x_kind: c_int, y_kind: c_int, x_offsets: usize, y_offsets: usize,
        x_rank: usize, x_strides: *const usize, x_distance: usize, y_rank: usize, y_strides: *const usize, y_distance: usize
    ) {
        rule(x_offsets == 0 && y_offsets == 0, INVALID_VALUE, "offsets, which the simulator does not take")?;
        description.arrays = [
            Array { kind: x_kind, strides: from_raw_parts(x_strides, x_rank).to_vec(), distance: x_distance },
            Array { kind: y_kind, strides: from_raw_parts(y_strides, y_rank).to_vec(), distance: y_distance },
        ];
        Ok(())
    }
    fn rocfft_plan_create(
        out: *mut *mut Plan, placement: c_int, kind: c_int, precision: c_int, rank: usize, lengths: *const usize, batch: usize, description: &Description
    ) {
        rule(IS_SET_UP.load(Relaxed), FAILURE, "a plan before rocfft_setup")?;
        let has_rank = description.arrays.iter().all(|array| array.strides.len() == rank);
        rule((1..=3).contains(&rank) && has_rank && batch > 0, INVALID_DIMENSIONS, "a wrong rank, or no transforms")?;
        let kinds = [[COMPLEX, COMPLEX], [COMPLEX, COMPLEX], [REAL, HERMITIAN], [HERMITIAN, REAL]];
        let given = description.arrays.each_ref().map(|array| array.kind);
        rule(kinds.get(kind as usize) == Some(&given), INVALID_ARRAY_TYPE, "arrays that do not suit the transform")?;
        rule((0..2).contains(&precision) && (0..2).contains(&placement), INVALID_VALUE, "not a precision or a placement")?;
        rule(kind != 3 || rank == 1, FAILURE, "a real inverse of several axes, which the simulator does not take")?;
        let (description, lengths) = (description.clone(), from_raw_parts(lengths, rank).to_vec());
        give(out, boxed(Plan {
            description, lengths, batch, part_bytes: 4 << precision, is_forward: kind % 2 == 0, is_in_place: placement == 0, device: CURRENT.get(),
        }))
    }
    fn rocfft_plan_destroy(plan: *mut Plan) { destroy(plan) }
    fn rocfft_plan_get_work_buffer_size(plan: &Plan, out: *mut usize) { give(out, plan.work_bytes()) }
    fn rocfft_execution_info_create(out: *mut *mut Execution) { give(out, boxed(Execution::default())) }
    fn rocfft_execution_info_destroy(info: *mut Execution) { destroy(info) }
    fn rocfft_execution_info_set_stream(info: &mut Execution, stream: usize) { give(&raw mut info.stream, stream) }
    fn rocfft_execution_info_set_work_buffer(info: &mut Execution, work: usize, bytes: usize) {
        rule(work != 0, INVALID_WORK_BUFFER, "a null work buffer")?;
        (info.work, info.work_bytes) = (work, bytes);
        Ok(())
    }
    fn rocfft_execute(plan: &Plan, x: &usize, y: &usize, info: &Execution) {
        let (m, plan) = (&mut machine(), plan.clone());
        rule(plan.device == CURRENT.get() && plan.is_in_place == (x == y), FAILURE, "another device or placement than planned")?;
        let [x_bytes, y_bytes] = plan.description.arrays.each_ref().map(|array| plan.bytes(array));
        let mut resolve = |address: usize, bytes| {
            let real = m.resolve(address, bytes).filter(|_| address.is_multiple_of(2 * plan.part_bytes));
            rule(real.is_some() || bytes == 0, FAILURE, "misplaced memory").map(|()| real.unwrap_or(1))
        };
        rule(info.work_bytes >= plan.work_bytes(), INVALID_WORK_BUFFER, "a work buffer that rocFFT would allocate")?;
        let (x, y, work) = (resolve(*x, x_bytes)?, resolve(*y, y_bytes)?, resolve(info.work, plan.work_bytes())?);
        m.defer(info.stream, move || unsafe {
            (work as *mut u8).write_bytes(0xFF, plan.work_bytes());
            plan.run(x, y);
            (x as *mut u8).write_bytes(0xFF, if plan.is_in_place { 0 } else { x_bytes });
        })
    }
}
