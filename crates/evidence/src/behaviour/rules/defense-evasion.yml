rule:
  meta:
    name: hollow out a new process
    namespace: defense-evasion
    scopes: {static: function, dynamic: process}
    att&ck: [T1055.012]
    stemma/tasks: [createProc]
    stemma/stated-by: [T1055.012]
  features:
    - and:
      - match: suspended launch
      - or:
        - and:
          - match: context change
          - or:
            - match: remote write
            - instruction: [api: NtMapViewOfSection]
            - match: map executable memory into another process
        - and:
          - or:
            - instruction: [api: NtUnmapViewOfSection]
            - instruction: [api: ZwUnmapViewOfSection]
          - match: remote write
---
rule:
  meta:
    name: inject code into another process
    namespace: defense-evasion
    scopes: {static: function, dynamic: process}
    att&ck: [T1055]
    stemma/stated-by: [T1055, E1055, T1055.002]
  features:
    - or:
      - and: [match: remote write, match: remote thread]
      - and:
        - basic block:
          - and: [api: VirtualAllocEx, number: 0x40]
        - match: remote write
      - and:
        - call:
          - and:
            - or: [api: NtAllocateVirtualMemory, api: VirtualAllocEx]
            - number: 0x40
            - not: [match: own process]
        - match: remote write
---
rule:
  meta:
    name: make another process load a DLL
    namespace: defense-evasion
    scopes: {static: function, dynamic: span of calls}
    att&ck: [T1055.001]
    stemma/stated-by: [T1055.001]
  features:
    - and:
      - match: remote write
      - match: remote thread
      - string: /^LoadLibrary(Ex)?[AW]$/
---
rule:
  meta:
    name: map executable memory into another process
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1055]
  features:
    - or:
      - call:
        - and:
          - api: NtMapViewOfSection
          - number: 0x40 = PAGE_EXECUTE_READWRITE
          - not: [match: own process]
      - and:
        - or: [api: NtCreateSection, api: ZwCreateSection]
        - or: [api: NtMapViewOfSection, api: ZwMapViewOfSection]
        - number: 0x40
        - or: [api: OpenProcess, match: remote thread, match: suspended launch]
---
rule:
  meta:
    name: redirect a thread of another process
    namespace: defense-evasion
    scopes: {static: function, dynamic: span of calls}
    att&ck: [T1055.003]
    stemma/stated-by: [T1055.003]
  features:
    - and:
      - or: [api: SuspendThread, api: NtSuspendThread]
      - match: context change
      - or: [match: remote write, api: VirtualAllocEx]
---
rule:
  meta:
    name: queue code to run in another process
    namespace: defense-evasion
    scopes: {static: function, dynamic: span of calls}
    att&ck: [T1055.004]
    stemma/stated-by: [T1055.004]
  features:
    - and:
      - or: [api: QueueUserAPC, api: NtQueueApcThread, api: ZwQueueApcThread]
      - or: [match: remote write, api: VirtualAllocEx]
---
rule:
  meta:
    name: alter another process through ptrace
    namespace: defense-evasion
    scopes: {static: function, dynamic: process}
    att&ck: [T1055.008]
    stemma/stated-by: [T1055.008]
  features:
    - or:
      - and:
        - basic block:
          - and: [api: ptrace, number: 16 = PTRACE_ATTACH]
        - basic block:
          - and:
            - api: ptrace
            - or: [number: 4 = PTRACE_POKETEXT, number: 5 = PTRACE_POKEDATA, number: 13 = PTRACE_SETREGS]
      - and:
        - or: [string: PTRACE_ATTACH, string: PTRACE_SEIZE]
        - call:
          - and:
            - api: ptrace
            - or: [string: PTRACE_POKETEXT, string: PTRACE_POKEDATA, string: PTRACE_SETREGS]
