//! The simulated devices' memory and streams.

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ffi::{CStr, c_char, c_int};
use std::sync::{LazyLock, Mutex, MutexGuard};

pub const DEVICES: c_int = 2;
pub const MEMORY: usize = 1 << 30;

pub const INVALID_VALUE: c_int = 1;
pub const OUT_OF_MEMORY: c_int = 2;
pub const INVALID_HANDLE: c_int = 400;
pub const NOT_READY: c_int = 600;
pub const LAUNCH_FAILURE: c_int = 719;

/// Device addresses are handed out from a range that no process can map, so touching one faults.
const FIRST_ADDRESS: usize = 1 << 60;
const TOP_OF_LOW_HALF: usize = 1 << 31;

pub type Outcome<T = ()> = Result<T, c_int>;

thread_local! {
    pub static CURRENT: Cell<c_int> = const { Cell::new(0) };
    /// What `hipGetLastError` gives.
    pub static LAST_ERROR: Cell<c_int> = const { Cell::new(0) };
}

/// Reports a broken rule, unless the condition holds.
pub fn rule(holds: bool, status: c_int, what: &str) -> Outcome {
    if !holds {
        eprintln!("simulated ROCm: {what}");
    }
    if holds { Ok(()) } else { Err(status) }
}

struct Block {
    bytes: usize,
    device: c_int,
    contents: Vec<u128>,
}

/// A point in a stream: the stream, and how much work it had been given.
pub type Mark = (usize, u64);

enum Work {
    Run(Box<dyn FnOnce() + Send>),
    Await(Mark),
}

#[derive(Default)]
struct Stream {
    device: c_int,
    done: u64,
    pending: VecDeque<Work>,
}

#[derive(Default)]
pub struct Machine {
    blocks: BTreeMap<usize, Block>,
    address_used: usize,
    streams: HashMap<usize, Stream>,
    pub events: HashMap<usize, Option<Mark>>,
    pub handles: HashMap<usize, crate::handle::Handle>,
    last_id: usize,
    allocations: i64,
    allocations_left: Option<i64>,
    failures_left: i64,
    work_left: Option<i64>,
    is_lost: bool,
    pub next_blas_status: c_int,
    pub compilations: i64,
    pub unloads: i64,
    pub library_objects: i64,
}

pub fn machine() -> MutexGuard<'static, Machine> {
    static MACHINE: LazyLock<Mutex<Machine>> = LazyLock::new(Mutex::default);
    MACHINE.lock().expect("the simulator does not panic")
}

impl Machine {
    pub fn new_id(&mut self) -> usize {
        self.last_id += 8;
        self.last_id
    }

    pub fn check_alive(&self) -> Outcome {
        if self.is_lost { Err(LAUNCH_FAILURE) } else { Ok(()) }
    }

    pub fn allocate(&mut self, bytes: usize) -> Outcome<usize> {
        self.check_alive()?;
        if self.failures_left > 0 {
            self.failures_left -= 1;
            return Err(OUT_OF_MEMORY);
        }
        let used: usize = self.blocks.values().map(|block| block.bytes).sum();
        if self.allocations_left == Some(0) || bytes > MEMORY - used {
            return Err(OUT_OF_MEMORY);
        }
        self.allocations_left = self.allocations_left.map(|left| left - 1);
        self.allocations += 1;
        // A launch takes each word that points into a block for a pointer. A small integer beside padding
        // that holds the top of an old address must not, so the low halves of addresses are large.
        if self.address_used & TOP_OF_LOW_HALF == 0
            || (self.address_used + bytes) & TOP_OF_LOW_HALF == 0
        {
            self.address_used =
                (self.address_used + bytes) & !(TOP_OF_LOW_HALF - 1) | TOP_OF_LOW_HALF;
        }
        let address = FIRST_ADDRESS + self.address_used;
        self.address_used += bytes.next_multiple_of(256) + (1 << 20);
        let contents = vec![u128::MAX; bytes.div_ceil(16)];
        self.blocks.insert(address, Block { bytes, device: CURRENT.get(), contents });
        Ok(address)
    }

