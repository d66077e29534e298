//! `mathmux bench`

mod cases;
mod cuda;
mod data;
mod dfti;
mod fortran;
mod ours;
mod race;
mod summary;

use crate::{Report, Target};
use cases::Case;
use cuda::Cuda;
use data::Data;
use mathmux::{DeviceKind, ElementType, Query, Queue, Route, Routine, Scalar, Vector};
use mathmux::{blas, c32, c64, copy};
use race::Contender;
use std::collections::hash_map::{Entry, HashMap};
use summary::Row;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// Calls the C function at an address. Its signature is that of the arguments.
macro_rules! call {
    ($function:expr $(=> $Result:ty)?; $($argument:expr),*) => {{
        #[allow(clippy::missing_transmute_annotations)]
        let function: unsafe extern "C" fn($(call!(@any $argument)),*) -> call!(@result $($Result)?) =
            std::mem::transmute::<usize, _>($function);
        function($($argument),*)
    }};
    (@any $argument:expr) => { _ };
    (@result) => { _ };
    (@result $Result:ty) => { $Result };
}
use call;

/// What a device is compared with.
enum Peer {
    Library(Queue),
    Cuda(Cuda),
    /// A vendor's routines through mathmux, where the tool has no raw calls for them.
    Named(Queue),
}

fn peers(q: &Queue) -> Outcome<Vec<Peer>> {
    let selector = &q.device().selector;
    let is_named =
        q.route(Query::new(Routine::Gemm, ElementType::F64).size(2))?.route == Route::Vendor;
    let peers = match q.device().kind {
        DeviceKind::Gpu if selector.starts_with("cuda") => vec![Peer::Cuda(Cuda::new(q)?)],
        DeviceKind::Gpu => vec![Peer::Named(Queue::open(selector)?)],
        _ if is_named => vec![Peer::Library(q.clone())],
        _ => ["mkl", "openblas"].into_iter().flat_map(Queue::open).map(Peer::Library).collect(),
    };
    if peers.is_empty() {
        Err(format!("{selector} has no peer: install MKL or OpenBLAS").into())
    } else {
        Ok(peers)
    }
}

/// The operations a nanosecond of a large gemm in a case's type.
fn peak<T: Scalar>(q: &Queue, case: &Case) -> Outcome<f64> {
    let n = if q.device().kind == DeviceKind::Gpu { 4096 } else { 1024 };
    let product = Case { routine: cases::Routine::Gemm, n, count: 1, ..*case };
    let Data { a, b, mut c, .. } = Data::<T>::new(q, &product)?;
    let multiply =
        || blas::gemm(q, T::one(), a.matrix(0)?, b.matrix(0)?, T::zero(), c.matrix_mut(0)?);
    Ok(product.operations() / race::alone(q, multiply)?)
}

/// One device's run.
struct Bench {
    q: Queue,
    peers: Vec<Peer>,
    /// What each CPU library, and last the queue, started with.
    threads: Vec<(Queue, usize)>,
    /// Operations a nanosecond in a large gemm, by type and threading.
    peaks: HashMap<(ElementType, bool), f64>,
    /// A GPU's bytes a nanosecond in a large copy. A CPU's cases stay in its caches.
    bandwidth: f64,
}

impl Bench {
    fn new(q: &Queue) -> Outcome<Bench> {
        let (peers, mut bandwidth) = (peers(q)?, f64::INFINITY);
        if q.device().kind == DeviceKind::Gpu {
            let (source, mut target) =
                (Vector::full(q, 1 << 26, 1.0)?, Vector::<f64>::zeros(q, 1 << 26)?);
            bandwidth = f64::from(1 << 30) / race::alone(q, || copy(q, &source, &mut target))?;
        }
        let libraries = peers
            .iter()
            .filter_map(|peer| if let Peer::Library(q) = peer { Some(q) } else { None });
        let threads = libraries.chain([q]).map(|q| (q.clone(), q.threads())).collect();
        Ok(Bench { q: q.clone(), peers, threads, peaks: HashMap::new(), bandwidth })
    }

    fn use_threads(&self, all: bool) -> Outcome {
        Ok(self
            .threads
            .iter()
            .try_for_each(|(q, most)| q.set_threads(if all { *most } else { 1 }))?)
    }

