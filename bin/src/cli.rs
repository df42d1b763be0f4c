//! The commands. Each one's options stand beside its code.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::commands::{audit, call, connect, doctor, import, invite, project, session, tools, writes};

/// An MCP gateway that lets AI agents use a company's operational systems without holding their credentials.
#[derive(Parser)]
#[command(
    name = "opsgate",
    version,
    after_help = "Example:\n  opsgate demo\n  opsgate --demo call project_list"
)]
pub(crate) struct Cli {
    /// The configuration file [default: OPSGATE_CONFIG, else opsgate/config.toml in the configuration folder]
    #[arg(long, global = true, value_name = "FILE", help_heading = "Global options")]
    pub config: Option<PathBuf>,
    /// Use the built-in simulated back ends and throw-away state
    #[arg(long, global = true, help_heading = "Global options")]
    pub demo: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Tour the connectors through a real MCP client, on simulated back ends
    #[command(after_help = "Example:\n  opsgate demo")]
    Demo,
    /// Write a commented configuration file
    #[command(after_help = "Example:\n  opsgate init\n  opsgate --config /etc/opsgate/config.toml init")]
    Init,
    /// Edit the plant projects
    #[command(subcommand, after_help = "Example:\n  opsgate project list")]
    Project(project::Command),
    /// List the operations of an OpenAPI file, or print them as tools to review
    Import(import::Options),
    /// Check the set-up against the real back ends
    Doctor(doctor::Options),
    /// Print the entry for an MCP client's configuration
    Connect(connect::Options),
    /// Serve MCP on standard input and output
    #[command(after_help = "Example:\n  opsgate --demo stdio")]
    Stdio,
    /// Serve MCP over Streamable HTTP at /mcp
    #[command(after_help = "Example:\n  opsgate --demo serve")]
    Serve,
    /// Print a link that signs one person's browser in
    Invite(invite::Options),
    /// Manage the sessions of HTTP callers
    #[command(
        subcommand,
        after_help = "Example:\n  opsgate session issue --subject E1024 --project tower"
    )]
    Session(session::Command),
    /// List the tools that you may use
    Tools(tools::Options),
    /// Call a tool, and print the back end's own reply
    Call(call::Options),
    /// Stop or allow all point writes to a project
    #[command(subcommand, after_help = "Example:\n  opsgate writes pause tower")]
    Writes(writes::Command),
    /// Show the point writes
    Audit(audit::Options),
    /// Print shell completions
    #[command(after_help = "Example:\n  opsgate completions bash > ~/.local/share/bash-completion/completions/opsgate")]
    Completions { shell: clap_complete::Shell },
}
