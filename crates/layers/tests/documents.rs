//! Documents that hold code.

use std::{
    collections::BTreeMap,
    io::{Cursor, Write},
    sync::LazyLock,
};

use stemma_evidence::{Wrapping, platform::Language};
use stemma_layers::{Error, Stub};

use crate::support::{damaged_copies, fixtures, open};

static FILES: LazyLock<BTreeMap<String, Vec<u8>>> = LazyLock::new(|| fixtures("documents/all.tar.xz"));

/// The scripts of a wrapper that is whole.
#[track_caller]
fn scripts(bytes: &[u8], wrapping: Wrapping) -> Vec<(Language, String)> {
    let opened = open(bytes).expect("it is no wrapper");
    assert_eq!((opened.wrapping, opened.stub, opened.unread), (wrapping, Stub::Known, None));
    let text = |bytes: &[u8]| str::from_utf8(bytes).unwrap().to_owned();
    opened.members.into_iter().map(|member| (member.language.unwrap(), text(&member.content.unwrap()))).collect()
}

#[test]
fn an_office_file_gives_its_macros() {
    let code = format!("' Module1\n{}", str::from_utf8(&FILES["macro.bas"]).unwrap());
    for name in ["macro.docm", "macro.xls", "macro.xlsb", "macro.xlsm"] {
        assert_eq!(scripts(&FILES[name], Wrapping::Office), [(Language::VbScript, code.clone())], "{name}");
    }
}

#[test]
fn a_workbook_without_macros_is_no_wrapper() {
    for name in ["empty-project.xlsm", "table.xls", "table.xlsx"] {
        assert!(open(&FILES[name]).is_none(), "{name}");
    }
}

#[test]
fn macros_that_are_not_read_are_named() {
    let mut file = cfb::CompoundFile::open(Cursor::new(FILES["macro.xls"].clone())).unwrap();
    file.remove_stream("_VBA_PROJECT_CUR/VBA/Module1").unwrap();
    let bytes = file.into_inner().into_inner();
    assert_eq!(open(&bytes).unwrap().unread, Some(Error::Damaged("a module is missing".to_owned())));

    let mut zip = zip::ZipWriter::new_append(Cursor::new(FILES["table.xlsx"].clone())).unwrap();
    zip.start_file("xl/macrosheets/sheet1.xml", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(b"<xm:macrosheet/>").unwrap();
    assert!(matches!(open(&zip.finish().unwrap().into_inner()).unwrap().unread, Some(Error::Unsupported(_))));
}

#[test]
fn a_shortcut_gives_its_command() {
    let command = |name: &str| scripts(&FILES[name], Wrapping::Shortcut).remove(0);
    assert_eq!(command("echo.lnk"), (Language::Batch, "C:\\Windows\\System32\\cmd.exe /c echo Grüße\n".to_owned()));
    assert_eq!(command("share.lnk").1, "\\\\files.example.com\\share\\tool.exe\n");
    let (_, encoded) = command("encoded.lnk");
    assert_eq!(open(encoded.as_bytes()).unwrap().members[0].content.as_deref(), Ok(&b"dir C:"[..]));

    let longer = [&*FILES["echo.lnk"], &FILES["table.xlsx"]].concat();
    assert_eq!(open(&longer).unwrap().members[1].content.as_deref(), Ok(&*FILES["table.xlsx"]));
}

#[test]
fn an_html_application_gives_a_script_for_each_language() {
    let page = "<html><HTA:APPLICATION/><SCRIPT Language=VBScript><!--\nDim a\n--></SCRIPT><script src=a.js></script>\
        <script>MsgBox a</script><script type='text/javascript'>close();</script></html>";
    let expected = [(Language::VbScript, "Dim a\nMsgBox a\n"), (Language::JavaScript, "close();\n")];
    assert_eq!(scripts(page.as_bytes(), Wrapping::Hta), expected.map(|(language, code)| (language, code.to_owned())));

    let untagged = "<script>new ActiveXObject('WScript.Shell').Run('notepad')</script>";
    let wide: Vec<u8> = format!("\u{feff}{untagged}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(scripts(&wide, Wrapping::Hta), scripts(untagged.as_bytes(), Wrapping::Hta));
    assert!(open(b"<html><script>document.title = 'A page';</script></html>").is_none());
}

#[test]
fn no_damage_to_a_document_causes_a_panic() {
    for name in ["macro.xls", "macro.docm", "echo.lnk", "share.lnk"] {
        damaged_copies(&FILES[name]).for_each(|copy| drop(open(&copy)));
    }
}