    /// The nanoseconds that a call's arithmetic takes at gemm's rate, or its bytes at a copy's.
    fn floor<T: Scalar>(&mut self, case: &Case) -> Outcome<f64> {
        let peak = match self.peaks.entry((case.ty, case.is_threaded)) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => *new.insert(peak::<T>(&self.q, case)?),
        };
        Ok(f64::max(case.operations() / peak, case.bytes() / self.bandwidth))
    }

    fn measure<T: Scalar>(&mut self, case: Case) -> Outcome<Row> {
        self.use_threads(case.is_threaded || self.q.device().kind == DeviceKind::Gpu)?;
        let floor = self.floor::<T>(&case)?;
        let (q, inputs) = (&self.q, Data::<T>::new(&self.q, &case)?);
        let mut data = inputs.copied(q, case.is_row_major)?;
        let mut all = vec![Contender {
            name: "mathmux".into(),
            run: ours::prepare(q, &case, &mut data)?,
            data,
        }];
        let mut enter = |name: String,
                         on: &Queue,
                         prepare: &dyn Fn(&mut Data<T>) -> Outcome<data::Run<T>>|
         -> Outcome {
            let mut data = inputs.copied(on, false)?;
            all.push(Contender { name, run: prepare(&mut data)?, data });
            Ok(())
        };
        for peer in &self.peers {
            // A sparse product's own work dwarfs what mathmux adds to the vendor's call.
            let is_sparse =
                matches!(case.routine, cases::Routine::Spmv | cases::Routine::SpmvSkewed);
            match peer {
                Peer::Cuda(_) if is_sparse => {
                    let named = Queue::open(&q.device().selector)?;
                    enter("cuSPARSE, through mathmux".into(), &named, &|data| {
                        ours::prepare(&named, &case, data)
                    })?
                }
                Peer::Library(mkl) if is_sparse && mkl.device().selector == "mkl" => {
                    enter("MKL, through mathmux".into(), mkl, &|data| {
                        ours::prepare(mkl, &case, data)
                    })?
                }
                Peer::Cuda(cuda) => {
                    enter(Cuda::name(&case).into(), q, &|data| cuda.prepare(&case, data))?
                }
                Peer::Named(q) => {
                    enter(format!("mathmux on {}", q.device().selector), q, &|data| {
                        ours::prepare(q, &Case { is_row_major: false, ..case }, data)
                    })?
                }
                // A library that lacks the function is simply not in the race.
                Peer::Library(library) => {
                    let name = &library.device().name;
                    let _ = enter(name.clone(), q, &|data| fortran::looped(library, &case, data));
                    // OpenBLAS 0.3.34 has a strided `gemm` too, which crashes.
                    if case.is_batch && library.device().selector == "mkl" {
                        let _ = enter(format!("{name}, batch"), q, &|data| {
                            fortran::batched(library, &case, data)
                        });
                    }
                }
            }
        }
        let times = race::race(&case, &mut all)?;
        for peer in &all[1..] {
            if !all[0].data.agrees(&peer.data, &case)? {
                return Err(format!("the results differ from those of {}", peer.name).into());
            }
        }
        let fastest = all.iter().zip(&times).skip(1).min_by(|a, b| a.1.total_cmp(b.1));
        let peer = fastest.map(|(peer, &time)| (peer.name.clone(), time));
        Ok(Row { device: q.device().selector.clone(), case, ours: times[0], peer, floor })
    }
}

/// The cases whose names hold all the words of any filter. Without a type among them, that is `f64`.
fn selected(kind: DeviceKind, filters: &[String]) -> Vec<Case> {
    let types = [ElementType::F64, ElementType::F32, ElementType::C64, ElementType::C32];
    let is_selected = |case: &Case, filter: &str| {
        let (name, words) = (case.to_string(), filter.split_whitespace());
        let names_type = words.clone().any(|word| types.iter().any(|ty| ty.to_string() == word));
        (names_type || case.ty == ElementType::F64)
            && words.into_iter().all(|word| name.split(' ').any(|part| part == word))
    };
    let all = types.into_iter().flat_map(|ty| cases::cases(kind, ty));
    all.filter(|case| filters.iter().any(|filter| is_selected(case, filter))).collect()
}

pub fn report(targets: &[Target], filters: &[String]) -> Outcome<Report> {
    let (mut rows, mut is_success) = (Vec::new(), true);
    for Target { queue, .. } in targets {
        let cases = selected(queue.device().kind, filters);
        if cases.is_empty() {
            return Err(format!("{} has no case with the words {filters:?}", queue.device()).into());
        }
        let mut bench = Bench::new(queue)?;
        for (index, &case) in cases.iter().enumerate() {
            eprintln!("[{}/{}] {} {case}", index + 1, cases.len(), queue.device().selector);
            let row = match case.ty {
                ElementType::F32 => bench.measure::<f32>(case),
                ElementType::C32 => bench.measure::<c32>(case),
                ElementType::C64 => bench.measure::<c64>(case),
                _ => bench.measure::<f64>(case),
            };
            is_success &= row.is_ok();
            rows.extend(row.map_err(|error| eprintln!("FAILED {case}: {error}")));
        }
        bench.use_threads(true)?;
    }
    Ok(Report { text: summary::text(&rows), json: summary::json(&rows), is_success })
}
