//! The Intel GPUs that the system shows. Asking loads no library, so it costs other machines nothing.

use mathmux_loader::{Places, Search};
use std::path::Path;

const INTEL: &str = "0x8086";
/// The PCI address of every GPU that is part of an Intel processor.
const INTEGRATED: &str = "0000:00:02.0";

/// The best kind of Intel GPU that a machine has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Integrated,
    Discrete,
}

/// That of this machine, if it has any.
pub fn best_gpu() -> Option<Kind> {
    // WSL shows one file for all makers' GPUs, so there Intel's driver has to stand for the hardware.
    let in_wsl = || {
        Path::new("/dev/dxg").exists()
            && !Search::unpinned(&Places::NONE).find(&["ze_intel_gpu"], &[]).is_empty()
    };
    best_in(Path::new("/sys/class/drm")).or_else(|| in_wsl().then_some(Kind::Integrated))
}

fn best_in(drm: &Path) -> Option<Kind> {
    let kind = |device: &Path| {
        let is_intels = std::fs::read_to_string(device.join("vendor")).ok()?.trim() == INTEL;
        let is_integrated = device.canonicalize().ok()?.ends_with(INTEGRATED);
        is_intels.then_some(if is_integrated { Kind::Integrated } else { Kind::Discrete })
    };
    drm.read_dir().ok()?.flatten().filter_map(|node| kind(&node.path().join("device"))).max()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn best_of(cards: &[(&str, &str)]) -> Option<Kind> {
        let root = tempfile::tempdir().unwrap();
        for (number, (address, vendor)) in cards.iter().enumerate() {
            let (device, node) =
                (root.path().join(address), root.path().join(format!("drm/card{number}")));
            std::fs::create_dir_all(&device).and(std::fs::create_dir_all(&node)).unwrap();
            std::fs::write(device.join("vendor"), format!("{vendor}\n")).unwrap();
            std::os::unix::fs::symlink(device, node.join("device")).unwrap();
        }
        best_in(&root.path().join("drm"))
    }

    #[test]
    fn only_intels_cards_count_and_a_discrete_one_wins() {
        let (built_in, arc, nvidia) =
            ((INTEGRATED, INTEL), ("0000:03:00.0", INTEL), ("0000:01:00.0", "0x10de"));
        assert_eq!(best_of(&[]), None);
        assert_eq!(best_of(&[nvidia, (INTEGRATED, "0x1234")]), None);
        assert_eq!(best_of(&[built_in, nvidia]), Some(Kind::Integrated));
        assert_eq!(best_of(&[built_in, arc]), Some(Kind::Discrete));
    }
}
