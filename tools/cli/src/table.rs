//! Tables that read well in a terminal and are Markdown too.

/// The rows, of which the first is the header.
pub fn render(rows: &[Vec<String>]) -> String {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows[0].len()).map(width).collect();
    let rule: Vec<String> = widths.iter().map(|&width| "-".repeat(width)).collect();
    let line = |row: &Vec<String>| {
        let cells: String =
            row.iter().zip(&widths).map(|(cell, &width)| format!(" {cell:width$} |")).collect();
        format!("|{cells}\n")
    };
    [&rows[0], &rule].into_iter().chain(&rows[1..]).map(line).collect()
}
