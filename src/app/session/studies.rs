//! Starts, restarts and cancels the runs of the studies.

use std::{collections::BTreeMap, sync::Arc};

use stemma::{
    analysis::{
        Analysis, Area, Study,
        discover::{DiscoverStudy, Inspect},
        lineage::LineageStudy,
    },
    job::Job,
    with_study,
    workspace::{Ticket, Workspace},
};

use super::Session;

/// What each study was when its latest run began.
pub(super) type Runs = BTreeMap<Area, Ticket>;

/// The studies before a change.
pub(super) struct Before(Analysis, [Ticket; Area::ALL.len()]);

impl Before {
    pub fn of(workspace: &Workspace) -> Self {
        Self(workspace.analysis().clone(), Area::ALL.map(|area| with_study!(area, S => workspace.ticket::<S>())))
    }
}

impl Session {
    /// Whether Run has what it needs.
    pub fn can_run(&self, area: Area) -> bool {
        let analysis = self.analysis();
        !analysis.read_only && with_study!(area, S => S::of(&analysis).can_run())
    }

    /// Whether a study's run is going on.
    pub fn is_study_running(&self, area: Area) -> bool {
        with_study!(area, S => self.is_running::<<S as Study>::Run>())
    }

    /// What Run does.
    pub fn run_study(&self, area: Area) {
        if self.can_run(area) {
            with_study!(area, S => self.start_run::<S>());
        }
        if area == Area::Identify {
            self.match_rules();
        }
    }

    fn start_run<S: Study>(&self) {
        let (ticket, job) = {
            let workspace = self.store.workspace.borrow();
            (workspace.ticket::<S>(), S::of(workspace.analysis()).job())
        };
        self.store.runs.borrow_mut().insert(S::AREA, ticket);
        let partial =
            move |session: &Self, result| session.update(|workspace| workspace.record_partial::<S>(ticket, result));
        self.run_live(job, partial, move |session, result| {
            let had_tasks = !session.analysis().lineage.tasks.is_empty();
            session.update(|workspace| workspace.record::<S>(ticket, result));
            if had_tasks && session.analysis().lineage.tasks.is_empty() {
                session.find_tasks();
            }
        });
    }

    /// Ends all work at once. A result so far replaces a finished one only with `keeps_partial`.
    pub fn cancel(&self, keeps_partial: bool) {
        self.cancel_where(|_| true);
        self.update(|workspace| Area::ALL.into_iter().for_each(|area| workspace.cancel(area, keeps_partial)));
    }

    /// Forgets the results so far of runs that have failed or been ended.
    pub(super) fn after_work(&self) {
        let ended = Area::ALL.into_iter().filter(|&area| !self.is_study_running(area));
        self.update(|workspace| ended.for_each(|area| workspace.drop_partial(area)));
    }

    /// Brings the jobs in line with a change. A run goes on unless its inputs have changed, and then it starts again.
    /// With `may_start`, a result that has become outdated is computed again if that is quick.
    pub(super) fn follow(&self, before: &Before, may_start: bool) {
        Area::ALL.into_iter().for_each(|area| with_study!(area, S => self.follow_study::<S>(before, may_start)));
        self.inspect(may_start.then(|| Arc::clone(&before.0.discover)));
        if may_start {
            self.match_rules();
        }
        self.changed();
    }

    fn follow_study<S: Study>(&self, Before(analysis, tickets): &Before, may_start: bool) {
        let (now, study) = (self.store.workspace.borrow().ticket::<S>(), Arc::clone(S::of(&self.finished())));
        let before = tickets[S::AREA as usize];
        if now.work != before.work {
            self.cancel_group(S::AREA.name());
            self.store.focus.borrow_mut().choice.take_if(|_| S::AREA == Area::Lineage);
        } else if !now.is_for_same_work(&before) {
            self.cancel_where(|(name, _)| name == S::Run::NAME);
        }
        let is_behind = self.is_running::<S::Run>() && self.store.runs.borrow().get(&S::AREA) != Some(&now);
        if is_behind && study.is_current() {
            self.cancel_where(|(name, _)| name == S::Run::NAME);
        } else if is_behind || (may_start && now != before && !study.is_current() && study.is_quick(S::of(analysis))) {
            self.run_study(S::AREA);
        }
    }

    /// Finds what the table's columns are, if that is not known. Only then can a discovery tell whether it is quick.
    fn inspect(&self, before: Option<Arc<DiscoverStudy>>) {
        let study = self.finished().discover;
        if study.needs_inspection() {
            self.run(Inspect::new(&study), move |session, inspection| {
                session.annotate(|analysis| analysis.study_mut::<DiscoverStudy>().record_inspection(inspection));
                let study = session.finished().discover;
                let is_due = before.is_some_and(|before| !study.is_current() && study.is_quick(&before));
                if is_due && !session.is_study_running(Area::Discover) {
                    session.run_study(Area::Discover);
                }
            });
        }
    }

    /// Asks the library what each version of the lineage does.
    pub fn find_tasks(&self) {
        let Analysis { lineage, identify, .. } = self.analysis();
        let (Some(job), threshold) = (lineage.tasks_job(&identify), identify.settings.threshold) else { return };
        self.run(job, move |session, answers| {
            session.annotate(|analysis| analysis.study_mut::<LineageStudy>().record_tasks(&answers, threshold));
            if let unfamiliar @ 1.. = answers.answers.iter().filter(|answer| answer.is_unfamiliar()).count() {
                let all = answers.answers.len();
                session
                    .note(format!("Versions that are unfamiliar to the library get no tasks: {unfamiliar} of {all}."));
            }
        });
    }
}
