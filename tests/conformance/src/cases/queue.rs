//! Order, ownership and threads.

use super::prelude::*;
use mathmux::{Matrix, Queue, Vector, linalg};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

/// Long enough for any machine, and short of a hang.
const PATIENCE: Duration = Duration::from_secs(60);
const ORDER: usize = 150;

/// A matrix of `ORDER`s whose product a GPU is still working on.
fn in_flight<T: Field>(q: &Queue) -> Outcome<Matrix<T>> {
    let (ones, mut c) = (Matrix::full(q, ORDER, ORDER, T::one())?, Matrix::zeros(q, ORDER, ORDER)?);
    blas::gemm(q, T::one(), &ones, &ones, T::zero(), &mut c)?;
    Ok(c)
}

fn is_finished<T: Field>(values: &[T]) -> bool {
    values.iter().all(|value| value.widen().re == ORDER as f64)
}

pub fn ownership<T: Field>(t: &mut Trial<'_>) -> Outcome {
    for other in [t.sibling()?, Queue::open("cpu")?] {
        let mut c = in_flight::<T>(t.q)?;
        require!(
            kind(blas::nrm2(&other, c.col(0)?)) == Some(ErrorKind::WrongQueue),
            "another queue takes the memory"
        );
        require!(
            kind(Matrix::from_view(&other, &c)) == Some(ErrorKind::WrongQueue),
            "another queue copies it"
        );
        c.move_to(&other)?;
        require!(
            kind(blas::nrm2(t.q, c.col(0)?)) == Some(ErrorKind::WrongQueue),
            "the old queue still takes it"
        );
        // The memory keeps its queue alive.
        drop(other);
        require!(is_finished(&c.to_vec()?), "moving did not wait for the work");
        c.move_to(t.q)?;
        require!(
            is_finished(&Vector::from_view(&t.q.clone(), c.diagonal())?.to_vec()?),
            "moving back lost it"
        );
    }
    Ok(())
}

pub fn events<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (other, c) = (t.sibling()?, in_flight::<T>(t.q)?);
    let event = t.q.event()?;
    other.wait_for(&event)?;
    // SAFETY: the queues share a device, the event orders them, and `c` outlives the copy.
    let seen = Matrix::from_view(&other, unsafe { c.t().assume_on(&other) })?.to_vec()?;
    require!(is_finished(&seen), "the other queue did not wait");
    event.wait()?;
    require!(event.is_done()?, "an event that was waited for is not done");
    Ok(())
}

pub fn host_tasks<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let (q, other) = (t.q, t.sibling()?);
    let log = Arc::new(Mutex::new(Vec::new()));
    let note = |entry: bool| {
        let log = log.clone();
        move || log.lock().expect("it is not poisoned").push(entry)
    };
    let entries = || log.lock().expect("it is not poisoned").clone();

    // A task does not hold its submitter up, and may use its queue and the work before it.
    let ((go, wait), c, task_log) = (mpsc::channel(), in_flight::<T>(q)?, log.clone());
    q.host_task(move || {
        let is_right =
            wait.recv_timeout(PATIENCE).is_ok() && c.to_vec().is_ok_and(|c| is_finished(&c));
        let is_right = is_right && c.queue().sync().is_ok();
        task_log.lock().expect("it is not poisoned").push(is_right);
    })?;
    q.host_task(note(false))?;
    let event = q.event()?;
    require!(!event.is_done()?, "an event is done before the task in front of it");
    require!(go.send(()).is_ok(), "the task is gone");
    other.wait_for(&event)?;
    require!(entries() == [true, false], "the tasks left {:?}", entries());

    q.host_task(|| std::thread::sleep(Duration::from_millis(20)))?;
    q.host_task(note(true))?;
    blas::nrm2(q, &[T::one()])?;
    require!(entries().len() == 3, "a later call overtook a task");

    // Unlike `panic!`, this prints nothing.
    q.host_task(|| std::panic::resume_unwind(Box::new("on purpose")))?;
    other.wait_for(&q.event()?)?;
    other.sync()?;
    let failure = q.sync().err().filter(|error| error.to_string().contains("on purpose"));
    require!(
        failure.map(|error| error.kind()) == Some(ErrorKind::TaskPanicked),
        "a panic did not come back"
    );
    Ok(q.sync()?)
}

/// Many threads on one queue, and on a queue each.
pub fn many_threads<T: Field>(t: &mut Trial<'_>) -> Outcome {
    let mut jobs = Vec::new();
    for index in 0..12 {
        let n = [3, 20, 110][index % 3];
        let q = if index < 8 { t.q.clone() } else { t.sibling()? };
        jobs.push((q, t.random::<T>(n, n).dominant::<T>(), t.random::<T>(n, 2)));
    }
    let work = |(q, a, b): &(Queue, Grid, Grid)| {
        let place =
            |grid: &Grid| Matrix::from_fn(q, grid.rows, grid.cols, |i, j| T::narrow(grid[(i, j)]));
        let fetch = |m: &Matrix<T>| {
            m.to_vec().map(|v| Grid { values: v.into_iter().map(T::widen).collect(), ..*b })
        };
        for _ in 0..8 {
            let (on_queue, mut y) = (place(a)?, place(b)?);
            let x = linalg::solve(q, &on_queue, &y)?;
            q.host_task(|| ())?;
            blas::gemm(q, T::one(), &on_queue, &x, T::zero(), &mut y)?;
            check_solution::<T>(a, &fetch(&x)?, b)?;
            times(a, &fetch(&x)?).check::<T>(&fetch(&y)?)?;
        }
        Ok(q.sync()?)
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = jobs.iter().map(|job| scope.spawn(|| work(job))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("it does not panic"))
    })
}
