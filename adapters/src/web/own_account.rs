//! Tells whose a loopback connection is. Only Linux says so.

use std::fs;

/// It can read everything anyway, and it relays a Windows browser's connections into WSL.
const ROOT: &str = "0";
/// A socket that has been closed is listed as root's, whoever made it.
const ESTABLISHED: &str = "01";

pub(super) fn may_be_another_accounts(peer_port: u16, own_port: u16) -> bool {
    let read = |name| fs::read_to_string(format!("/proc/self/{name}")).unwrap_or_default();
    let (status, sockets) = (read("status"), read("net/tcp") + &read("net/tcp6"));
    let own_user = status
        .lines()
        .find_map(|line| line.strip_prefix("Uid:")?.split_whitespace().next());
    let (from, to) = (format!(":{peer_port:04X}"), format!(":{own_port:04X}"));
    sockets
        .lines()
        .any(|line| match *Vec::from_iter(line.split_whitespace()) {
            [_, local, remote, state, _, _, _, user, ..] if local.ends_with(&from) && remote.ends_with(&to) => {
                state != ESTABLISHED || (user != ROOT && Some(user) != own_user)
            }
            _ => false,
        })
}