---
rule:
  meta:
    name: load an executable from memory
    namespace: defense-evasion
    scopes: {static: function, dynamic: process}
    att&ck: [T1620]
    stemma/stated-by: [T1620]
  features:
    - or:
      - and:
        - or: [number: 0x5A4D = MZ, number: 0x4550 = PE]
        - offset: 0x3C = e lfanew
        - or: [api: VirtualAlloc, api: NtAllocateVirtualMemory]
        - or:
          - and: [api: LoadLibrary, api: GetProcAddress]
          - and:
            - number: 0xFFF
            - or: [offset: 0xA0, offset: 0xB0]
      - and:
        - api: memfd_create
        - or:
          - api: fexecve
          - api: execveat
          - and:
            - match: process launch
            - string: /^/proc/(self|%d|\d+)/fd//
---
rule:
  meta:
    name: load a .NET assembly from memory
    namespace: defense-evasion
    scopes: {static: function, dynamic: unsupported}
    att&ck: [T1620]
  features:
    - or:
      - and:
        - or: [api: System.Reflection.Assembly::Load, api: System.AppDomain::Load]
        - or: [property/read: System.Reflection.Assembly::EntryPoint, api: System.Convert::FromBase64String,
            api: System.IO.MemoryStream::ToArray]
      - string: /Reflection\.Assembly\]::Load\(/i
---
# Either the loader's module list is walked, or the three tables of an export directory are.
rule:
  meta:
    name: find functions without the loader's help
    namespace: defense-evasion
    scopes: {static: function, dynamic: unsupported}
    att&ck: [T1027.007]
    stemma/stated-by: [T1027.007]
  features:
    - and:
      - characteristic: loop
      - or:
        - and:
          - characteristic: peb access
          - or:
            - and:
              - arch: i386
              - offset: 0xC
              - or: [offset: 0x14, offset: 0x1C]
            - and:
              - arch: amd64
              - offset: 0x18
              - or: [offset: 0x10, offset: 0x20, offset: 0x30]
          - or: [offset: 0x3C, mnemonic: ror, mnemonic: rol]
        - and:
          - offset: 0x3C = e lfanew
          - or: [offset: 0x78, offset: 0x88]
          - offset: 0x1C
          - offset: 0x20
          - offset: 0x24
          - or: [mnemonic: ror, number: 0x5A4D, number: 0x4550]
---
rule:
  meta:
    name: make system calls without ntdll
    namespace: defense-evasion
    scopes: {static: basic block, dynamic: unsupported}
    att&ck: [T1106]
  features:
    - and: [os: windows, mnemonic: syscall, mnemonic: mov, mnemonic: ret]
---
# Hashes and checksums also XOR in a loop, but they shift or multiply.
rule:
  meta:
    name: scramble data with XOR
    namespace: defense-evasion
    scopes: {static: basic block, dynamic: unsupported}
    att&ck: [T1027]
    stemma/stated-by: [C0026.002]
  features:
    - and:
      - characteristic: tight loop
      - characteristic: nzxor
      - not:
        - or: [mnemonic: shr, mnemonic: shl, mnemonic: sar, mnemonic: rol, mnemonic: ror, mnemonic: imul, mnemonic: mul,
            mnemonic: lsl, mnemonic: lsr, number: 0xFFFFFFFF]
---
rule:
  meta:
    name: build strings on the stack
    namespace: defense-evasion
    scopes: {static: basic block, dynamic: unsupported}
    att&ck: [T1027]
    stemma/stated-by: [B0032.017]
  features:
    - and:
      - characteristic: stack string
      - or: [api: GetProcAddress, api: LoadLibrary, api: GetModuleHandle, api: dlsym, characteristic: nzxor]
---
rule:
  meta:
    name: encode or decode Base64
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1027]
    stemma/stated-by: [C0026.001, C0053.001]
  features:
    - or:
      - or: [api: CryptStringToBinary, api: CryptBinaryToString, api: EVP_DecodeBlock, api: EVP_EncodeBlock,
          api: BIO_f_base64, api: System.Convert::FromBase64String, api: System.Convert::ToBase64String,
          api: encoding/base64.Encoding::DecodeString, api: java.util.Base64::getDecoder, api: FromBase64String,
          api: b64decode, api: atob]
      - instruction: [substring: 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/']
      - and:
        - string: /\bbase64 (-d|--decode)|certutil.*[-/]decode/i
        - not: [match: data call]
---
rule:
  meta:
    name: decrypt data with a system library
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1140]
    stemma/stated-by: [C0031]
  features:
    - or: [api: CryptDecrypt, api: BCryptDecrypt, api: EVP_DecryptUpdate, api: gcry_cipher_decrypt,
        api: System.Security.Cryptography.SymmetricAlgorithm::CreateDecryptor, api: crypto/cipher::NewCBCDecrypter,
        api: CreateDecryptor]
