//! `mathmux build-shim`

use crate::Report;
use serde_json::json;

pub fn report() -> Result<Report, String> {
    let file = mathmux_sycl::build_shim().map_err(|rejected| {
        let reasons: String = rejected.iter().map(|rejection| format!("\n  {rejection}")).collect();
        format!("the shim cannot be built:{reasons}")
    })?;
    let text = format!("the shim is in {}\n", file.display());
    Ok(Report { text, json: json!({"path": file.to_string_lossy()}), is_success: true })
}