    pub fn free(&mut self, address: usize) -> Outcome {
        let _ = self.sync_all();
        rule(self.blocks.remove(&address).is_some(), INVALID_VALUE, "freeing what is not a block")
    }

    pub fn is_device_address(address: usize) -> bool {
        address >> 56 == FIRST_ADDRESS >> 56
    }

    /// Where a range of the current device's memory really is.
    pub fn resolve(&mut self, address: usize, bytes: usize) -> Option<usize> {
        let (start, block) = self.blocks.range_mut(..=address).next_back()?;
        let fits =
            (address - start).checked_add(bytes)? <= block.bytes && block.device == CURRENT.get();
        fits.then(|| block.contents.as_mut_ptr() as usize + (address - start))
    }

    pub fn create_stream(&mut self) -> usize {
        let id = self.new_id();
        self.streams.insert(id, Stream { device: CURRENT.get(), ..Stream::default() });
        id
    }

    pub fn destroy_stream(&mut self, id: usize) -> Outcome {
        let _ = self.sync(id);
        rule(self.streams.remove(&id).is_some(), INVALID_HANDLE, "destroying what is not a stream")
    }

    fn push(&mut self, id: usize, work: Work) -> Outcome {
        self.check_alive()?;
        let stream = self.streams.get_mut(&id).filter(|stream| stream.device == CURRENT.get());
        let pushed = stream.map(|stream| stream.pending.push_back(work));
        rule(
            pushed.is_some(),
            INVALID_HANDLE,
            "work for what is not a stream of the current device",
        )
    }

    pub fn defer(&mut self, stream: usize, work: impl FnOnce() + Send + 'static) -> Outcome {
        self.push(stream, Work::Run(Box::new(work)))
    }

    pub fn defer_wait(&mut self, stream: usize, mark: Mark) -> Outcome {
        self.push(stream, Work::Await(mark))
    }

    pub fn mark(&self, id: usize) -> Outcome<Mark> {
        rule(self.streams.contains_key(&id), INVALID_HANDLE, "not a stream")?;
        Ok((id, self.streams[&id].done + self.streams[&id].pending.len() as u64))
    }

    pub fn is_passed(&self, (id, position): Mark) -> bool {
        self.streams.get(&id).is_none_or(|stream| stream.done >= position)
    }

    /// Runs a stream up to a mark, and other streams only as far as it waits for them.
    pub fn run_to(&mut self, mark: Mark) -> Outcome {
        while !self.is_passed(mark) {
            let stream = self.streams.get_mut(&mark.0).expect("it is not passed");
            stream.done += 1;
            let work = stream.pending.pop_front().expect("it is not passed");
            self.is_lost |= self.work_left == Some(0);
            self.work_left = self.work_left.map(|left| left - 1);
            match work {
                _ if self.is_lost => {}
                Work::Run(work) => work(),
                Work::Await(other) => drop(self.run_to(other)),
            }
        }
        self.check_alive()
    }

    pub fn sync(&mut self, stream: usize) -> Outcome {
        self.run_to(self.mark(stream)?)
    }

    pub fn sync_all(&mut self) -> Outcome {
        let streams: Vec<_> = self.streams.keys().copied().collect();
        // A failure of one stream does not spare the others.
        let outcomes: Vec<_> = streams.into_iter().map(|stream| self.sync(stream)).collect();
        outcomes.into_iter().collect()
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sim_control(name: *const c_char, value: i64) -> i64 {
    let m = &mut *machine();
    match unsafe { CStr::from_ptr(name) }.to_bytes() {
        b"allow_allocations" => m.allocations_left = (value >= 0).then_some(value),
        b"fail_allocations" => m.failures_left = value,
        b"lose_device_after" => m.work_left = Some(value),
        b"next_blas_status" => m.next_blas_status = value as c_int,
        b"live_objects" => {
            return (m.blocks.len() + m.streams.len() + m.events.len() + m.handles.len()) as i64
                + m.library_objects;
        }
        b"allocations" => return m.allocations,
        b"unloads" => return m.unloads,
        b"compilations" => return m.compilations,
        _ => return m.streams.values().map(|stream| stream.pending.len() as i64).sum(),
    }
    0
}
