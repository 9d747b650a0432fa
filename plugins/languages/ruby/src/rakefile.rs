//! Reads the settings of a Rakefile's test tasks, without running it.

use patchproof_sdk::repo;

/// A test task names its files with one of these settings.
const FILE_SETTINGS: &[&str] = &[".pattern", ".test_files", ".test_globs"];
const PROJECT_FOLDER_EXPRESSIONS: &[&str] = &["__dir__", "Dir.pwd", "File.dirname(__FILE__)"];

/// What all the test tasks of one Rakefile ask for.
#[derive(Default, PartialEq)]
pub struct TestTasks {
    pub globs: Vec<String>,
    /// Some task leaves its files to the default, or names them in a way that cannot be read.
    pub has_task_without_globs: bool,
    /// These folders go on the load path.
    pub libraries: Vec<String>,
    /// These are loaded before the test files.
    pub requires: Vec<String>,
}

impl TestTasks {
    /// Reads the Rakefile of the project at `root`, if it has one.
    pub fn read(root: &str) -> Self {
        Self::parse(&repo::text(root, "Rakefile").unwrap_or_default())
    }

    pub(crate) fn parse(rakefile: &str) -> Self {
        let lines = rakefile.lines().map(str::trim);
        let lines: Vec<&str> = lines.filter(|line| !line.starts_with('#')).collect();
        let rakefile = replace_interpolations(&lines);

        let mut tasks = Self::default();
        // The first piece is what comes before any task.
        for (index, task) in rakefile.split("TestTask.").enumerate() {
            let globs = globs_of(task);
            tasks.has_task_without_globs |= index > 0 && globs.is_empty();
            tasks.globs.extend(globs);
            let libraries = strings_of(task, &[".libs"]);
            tasks
                .libraries
                .extend(libraries.into_iter().map(String::from));
            tasks.add_ruby_options(&strings_of(task, &[".ruby_opts"]).join(" "));
        }
        tasks
    }

    fn add_ruby_options(&mut self, options: &str) {
        let mut words = options.split_whitespace();
        while let Some(word) = words.next() {
            let (list, value) = match word.split_at_checked(2) {
                Some(("-r", value)) => (&mut self.requires, value),
                Some(("-I", value)) => (&mut self.libraries, value),
                _ => continue,
            };
            let value = match value {
                "" => words.next().unwrap_or_default(),
                attached => attached,
            };
            list.extend(value.split(':').map(String::from));
        }
    }
}

fn globs_of(task: &str) -> Vec<String> {
    strings_of(task, FILE_SETTINGS)
        .into_iter()
        .filter(|glob| glob.ends_with(".rb"))
        .map(|glob| glob.trim_start_matches("./").to_owned())
        .collect()
}

/// Returns the strings that `task` gives to any of `settings`.
fn strings_of<'a>(task: &'a str, settings: &[&str]) -> Vec<&'a str> {
    let mut strings = Vec::new();
    let mut is_continued = false;
    for statement in task.split(['\n', ';']).map(str::trim) {
        let start = settings.iter().find_map(|setting| statement.find(setting));
        let Some(start) = start.or(is_continued.then_some(0)) else {
            continue;
        };
        is_continued = statement.ends_with([',', '[', '(', '+']);

        // What comes after one of these marks is left out of the task.
        let included = statement[start..]
            .split(".exclude")
            .next()
            .unwrap_or_default();
        let included = included.split(" - ").next().unwrap_or_default();
        strings.extend(literals(included));
    }
    strings
}

/// Returns the quoted strings of one line, and the words of a list such as `%w[a b]`.
fn literals(code: &str) -> Vec<&str> {
    let mut strings: Vec<&str> = code.split(['"', '\'']).skip(1).step_by(2).collect();
    for opening in ["%w[", "%w(", "%i[", "%i("] {
        if let Some((_, rest)) = code.split_once(opening) {
            let list = rest.split([']', ')']).next().unwrap_or_default();
            strings.extend(list.split_whitespace());
        }
    }
    strings
}

/// Joins the lines, with a glob in place of each `#{...}`.
fn replace_interpolations(lines: &[&str]) -> String {
    let mut text = String::new();
    for (index, line) in lines.iter().enumerate() {
        let mut rest = *line;
        while let Some((before, inside)) = rest.split_once("#{")
            && let Some((expression, after)) = inside.split_once('}')
        {
            text += before;
            let is_at_start = before.ends_with('"');
            text += &glob_for(expression, &lines[..index], is_at_start);
            rest = after;
        }
        text += rest;
        text.push('\n');
    }
    text
}

/// Returns a glob for the values of `expression`, from the latest loop or assignment that sets it.
fn glob_for(expression: &str, earlier_lines: &[&str], is_at_start: bool) -> String {
    if PROJECT_FOLDER_EXPRESSIONS.contains(&expression) {
        return ".".into();
    }
    let parameter = format!("|{expression}|");
    let assignment = format!("{expression} = ");
    let mut lines = earlier_lines.iter().rev();
    let line = lines.find(|line| line.contains(&parameter) || line.starts_with(&assignment));
    // A line with a call in it computes its values from those strings.
    let line = line.filter(|line| !line.contains("Dir") && !line.contains("File"));

    match line.map(|line| literals(line)).unwrap_or_default()[..] {
        // A wildcard at the start would reach the product's own scripts.
        [] if is_at_start => "{test,spec}/**".into(),
        [] => "*".into(),
        [value] => value.into(),
        ref values => format!("{{{}}}", values.join(",")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interpolation_stands_for_each_of_its_values() {
        for (earlier_line, pattern, expected) in [
            (
                "%w[a b].each do |kind|",
                "test/#{kind}/*.rb",
                "test/{a,b}/*.rb",
            ),
            ("TESTS = 'checks'", "#{TESTS}/*.rb", "checks/*.rb"),
            ("", "test/#{ENV['KIND']}/*.rb", "test/*/*.rb"),
            ("", "#{__dir__}/test/*.rb", "test/*.rb"),
            ("", "#{folder}/*.rb", "{test,spec}/**/*.rb"),
        ] {
            let rakefile = format!("{earlier_line}\nt.pattern = \"{pattern}\"");
            assert_eq!(TestTasks::parse(&rakefile).globs, [expected]);
        }
    }

    #[test]
    fn the_load_path_and_the_preloaded_files_are_read() {
        let tasks = TestTasks::parse(
            "Rake::TestTask.new('all') { |t| t.libs += %w[a b]; t.pattern = 'test/*.rb' }\n\
             # t.libs << 'old'\n\
             t.ruby_opts = ['-w -rhelper', '-r', './boot',\n'-Ic:d']",
        );

        assert_eq!(tasks.libraries, ["a", "b", "c", "d"]);
        assert_eq!(tasks.requires, ["helper", "./boot"]);
    }
}