---
rule:
  meta:
    name: unpack itself when it starts
    namespace: defense-evasion
    scopes: {static: file, dynamic: file}
    att&ck: [T1027.002]
    stemma/stated-by: [T1027.002, F0001, F0001.008]
  features:
    - or:
      - or: [section: UPX0, section: UPX1, section: .aspack, section: .MPRESS1, section: .petite, section: .nsp0,
          section: .vmp0, section: .themida, section: .enigma1]
      - substring: 'This file is packed with the UPX'
---
# IsDebuggerPresent is left out where it only serves a runtime's crash handler or log.
rule:
  meta:
    name: check for a debugger
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1622]
    stemma/stated-by: [T1622, B0001]
  features:
    - or:
      - and:
        - instruction: [api: IsDebuggerPresent]
        - not:
          - or: [api: SetUnhandledExceptionFilter, api: UnhandledExceptionFilter, api: OutputDebugString,
              api: RaiseException, api: DebugBreak]
      - or: [api: CheckRemoteDebuggerPresent, property/read: System.Diagnostics.Debugger::IsAttached,
          string: PTRACE_TRACEME]
      - basic block:
        - and:
          - api: NtQueryInformationProcess
          - or: [number: 7 = ProcessDebugPort, number: 0x1E, number: 0x1F]
      - basic block:
        - and: [api: NtSetInformationThread, number: 0x11 = ThreadHideFromDebugger]
      - instruction: [substring: TracerPid]
      - and:
        - instruction: [api: ptrace]
        - or: [api: exit, api: _exit]
        - count(api(ptrace)): 1
        - not:
          - or: [api: fork, api: waitpid, api: wait4, match: process launch]
---
rule:
  meta:
    name: look for signs of a virtual machine
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1497.001]
    stemma/stated-by: [T1497.001, B0009]
  features:
    - or:
      - string: /\bVBox(Guest|Mouse|Service|Tray|MiniRdr|Hook)|VirtualBox Guest Additions|ACPI\\+\w+\\+VBOX__/i
      - string: /\bvmtoolsd|\bvmware(tray|user)|\bvm(mouse|hgfs)\.sys|VMware, Inc\.\\+VMware Tools/i
      - 3 or more:
        - string: /^vmware/i
        - string: /^virtualbox|^vbox/i
        - string: /^qemu/i
        - string: /^xenvmm/i
        - string: /^kvmkvm/i
---
rule:
  meta:
    name: look for analysis tools or sandboxes
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1497.001, T1518.001]
    stemma/stated-by: [B0013.001, B0007]
  features:
    - or:
      - string: /\bsbiedll|^wine_get_unix_file_name/i
      - 2 or more:
        - string: /\bollydbg/i
        - string: /\bx(32|64)dbg/i
        - string: /\bwireshark\.exe/i
        - string: /\bprocmon/i
        - string: /\bidaq?(64)?\.exe/i
        - string: /\bprocesshacker/i
        - string: /\bfiddler\.exe/i
