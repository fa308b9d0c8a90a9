use itertools::Itertools;
use stemma::sample::{
    View,
    vocabulary::{Collector, Kind, Lists, parse},
};

/// Each row is one thing as different sandboxes and runs spell it, after the attribute that all must give.
const SPELLINGS: &[(Kind, &str, &[&str])] = &[
    (Kind::Dll, "dll:ws2_32.dll", &["WS2_32", "ws2_32.DLL", r"C:\Windows\SysWOW64\Ws2_32.dll"]),
    (
        Kind::Api,
        "api:createfilew",
        &["CreateFileW", "KERNEL32.CreateFileW", "kernel32.dll!CreateFileW", "kernel32.dll.CreateFileW"],
    ),
    (Kind::Api, "api:ntclose", &["ZwClose", "NtClose"]),
    (
        Kind::RegistryWrite,
        r"registry-write:hkcu\software\run\x",
        &[
            r"HKEY_CURRENT_USER\Software\Run\X",
            r"HKU\S-1-5-21-11-22-33-500\SOFTWARE\Run\\X",
            r"HKEY_USERS\S-1-5-21-4-5-6-1001\Software\Run\X\",
            r"\REGISTRY\USER\S-1-5-21-7-8-9-1000\Software\Wow6432Node\Run\X",
        ],
    ),
    (
        Kind::RegistryRead,
        r"registry-read:hklm\system\currentcontrolset\enum",
        &[
            r"HKEY_LOCAL_MACHINE\SYSTEM\ControlSet001\Enum",
            r"\REGISTRY\MACHINE\System\CurrentControlSet\Enum\(Default)",
            r"<HKLM>\System\ControlSet002\Enum",
        ],
    ),
    (Kind::RegistryOpen, r"registry-open:hklm\software\classes\.exe", &[r"HKEY_CLASSES_ROOT\.exe", r"HKCR\.exe"]),
    (
        Kind::FileWrite,
        r"file-write:%appdata%\tool\a.exe",
        &[
            r"C:\Users\First Last\AppData\Roaming\Tool\A.exe",
            r"C:\Documents and Settings\Administrator\Application Data\Tool\a.exe",
            r"\??\C:\DOCUME~1\ADMINI~1\APPLIC~1\tool\a.exe",
            r"\Device\HarddiskVolume2\Users\admin\AppData\Roaming\tool\a.exe",
            r"\Users\Admin\AppData\Roaming\tool\a.exe",
            "c:/users/user/appdata/roaming/tool/a.exe",
        ],
    ),
    (
        Kind::FileWrite,
        r"file-write:%temp%\*.tmp",
        &[r"C:\Users\a\AppData\Local\Temp\tmp4F2A.tmp", r"C:\Documents and Settings\b\Local Settings\Temp\~DFAB.tmp"],
    ),
    (
        Kind::FileWrite,
        r"file-write:%temp%\*\*.exe",
        &[r"%TEMP%\7zS87BE6206\a8f3k2.exe", r"%TMP%\is-4K2LP\tmpabcd.exe", r"%TEMP%\10002\xkqjzwrt.exe"],
    ),
    (Kind::FileWrite, r"file-write:%temp%\rundll32.exe", &[r"C:\Users\a\AppData\Local\Temp\rundll32.exe"]),
    (
        Kind::FileRead,
        r"file-read:%windir%\system32\a.ini",
        &[r"C:\WINDOWS\SysWOW64\a.ini", r"<SYSTEM32>\a.ini", r"%SystemRoot%\System32\a.ini"],
    ),
    (Kind::Mutex, "mutex:abc", &["ABC", r"Global\abc", r"\Sessions\1\BaseNamedObjects\Local\Abc"]),
    (Kind::Mutex, "mutex:lock%sid%", &["LockS-1-5-21-1-2-3-500", "lockS-1-5-21-44-55-66-1001"]),
    (
        Kind::Command,
        r"command:cmd.exe /c copy %temp%\*.tmp %userprofile%\a.exe",
        &[
            r#""C:\Windows\System32\cmd.exe" /C copy "C:\Users\one\AppData\Local\Temp\1A2B.tmp"  "C:\Users\one\a.exe""#,
            r"CMD.EXE /c copy C:\Users\two\AppData\Local\Temp\FFFF.tmp C:\Users\two\a.exe",
        ],
    ),
    (Kind::Command, r"command:reg add hkcu\x", &[r"reg add HKEY_CURRENT_USER\X", r#"REG ADD "HKCU\x""#]),
    (Kind::Process, "process:app", &[r"C:\Program Files\App.exe -q", r#""D:\a b\app.exe" x"#, "app /s other.exe"]),
    (Kind::Url, "url:a.example/gate", &["http://A.example/gate?id=7", "https://a.example/gate/"]),
];

#[test]
fn one_thing_has_one_attribute() {
    for (kind, expected, spellings) in SPELLINGS {
        for spelling in *spellings {
            assert_eq!(kind.attribute(spelling).as_deref(), Some(*expected), "{spelling}");
        }
    }
}

#[test]
fn an_attribute_reads_back_as_itself() {
    for (_, attribute, _) in SPELLINGS {
        let (kind, value) = parse(attribute).unwrap();
        assert_eq!(kind.attribute(value).as_deref(), Some(*attribute));
    }
}

#[test]
fn the_sandboxs_own_network_is_left_out() {
    for host in ["192.168.56.1", "10.0.0.2", "224.0.0.252", "1.0.0.127.in-addr.arpa", " "] {
        assert_eq!(Kind::Host.attribute(host), None);
    }
    assert_eq!(Kind::Host.attribute("203.0.113.9").unwrap(), "host:203.0.113.9");
}

#[test]
fn ready_made_attributes_go_to_their_views_and_hashes_stay_whole() {
    let mut lists = Lists::default();
    let given = [
        "block:Ab+/",
        "exact-block:0F",
        "function:Zz",
        "string:00ff",
        "Own:Thing",
        "API:Sleep",
        r"REG:OPENED:HKEY_LOCAL_MACHINE\A",
    ];
    given.into_iter().for_each(|attribute| lists.add(attribute, || Some(attribute.into())).unwrap());
    let views = lists.finish().views.into_iter().map(|(view, set)| (view, set.iter().join(" "))).collect_vec();
    let expected = [
        (View::Blocks, "block:Ab+/ exact-block:0F"),
        (View::Functions, "function:Zz"),
        (View::Strings, "string:00ff"),
        (View::Behaviour, r"activity:registry api:sleep registry-open:hklm\a"),
        (View::Given, "Own:Thing"),
    ];
    assert_eq!(views, expected.map(|(view, text)| (view, text.to_owned())));
}

#[test]
fn a_list_is_spelt_as_a_report_is_whatever_lists_came_before() {
    let (opened, read) = ((Kind::FileOpen, r"C:\Windows\a.ini"), (Kind::FileRead, r"c:\WINNT\A.INI"));
    let command = (Kind::Command, "cmd.exe /c dir");
    let mut lists = Lists::default();
    for given in [&[opened, read, command][..], &[opened], &[command, command], &[], &[read, opened]] {
        let mut collector = Collector::default();
        for (kind, value) in given {
            collector.add(*kind, value);
            let attribute = format!("{}:{value}", kind.prefix());
            lists.add(&attribute, || Some(attribute.clone().into())).unwrap();
        }
        assert_eq!(lists.finish(), collector.finish());
    }
}
