use itertools::Itertools;
use stemma::{import::Content, sample::View};

use super::{common::content, support::sample};

fn view(text: &str, view: View) -> String {
    sample(text).features.unpack().views[&view].iter().join(" ")
}

#[test]
fn calls_are_paired_within_each_process_and_a_split_call_counts_once() {
    let log = "11 10:00:00.1 openat(AT_FDCWD, \"/etc/hosts\", O_RDONLY) = 3\n\
        11 10:00:00.2 read(3,  <unfinished ...>\n\
        12 10:00:00.3 getpid() = 12\n\
        11 10:00:00.4 <... read resumed>\"f(x)\", 4) = 4\n\
        12 10:00:00.5 unlink(\"/var/log/a\") = 0\n\
        11 10:00:00.6 close(3) = 0\n\
        11 10:00:00.7 +++ exited with 0 +++\n";
    let pairs = "calls:getpid>unlink calls:openat>read calls:read>close";
    assert_eq!(view(log, View::Calls), pairs);
    assert_eq!(view(&log.replace("11 10", "[pid 11] 10").replace("12 10", "[pid    12] 10"), View::Calls), pairs);
    assert!(view(log, View::Behaviour).contains("file-delete:"));
}

#[test]
fn ltrace_names_lose_their_libraries() {
    let log = "tool->malloc(16) = 0x1\nSYS_brk(0) = 0x2\nfree@libc.so.6(0x1) = <void>\n";
    assert_eq!(view(log, View::Calls), "calls:brk>free calls:malloc>brk");
}

#[test]
fn every_spelling_of_instructions_gives_the_same_pairs() {
    let att = "a:     file format elf64-x86-64\n\n0000 <f>:\n  0:\t55      \tpushq  %rbp\n  1:\t0f b6 07\tmovzbl (%rdi),%eax\n  \
        4:\t00 00 \n  6:\tf3 c3\trepz retq\n";
    let intel = "  0:\tpush   rbp\n  1:\tmovzx  eax,BYTE PTR [rdi]\n  6:\tret\n";
    for text in [att, intel, "PUSH\r\nMOVZX\rRET\r\n", "0x401000 push ebp\n0x401001 movzx eax, al\n0x401004 ret\n"] {
        assert_eq!(view(text, View::Instructions), "instructions:movzx>ret instructions:push>movzx");
    }
}

#[test]
fn a_table_is_no_trace() {
    for text in ["smoke,cough\nyes,no\nno,no\n", "f(x),g(x)\n1,2\n3,4\n"] {
        assert!(matches!(content("table.csv", text), Ok(Content::Table(_))));
    }
}