---
rule:
  meta:
    name: sleep for five minutes or more
    namespace: defense-evasion
    scopes: {static: basic block, dynamic: call}
    att&ck: [T1497.003]
  features:
    - and:
      - or: [api: Sleep, api: SleepEx, api: NtDelayExecution, api: System.Threading.Thread::Sleep]
      - or: [number: 300000, number: 600000, number: 900000, number: 1200000, number: 1800000, number: 3600000]
---
rule:
  meta:
    name: delete itself
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1070.004]
    stemma/tasks: [uninstall]
    stemma/stated-by: [F0007, F0007.001]
  features:
    - or:
      - and:
        - api: GetModuleFileName
        - match: process launch
        - string: //c +del\b|& *del /i
      - and:
        - string: /proc/self/exe
        - api: readlink
        - api: unlink
        - not:
          - or: [api: execv, api: execve]
      - and:
        - or:
          - string: /\b(ping|timeout|choice) .*& *del /i
          - string: /\bdel .*%~?f?0|\brm +(-\w+ +)*(-- )?"?\$0/i
        - not: [match: data call]
---
rule:
  meta:
    name: have a file deleted or replaced at restart
    namespace: defense-evasion
    scopes: {static: basic block, dynamic: call}
    att&ck: [T1070.004]
  features:
    - and:
      - or: [api: MoveFileEx, api: MoveFileWithProgress]
      - number: 4 = MOVEFILE_DELAY_UNTIL_REBOOT
---
rule:
  meta:
    name: clear event logs
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1070.001]
    stemma/stated-by: [T1070.001]
  features:
    - or:
      - or: [api: ClearEventLog, api: EvtClearLog, api: Clear-EventLog, api: System.Diagnostics.EventLog::Clear]
      - and:
        - string: /wevtutil(\.exe)?"? +(cl|clear-log) /i
        - not: [match: data call]
---
rule:
  meta:
    name: erase system logs
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1070.002]
    stemma/stated-by: [T1070.002]
  features:
    - or:
      - call:
        - and:
          - or: [api: unlink, api: unlinkat, api: truncate, string: O_TRUNC]
          - string: /^/var/log/(wtmp|btmp|lastlog|secure|auth\.log|syslog|messages|audit)/
      - and:
        - string: /(\b(rm|shred) [^;|]*|[^>]> *)/var/log/(\*|wtmp|btmp|lastlog|secure|auth\.log|syslog|messages|audit)|journalctl .*--vacuum/
        - not: [match: data call]
---
rule:
  meta:
    name: erase or turn off the shell's history
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1070.003, T1562.003]
    stemma/stated-by: [T1070.003, T1562.003]
  features:
    - and:
      - string: /(^|[;&] *)history -c\b|unset HISTFILE|HISTFILE=/dev/null|export HISTSIZE=0|(\brm [^;]*|> *\S*)\.bash_history/
      - not: [match: data call]
---
rule:
  meta:
    name: give a file another file's timestamps
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1070.006]
    stemma/stated-by: [T1070.006]
  features:
    - or:
      - and:
        - api: GetFileTime
        - api: SetFileTime
        - or:
          - api: GetSystemDirectory
          - api: GetWindowsDirectory
          - string: /(\.dll|\.exe)$/i
      - and:
        - string: /\btouch +-\w*r +/(bin|sbin|usr|etc|lib)/
        - not: [match: data call]
---
rule:
  meta:
    name: hide files
    namespace: defense-evasion
    scopes: {static: basic block, dynamic: call}
    att&ck: [T1564.001]
    stemma/stated-by: [T1564.001]
  features:
    - or:
      - and:
        - api: SetFileAttributes
        - or: [number: 2 = FILE_ATTRIBUTE_HIDDEN, number: 6, number: 7, number: 0x22, number: 0x26]
      - and:
        - string: /\battrib(\.exe)?"? .*\+h\b/i
        - not: [match: data call]
      - and:
        - match: file change
        - string: /^/(tmp|var/tmp|dev/shm)/\.[a-z]/
