//! A flag for each setting that names a tool: `--device-libs` for `tools.device-libs`.

use clap::{Arg, ArgMatches, Args, Command, Error, FromArgMatches};

use crate::config::tool_settings;

/// The key and the path of each flag that was given.
pub(super) struct ToolFlags(pub Vec<(&'static str, String)>);

impl Args for ToolFlags {
    fn augment_args(command: Command) -> Command {
        command.args(tool_settings().map(|(key, help)| {
            Arg::new(key)
                .long(key.trim_start_matches("tools."))
                .value_name("PATH")
                .help(help.trim_end_matches('.'))
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        ToolFlags::augment_args(command)
    }
}

impl FromArgMatches for ToolFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<ToolFlags, Error> {
        let given = |(key, _)| Some((key, matches.get_one::<String>(key)?.clone()));
        Ok(ToolFlags(tool_settings().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        self.0.extend(ToolFlags::from_arg_matches(matches)?.0);
        Ok(())
    }
}
