//! A network with its tables. A discovery's graph is fitted first, as the page's "Use this network" fits it.

use super::{
    Export, ExportError, Remark,
    document::{Content, Document},
};
use crate::{
    analysis::network::Fit,
    job::{Context, Job},
    text::printable,
};

/// BIF cannot do without the names of states, so it takes its network from the analysis itself.
pub(super) async fn write(
    export: &Export,
    Document { caption, content }: &Document,
    context: &Context,
    remarks: &mut Vec<Remark>,
) -> Result<String, ExportError> {
    let mut comments: Vec<String> = caption.warnings().into_iter().map(str::to_owned).collect();
    let bif = if let Content::Discovery(_, shown) = content {
        let departures = shown.oriented().remarks();
        remarks.extend(departures.iter().cloned().map(Remark::Plain));
        comments.push(caption.line());
        comments.extend(departures);
        let fit = Fit::in_view(&export.analysis.discover, shown.kind);
        fit.run(context, &|_| ()).await?.network.to_bif()
    } else {
        let model = export.analysis.network.model.as_ref().expect("a document has a result");
        comments.extend((!model.note.is_empty()).then(|| model.note.clone()));
        model.network.to_bif()
    };
    remarks.extend(bif.note().map(Remark::Plain));
    Ok(comments.iter().map(|comment| format!("// {}\n", printable(comment))).chain([bif.text]).collect())
}
