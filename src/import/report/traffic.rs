//! Decides whose the addresses in a capture are. A capture holds all that the machine sent, and names no process.

use rustc_hash::FxHashSet;

use super::{Kind, Report};
use crate::{behaviour::Event, sample::background};

/// How the names of the functions start by which a program reaches the network.
const NETWORK_CALLS: &str = "connect send socket wsaconnect wsasend wsasocket internetconnect internetopenurl http \
    winhttp urldownload getaddrinfo gethostbyname dnsquery icmp";

/// The addresses that a capture lists, and what the report tells of them.
#[derive(Default)]
pub(super) struct Traffic {
    addresses: Vec<String>,
    /// Those of the names that the sample asked for.
    own: FxHashSet<String>,
    /// Those of the background's names.
    others: FxHashSet<String>,
}

impl Report<'_> {
    pub(super) fn add_captured(&mut self, addresses: impl IntoIterator<Item = impl AsRef<str>>) {
        self.traffic.addresses.extend(addresses.into_iter().map(|address| address.as_ref().to_owned()));
    }

    /// Notes that a name stood for an address.
    pub(super) fn resolve(&mut self, name: &str, address: &str) {
        let Traffic { own, others, .. } = &mut self.traffic;
        if !name.is_empty() && !address.is_empty() && name != address {
            if background::includes(Kind::Host, name) { others } else { own }.insert(address.to_owned());
        }
    }

    /// Gives each captured address to the sample or to the background, once all else is read.
    pub(super) fn settle_traffic(&mut self) {
        let Traffic { addresses, mut own, others } = std::mem::take(&mut self.traffic);
        own.extend(self.run.subjects(Kind::Host).map(str::to_owned));
        own.extend(self.run.subjects(Kind::Url).map(|url| background::host_of(url).to_owned()));
        let is_networking = |api: &str| {
            let api = api.to_ascii_lowercase();
            NETWORK_CALLS.split(' ').any(|start| api.starts_with(start))
        };
        let is_silent = self.run.apis().next().is_some() && own.is_empty() && !self.run.apis().any(is_networking);
        // Code in a process that was not watched logs no calls. So once the sample has spread, its silence counts only
        // where the background made requests to servers whose addresses the report does not give.
        let is_explained =
            !self.run.has_spread() || (others.is_empty() && self.run.has_background(|kind| kind == Kind::Url));
        for address in addresses {
            let is_local = Kind::Host.attribute(&address).is_none();
            if !own.contains(&address) && (is_local || others.contains(&address) || (is_silent && is_explained)) {
                self.run.set_apart(Event::Plain(Kind::Host), &address);
            } else {
                self.add(Kind::Host, address);
            }
        }
    }
}