---
rule:
  meta:
    name: change files' permissions or attributes
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1222]
    stemma/stated-by: [T1222, C0050]
  features:
    - or:
      - or: [api: SetFileAttributes, api: SetFileSecurity, api: SetNamedSecurityInfo, api: chmod, api: fchmod,
          api: fchmodat, api: chown, api: fchown, api: lchown, api: fchownat, api: _wchmod,
          api: System.IO.File::SetAttributes, api: os::Chmod, api: os::Chown, api: os.File::Chmod,
          api: std::fs::set_permissions]
      - and:
        - string: /\bi?cacls(\.exe)?"? .* /(grant|deny|[gp] )|\btakeown(\.exe)? +/|\bchattr +[-+][ia]|\bchmod +(\+x|[0-7]{3}) /i
        - not: [match: data call]
---
rule:
  meta:
    name: remove the mark of a downloaded file
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1553.005]
    stemma/stated-by: [T1553.005]
  features:
    - or:
      - and:
        - api: DeleteFile
        - string: /:Zone\.Identifier/i
      - api: Unblock-File
---
rule:
  meta:
    name: run a program with no window
    namespace: defense-evasion
    scopes: {static: basic block, dynamic: call}
    att&ck: [T1564.003]
    stemma/stated-by: [T1564.003]
  features:
    - or:
      - and:
        - or: [api: CreateProcess, api: CreateProcessInternal]
        - or: [number: 0x8000000 = CREATE_NO_WINDOW, number: 0x8000004]
      - and: [api: GetConsoleWindow, api: ShowWindow]
      - property/write: System.Diagnostics.ProcessStartInfo::CreateNoWindow
      - and:
        - string: /powershell.* -w[a-z]* +(hidden|1)\b/i
        - not: [match: data call]
---
rule:
  meta:
    name: change the registry
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1112]
    stemma/stated-by: [T1112, C0036.001, C0036.002, C0036.007]
  features:
    - or:
      - match: registry change
      - or: [api: RegDeleteKey, api: RegDeleteKeyEx, api: RegDeleteValue, api: RegDeleteTree, api: NtDeleteKey,
          api: NtDeleteValueKey, api: SHDeleteKey, api: Microsoft.Win32.RegistryKey::DeleteValue]
---
rule:
  meta:
    name: weaken Microsoft Defender
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1562.001]
  features:
    - or:
      - and:
        - string: /(Add|Set)-MpPreference.* -(Exclusion|Disable)|\b(stop|config|delete) +WinDefend|MpCmdRun.*-RemoveDefinitions/i
        - not: [match: data call]
      - and:
        - match: registry change
        - string: /DisableAntiSpyware|DisableRealtimeMonitoring|Windows Defender\\+Exclusions/i
---
rule:
  meta:
    name: turn off Linux security controls
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1562.001, T1562.012]
  features:
    - and:
      - string: /\bsetenforce +0|(stop|disable) +(apparmor|auditd)|\bauditctl +(-D|-e ?0)|service (apparmor|auditd) stop/
      - not: [match: data call]
---
rule:
  meta:
    name: change the firewall
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1562.004]
    stemma/stated-by: [T1562.004]
  features:
    - or:
      - and:
        - or:
          - string: /netsh.* (adv)?firewall .*\b(add|set|delete) |New-NetFirewallRule|HNetCfg\.Fw(Mgr|Policy2)/i
          - string: /\biptables +-[FAID]\b|\bufw +disable|(stop|disable) +firewalld/
        - not: [match: data call]
      - and:
        - match: registry change
        - string: /\\FirewallPolicy\\/i
---
rule:
  meta:
    name: blind script scanning or event tracing
    namespace: defense-evasion
    scopes: {static: function, dynamic: unsupported}
    att&ck: [T1562.001, T1562.006]
  features:
    - or:
      - and:
        - string: /^(AmsiScanBuffer|EtwEventWrite|NtTraceEvent)$/
        - or: [api: VirtualProtect, api: NtProtectVirtualMemory, api: WriteProcessMemory]
      - string: /amsiInitFailed/i
