//! Asking the C++ compiler what a set of headers declares.

use crate::recorder::Declarations;
use mathmux_support::folder;
use std::collections::HashSet;
use std::process::Command;

pub struct Headers {
    includes: String,
    options: Vec<String>,
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

impl Headers {
    pub fn new(files: &[&str], options: &[String]) -> Headers {
        Headers {
            includes: files.iter().map(|file| format!("#include <{file}>\n")).collect(),
            options: options.to_vec(),
        }
    }

    fn compiler(&self, body: &str) -> Command {
        let source = folder().join("probe.cpp");
        let text =
            format!("{}{}\nint main() {{\n{body}}}\n", self.includes, include_str!("describe.h"));
        std::fs::write(&source, text).unwrap();
        let mut command = Command::new("c++");
        command.args(["-std=c++17", "-w"]).args(&self.options).arg(source);
        command
    }

    fn run(&self, body: &str) -> String {
        let program = folder().join("probe");
        output(self.compiler(body).arg("-o").arg(&program));
        output(&mut Command::new(program))
    }

    /// The declarations of those of these functions that the headers have.
    pub fn functions(&self, wanted: &Declarations) -> Declarations {
        // With the macros' definitions, since some functions are renamed by one.
        let text = output(self.compiler("").args(["-E", "-dD"]));
        let words: HashSet<&str> = text.split(|c: char| !c.is_alphanumeric() && c != '_').collect();

        let line = |name: &String| {
            // Where C++ overloads a name, the C function is the one that is declared first.
            let opening = format!(" {name}(");
            let mut declarations = text.split(&opening).skip(1);
            let function = match (declarations.next(), declarations.next()) {
                (Some(first), Some(_))
                    if first.split_once(')').is_some_and(|(_, rest)| rest.starts_with(';')) =>
                {
                    format!("Overload<void({})>::pick(&{name})", first.split(')').next().unwrap())
                }
                _ => format!("&{name}"),
            };
            format!("describe(\"{name}\", decltype({function}) {{}});\n")
        };
        let body: String =
            wanted.keys().filter(|name| words.contains(name.as_str())).map(line).collect();
        let parse = |line: &str| {
            let mut words = line.split(' ').map(str::to_owned);
            (words.next().unwrap(), words.collect())
        };
        self.run(&body).lines().map(parse).collect()
    }

    pub fn check_constants(&self, constants: &[(&str, i64)]) {
        let line =
            |(name, _): &(&str, i64)| format!("std::printf(\"%lld\\n\", (long long)({name}));\n");
        let printed = self.run(&constants.iter().map(line).collect::<String>());
        assert_eq!(printed.lines().count(), constants.len());
        for ((name, ours), theirs) in constants.iter().zip(printed.lines()) {
            assert_eq!(ours.to_string(), theirs, "{name}");
        }
    }
}
