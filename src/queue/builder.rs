//! A queue's options.

use super::{Queue, open, selector};
use crate::Result;
use mathmux_api::error;

/// The options of a [`Queue`].
///
/// ```
/// let q = mathmux::Queue::builder().selector("gpu, cpu").host_route(false).open()?;
/// # Ok::<(), mathmux::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct QueueBuilder {
    selector: Option<String>,
    forbids_host_route: bool,
    tf32: bool,
}

impl QueueBuilder {
    /// Which device to open, as for [`Queue::open`]. The default is that of [`Queue::new`].
    pub fn selector(mut self, selector: &str) -> Self {
        self.selector = Some(selector.to_owned());
        self
    }

    /// Whether a GPU may copy operands to the CPU and back for a routine that it lacks, which is
    /// the default. If not, such a call fails as [`Unsupported`](crate::ErrorKind::Unsupported).
    pub fn host_route(mut self, allowed: bool) -> Self {
        self.forbids_host_route = !allowed;
        self
    }

    /// Whether BLAS may round the `f32` and `c32` inputs of products to TF32's 11 bits, on NVIDIA
    /// GPUs that are faster that way. The default is IEEE `f32`.
    pub fn tf32(mut self, allowed: bool) -> Self {
        self.tf32 = allowed;
        self
    }

    /// Opens the queue.
    ///
    /// # Errors
    /// As for [`Queue::open`].
    pub fn open(self) -> Result<Queue> {
        match &self.selector {
            Some(selector) => self.open_selected(selector),
            None => {
                let variable = std::env::var_os("MATHMUX_DEVICE").unwrap_or_default();
                match variable.to_string_lossy().trim() {
                    "" => self.open_selected("auto"),
                    set => self.open_selected(set).map_err(|e| error::within("MATHMUX_DEVICE", e)),
                }
            }
        }
    }

    fn open_selected(&self, text: &str) -> Result<Queue> {
        let mut rejected = Vec::new();
        let opened = selector::parse(text)?.into_iter().find_map(|choice| {
            let backend = open::open(choice, self.tf32, &mut rejected)?;
            Some(Queue::from_backend(
                backend,
                choice.word == "auto",
                !self.forbids_host_route,
                self.tf32,
            ))
        });
        for rejection in &rejected {
            tracing::info!(%rejection, "turned down");
        }
        let queue = opened.ok_or_else(|| {
            let reasons: String = rejected.iter().map(|r| format!("\n  {r}")).collect();
            error!(Unavailable, "nothing that `{}` names can be used:{reasons}", text.trim())
        })?;
        tracing::info!(selector = text, device = %queue.device(), "opened");
        Ok(queue)
    }
}