---
rule:
  meta:
    name: lock the user out of system tools
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1562.001, T1112]
  features:
    - and:
      - match: registry change
      - string: /\b(DisableTaskMgr|DisableRegistryTools|DisableCMD)\b/i
---
rule:
  meta:
    name: run a DLL through rundll32 or regsvr32
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1218.011, T1218.010]
    stemma/stated-by: [T1218.011, T1218.010]
  features:
    - and:
      - string: /rundll32(\.exe)?"? +\S.*,|regsvr32(\.exe)?"? +[-/][siu]/i
      - not: [match: data call]
---
rule:
  meta:
    name: run remote code through a signed Windows tool
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1218.005, T1218.007]
    stemma/stated-by: [T1218.005]
  features:
    - and:
      - string: /mshta(\.exe)?"? +"?(https?:|vbscript:|javascript:)|msiexec.* [-/]i +"?https?:/i
      - not: [match: data call]
---
rule:
  meta:
    name: pose as a system process
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1036.005, T1036.004]
  features:
    - or:
      - and:
        - or: [api: prctl, api: strcpy, api: strncpy]
        - string: /^\[(kworker|kthreadd|ksoftirqd|kswapd)/
      - call:
        - and:
          - match: file change
          - string: /\\(AppData|Temp|ProgramData|Public)\\(.*\\)?(svchost|lsass|csrss|winlogon|explorer|services)\.exe$/i
---
rule:
  meta:
    name: install a root certificate
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1553.004]
    stemma/stated-by: [T1553.004]
  features:
    - or:
      - and:
        - or: [api: CertAddCertificateContextToStore, api: CertAddEncodedCertificateToStore]
        - string: /^root$/i
      - and:
        - string: /certutil.*-addstore.* "?root/i
        - not: [match: data call]
---
rule:
  meta:
    name: hook functions in memory
    namespace: defense-evasion
    scopes: {static: function, dynamic: unsupported}
    att&ck: [T1574]
  features:
    - or:
      - or: [api: DetourAttach, api: DetourTransactionCommit, api: MH_CreateHook]
      - and:
        - or: [api: VirtualProtect, api: VirtualProtectEx]
        - number: 0x40
        - number: 0xE9 = jmp
        - number: 5
      - and:
        - or: [api: GetThreadContext, api: SetThreadContext]
        - api: VirtualProtect
        - api: FlushInstructionCache
---
rule:
  meta:
    name: filter the system's lists of files and processes
    namespace: defense-evasion
    scopes: {static: file, dynamic: unsupported}
    att&ck: [T1014]
    stemma/stated-by: [T1014]
  features:
    - or:
      - and:
        - or: [export: readdir, export: readdir64]
        - import: dlsym
      - and:
        - string: /^NtQueryDirectoryFile(Ex)?$/
        - string: NtQuerySystemInformation
        - string: /^NtEnumerate(Value)?Key$/
        - match: hook functions in memory
---
rule:
  meta:
    name: hook the kernel
    namespace: defense-evasion
    scopes: {static: file, dynamic: unsupported}
    att&ck: [T1014]
  features:
    - or:
      - string: /^(KeServiceDescriptorTable|sys_call_table)$/
      - and:
        - or: [import: kallsyms_lookup_name, string: kallsyms_lookup_name]
        - or: [import: register_ftrace_function, import: register_kprobe]
      - import: KeServiceDescriptorTable
---
rule:
  meta:
    name: watch or enter processes from the kernel
    namespace: defense-evasion
    scopes: {static: function, dynamic: unsupported}
  features:
    - or: [api: PsSetCreateProcessNotifyRoutine, api: PsSetCreateProcessNotifyRoutineEx,
        api: PsSetLoadImageNotifyRoutine, api: ObRegisterCallbacks, api: CmRegisterCallback, api: CmRegisterCallbackEx,
        api: KeStackAttachProcess, api: KeInsertQueueApc, api: PsLookupProcessByProcessId]
