//! Text that is safe to show.
//!
//! Invariant: the only control characters in a [`Text`] are its own line ends and styles.

use std::fmt::{self, Display, Write};

use anstyle::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub mod style {
    use anstyle::{AnsiColor, Style};

    pub const PLAIN: Style = Style::new();
    pub const STRONG: Style = Style::new().bold();
    pub const FAINT: Style = Style::new().dimmed();
    pub const GOOD: Style = AnsiColor::Green.on_default().bold();
    pub const BAD: Style = AnsiColor::Red.on_default().bold();
    pub const WARY: Style = AnsiColor::Yellow.on_default().bold();
}

/// Its `Display` has no styles.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text(String);

/// Whether a terminal would act on `c`, or reorder or break the line at it.
pub(super) fn is_control(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells out control characters, line ends among them, so that a name can't forge a line. A tab becomes a space.
pub fn escape(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\t' => safe.push(' '),
            c if is_control(c) => safe.extend(c.escape_default()),
            c => safe.push(c),
        }
    }
    safe
}

/// At most `width` columns of `text`, once it is escaped.
pub fn cut(text: &str, width: usize) -> String {
    let text = escape(text);
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used < width
    };
    if text.width() <= width { text } else { text.chars().take_while(fits).chain(['…']).collect() }
}

impl Text {
    /// For a renderer's output, all of whose inputs were escaped.
    pub(super) fn rendered(styled: String) -> Text {
        Text(styled)
    }

    pub fn plain(&mut self, part: impl Display) -> &mut Self {
        self.styled(style::PLAIN, part)
    }

    pub fn styled(&mut self, style: Style, part: impl Display) -> &mut Self {
        write!(self.0, "{style}{}{style:#}", escape(&part.to_string())).expect("a string takes any text");
        self
    }

    /// Adds `part` and ends the line.
    pub fn line(&mut self, part: impl Display) -> &mut Self {
        self.plain(part).0.push('\n');
        self
    }

    pub fn lines(&mut self, lines: impl IntoIterator<Item: Display>) -> &mut Self {
        lines.into_iter().fold(self, Text::line)
    }

    pub fn append(&mut self, other: &Text) -> &mut Self {
        self.0.push_str(&other.0);
        self
    }

    /// Adds indented rows, with their cells in columns.
    pub fn table(&mut self, rows: &[Vec<(Style, String)>]) -> &mut Self {
        let width = |cell: &(Style, String)| escape(&cell.1).width();
        let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
        let widths: Vec<usize> =
            (0..columns).map(|i| rows.iter().filter_map(|row| row.get(i)).map(width).max().unwrap_or(0)).collect();
        for row in rows {
            let mut gap = 2;
            for (cell, column) in row.iter().zip(&widths) {
                if !cell.1.is_empty() {
                    self.plain(" ".repeat(std::mem::take(&mut gap))).styled(cell.0, &cell.1);
                }
                gap += column - width(cell) + 2;
            }
            self.line("");
        }
        self
    }

    /// With its styles as ANSI sequences.
    pub fn ansi(&self) -> &str {
        &self.0
    }
}

impl Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        anstream::adapter::strip_str(&self.0).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_are_spelt_out() {
        let mut text = Text::default();
        text.line("a\x1b[2J\u{9b}1m\n\r\u{202e}\té");
        assert_eq!(text.ansi(), "a\\u{1b}[2J\\u{9b}1m\\n\\r\\u{202e} é\n");
    }

    #[test]
    fn columns_line_up_by_width_on_screen() {
        let row = |cells: [&str; 3]| cells.map(|cell| (style::STRONG, cell.to_owned())).to_vec();
        let mut text = Text::default();
        text.table(&[row(["锁", "", "c"]), row(["abc", "b", ""])]);
        assert_eq!(text.to_string(), "  锁      c\n  abc  b\n");
    }
}
