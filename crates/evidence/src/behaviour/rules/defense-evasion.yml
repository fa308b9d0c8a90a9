rule:
  meta:
    name: hollow out a new process
    namespace: defense-evasion
    scopes: {static: function, dynamic: process}
    att&ck: [T1055.012]
    stemma/tasks: [createProc]
    stemma/stated-by: [T1055.012]
  features:
    - or:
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
      - and:
        - call:
          - or: [api: CreateProcessInternal, api: NtCreateUserProcess]
        - call: [api: NtSetContextThread]
        - call: [api: NtResumeThread]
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
          - or: [api: NtMapViewOfSection, api: NtMapViewOfSectionEx]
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
      - or: [api: QueueUserAPC, api: NtQueueApcThread, api: NtQueueApcThreadEx, api: ZwQueueApcThread]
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
# Comparisons and sets of bits XOR in a loop too, but write no bytes.
rule:
  meta:
    name: scramble data with XOR
    namespace: defense-evasion
    scopes: {static: function, dynamic: unsupported}
    att&ck: [T1027]
    stemma/stated-by: [C0026.002]
  features:
    - or:
      - basic block:
        - and: [match: xor loop, characteristic: byte store]
      - and:
        - match: xor loop
        - or: [api: VirtualAlloc, api: VirtualProtect, api: GetProcAddress, api: mprotect]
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
          api: b64decode, api: atob, api: b64encode]
      - instruction:
        - substring: ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/
      - command: base64 -d|-decode
      - command: certutil -decode|-encode
      - call:
        - and:
          - match: process launch
          - string: /FromBase64String/i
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
      - or:
        - api: CheckRemoteDebuggerPresent
        - property/read: System.Diagnostics.Debugger::IsAttached
        - string: PTRACE_TRACEME
      - basic block:
        - and:
          - api: NtQueryInformationProcess
          - or: [number: 7 = ProcessDebugPort, number: 0x1E, number: 0x1F]
      - basic block:
        - and: [api: NtSetInformationThread, number: 0x11 = ThreadHideFromDebugger]
      - instruction:
        - substring: TracerPid
      - and:
        - instruction: [api: ptrace]
        - or: [api: exit, api: _exit]
        - count(api(ptrace)): 1
        - not:
          - or: [api: fork, api: waitpid, api: wait4, match: process launch]
      - api: sys::gettrace
      - call:
        - and:
          - api: NtQueryInformationProcess
          - or: [number: 7, number: 0x1E, number: 0x1F]
      - call:
        - and: [api: NtSetInformationThread, number: 0x11]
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
    att&ck: [T1497.001]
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
      - or: [api: MoveFileEx, api: MoveFileWithProgress, api: MoveFileWithProgressTransacted]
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
      - command: wevtutil cl|clear-log
      - command: clear-eventlog|remove-eventlog
      - command: wmic nteventlog cl*
      - and:
        - string: /\.ClearLog\(|\.ClearEventLog\(/i
        - not: [match: data call]
      - and:
        - api: DeleteFile
        - string: /\\winevt\\Logs\\.*\.evtx$/i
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
    name: erase the shell's history
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1070.003]
    stemma/stated-by: [T1070.003]
  features:
    - or:
      - command: history -c
      - command: rm|shred|del|remove-item|truncate|ln *_history|*consolehost_history.txt|*historysavepath
      - command: clear-history
      - and:
        - string: /[^>]> *\S*\.bash_history/i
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
      - and:
        - string: /\.(CreationTime|LastWriteTime|LastAccessTime)(Utc)? *= *[^=]/i
        - not: [match: data call]
      - command: touch -t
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
        - match: file change
        - string: /^/(tmp|var/tmp|dev/shm)/\.[a-z]/
      - command: attrib +h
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
      - command: icacls -grant*|-deny|-g|-p|-setowner|-reset|-inheritance|-remove*
      - command: takeown -f
      - command: chattr +*|-i|-a
      - command: chmod|chown *
      - command: attrib -r|-s|-h
      - command: set-acl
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
      - command: powershell -w|-wi* h*|1
      - command: start-process -wi* hidden
      - command: conhost -headless
---
rule:
  meta:
    name: change the registry
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1112]
    stemma/stated-by: [T1112, C0036.001, C0036.002, C0036.007]
  features:
    - or: [match: registry change, match: registry removal]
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
        - match: registry change
        - string: /DisableAntiSpyware|DisableRealtimeMonitoring|Windows Defender\\+Exclusions/i
      - command: add-mppreference|set-mppreference -exclusion*|-disable*|-*defaultaction|-mapsreporting|-submitsamplesconsent|-attacksurface*|-enablecontrolled*
      - command: sc|net|stop-service|set-service stop|config|delete|-name|-force windefend|wdnissvc|sense
      - command: mpcmdrun -removedefinitions
      - command: dism|uninstall-windowsfeature *windows-defender*
      - command: wmic *msft_mppreference* call
      - and:
        - match: registry change
        - string: /Windows Defender\\+(Real-Time Protection|Features|SpyNet)\\|Services\\+(WinDefend|WdFilter|WdNisSvc)\\+Start/i
---
rule:
  meta:
    name: turn off Linux security controls
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1562.001]
  features:
    - or:
      - command: setenforce 0|permissive
      - command: systemctl|service stop|disable apparmor*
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
        - match: registry change
        - string: /\\FirewallPolicy\\/i
      - command: netsh firewall|advfirewall add|set|delete|reset
      - command: new-netfirewallrule|set-netfirewall*|disable-netfirewallrule|remove-netfirewallrule
      - command: iptables -f|-a|-i|-d|-flush
      - command: ufw disable|allow
      - command: systemctl|service|sc|net stop|disable firewalld*|mpssvc
      - and:
        - string: /HNetCfg\.Fw(Mgr|Policy2)/i
        - not: [match: data call]
---
rule:
  meta:
    name: blind the scanning of scripts
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1562.001]
  features:
    - or:
      - and:
        - string: /^AmsiScanBuffer$/
        - or: [api: VirtualProtect, api: NtProtectVirtualMemory, api: WriteProcessMemory]
      - and:
        - string: /amsiInitFailed/i
        - not: [match: data call]
      - and:
        - match: registry change
        - string: /\bAmsiEnable\b/i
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
    name: run a DLL through rundll32
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1218.011]
    stemma/stated-by: [T1218.011]
  features:
    - command: rundll32 *,*|*.dll*|javascript:*
---
rule:
  meta:
    name: run a script through mshta
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1218.005]
    stemma/stated-by: [T1218.005]
  features:
    - command: mshta *:*|*.*
---
rule:
  meta:
    name: pose as a system process
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1036.005]
    stemma/stated-by: [T1036.005]
  features:
    - or:
      - and:
        - or: [api: prctl, api: strcpy, api: strncpy]
        - string: /^\[(kworker|kthreadd|ksoftirqd|kswapd)/
      - call:
        - and:
          - match: file change
          - string: /\\(AppData|Temp|ProgramData|Public)\\(.*\\)?(svchost|lsass|csrss|winlogon|explorer|services)\.exe$/i
      - call:
        - and:
          - match: process launch
          - string: /^"?[a-z]:\\(Users|ProgramData|Temp|PerfLogs|Windows\\(Temp|Tasks|Fonts|Debug))\\([^"]*\\)?(svchost|lsass|lsm|csrss|smss|wininit|winlogon|explorer|services|spoolsv|taskhostw?|dllhost|conhost|rundll32|dwm)\.exe/i
      - call:
        - and:
          - match: file change
          - string: /\\(AppData|Temp|ProgramData|Public)\\(.*\\)?(smss|wininit|spoolsv|taskhostw?|dllhost|conhost|dwm)\.exe$|\\(svch0st|scvhost|svhost|svchosts|lsasss|lsas|1sass|csrs|expl0rer|iexplorer)\.exe$/i
      - command: copy|copy-item|move|ren *\temp\svchost.exe|*\temp\lsass.exe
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
      - command: certutil -addstore root|authroot
      - command: import-certificate *\root
      - command: certmgr -add root
      - command: security add-trusted-cert
      - and:
        - match: registry change
        - string: /SystemCertificates\\+Root\\+Certificates\\+\w+\\+Blob/i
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
---
rule:
  meta:
    name: transfer files with BITS
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1197]
    stemma/stated-by: [T1197]
  features:
    - or:
      - api: Start-BitsTransfer
      - command: bitsadmin -transfer|-addfile|-create|-resume|-setnotifycmdline
      - command: start-bitstransfer
---
rule:
  meta:
    name: decode a file with a system tool
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1140]
  features:
    - or:
      - command: certutil -decode|-decodehex
      - command: base64 -d|-decode
      - command: xxd -r
      - command: openssl enc -d
      - command: expand|extrac32 *.cab
---
rule:
  meta:
    name: turn off the shell's history
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1562.003]
    stemma/stated-by: [T1562.003]
  features:
    - or:
      - command: unset histfile
      - command: export histsize=0|histfile=/dev/null|histfilesize=0
      - command: set +o history
      - command: set-psreadlineoption savenothing
---
rule:
  meta:
    name: delete files by a command
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1070.004]
  features:
    - or:
      - command: del -f|-q|-s|*.*
      - command: rmdir -s
      - command: sdelete *
      - command: shred -*u*
      - command: remove-item -force
      - command: fsutil usn deletejournal
---
rule:
  meta:
    name: remove a connection to a share
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1070.005]
    stemma/stated-by: [T1070.005]
  features:
    - command: net use -delete|-del|-d
---
rule:
  meta:
    name: hide an account from the logon screen
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1564.002]
    stemma/stated-by: [T1564.002]
  features:
    - or:
      - and:
        - match: registry change
        - string: /SpecialAccounts\\+UserList/i
      - command: net user *$ -add
---
rule:
  meta:
    name: hide data in an alternate stream
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1564.004]
    stemma/stated-by: [T1564.004]
  features:
    - or:
      - call:
        - and:
          - match: file change
          - string: /^[a-z]:\\[^:]*\.\w+:[^:\\]+\.(exe|dll|ps1|vbs|js|bat|txt)$/i
      - command: set-content|add-content -stream
      - command: '> *.*:*.exe|*.*:*.dll|*.*:*.ps1|*.*:*.vbs'
---
rule:
  meta:
    name: keep hidden files out of Explorer
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1564.001]
  features:
    - and:
      - match: registry change
      - string: /Explorer\\+Advanced\\+(Hidden|ShowSuperHidden|HideFileExt)$/i
---
rule:
  meta:
    name: hide a service from listings
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1564]
  features:
    - command: sc sdset *(d;*
---
rule:
  meta:
    name: tamper with security software
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1562.001]
    stemma/stated-by: [T1562.001]
  features:
    - or:
      - command: taskkill|stop-process|net|sc|stop-service|pkill|killall|systemctl *msmpeng*|*sophos*|*mcafee*|*symantec*|*csfalcon*|*falcon-sensor*|*sentinel*|*kaspersky*|avp*|ekrn*|*avast*|sysmon*|*splunkforwarder*|*carbonblack* !query !start !status
      - command: fltmc unload
      - command: sysmon -u
      - and:
        - match: registry change
        - string: /\b(EnableSmartScreen|SmartScreenEnabled|RunAsPPL|VBAWarnings|AccessVBOM|DisableAntiVirus|AntiVirusDisableNotify)\b/i
      - and:
        - match: registry removal
        - string: /\\AMSI\\Providers/i
---
rule:
  meta:
    name: turn off event logging
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1562.002]
    stemma/stated-by: [T1562.002]
  features:
    - or:
      - command: auditpol -clear|-remove|-*:disable
      - command: wevtutil sl|set-log -e:false|-enabled:false|-ms
      - command: sc|net|stop-service|set-service stop|config|-force|disabled eventlog
      - command: invoke-phant0m
      - command: appcmd -dontlog
      - and:
        - match: registry change
        - string: /\\Control\\MiniNt|Services\\EventLog\\(Start|.*\\(File|MaxSize|CustomSD))$|WINEVT\\Channels\\.*\\Enabled|\b(EnableScriptBlockLogging|EnableModuleLogging|ProcessCreationIncludeCmdLine_Enabled)\b/i
---
rule:
  meta:
    name: blind event tracing
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1562.006]
    stemma/stated-by: [T1562.006]
  features:
    - or:
      - and:
        - string: /^(EtwEventWrite|NtTraceEvent)$/
        - or: [api: VirtualProtect, api: NtProtectVirtualMemory, api: WriteProcessMemory]
      - command: logman stop|delete|update -ets
      - command: remove-etwtraceprovider|set-etwtraceprovider
      - and:
        - match: registry change
        - string: /\b(COMPlus_)?ETWEnabled\b|WMI\\Autologger\\.*\\(Start|Enabled)$/i
---
rule:
  meta:
    name: turn off Linux auditing
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1562.012]
    stemma/stated-by: [T1562.012]
  features:
    - or:
      - command: systemctl|service stop|disable auditd*
      - command: auditctl -d
      - command: auditctl -e 0
      - command: auditctl -e0
---
rule:
  meta:
    name: boot into safe mode
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1562.009]
    stemma/stated-by: [T1562.009]
  features:
    - or:
      - command: bcdedit -set safeboot
      - and:
        - match: registry change
        - string: /Control\\+SafeBoot\\+(Minimal|Network)\\/i
---
rule:
  meta:
    name: fall back to a weaker version
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1562.010]
    stemma/stated-by: [T1562.010]
  features:
    - or:
      - command: powershell -v|-ve* 2|2.0
      - and:
        - match: registry change
        - string: /\b(LmCompatibilityLevel|NtlmMinClientSec|RestrictSendingNTLMTraffic)\b/i
---
rule:
  meta:
    name: allow unsigned code
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1553.006]
    stemma/stated-by: [T1553.006]
  features:
    - command: bcdedit -set testsigning|nointegritychecks|*disable_integrity_checks
---
rule:
  meta:
    name: replace the check of signatures
    namespace: defense-evasion
    scopes: {static: function, dynamic: call}
    att&ck: [T1553.003]
    stemma/stated-by: [T1553.003]
  features:
    - and:
      - match: registry change
      - string: /CryptSIPDll(VerifyIndirectData|GetSignedDataMsg)|Providers\\+Trust\\+FinalPolicy/i
---
rule:
  meta:
    name: run code through regsvr32
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1218.010]
    stemma/stated-by: [T1218.010]
  features:
    - command: regsvr32 -s|-i|-u|*.*
---
rule:
  meta:
    name: run remote code or a DLL through msiexec
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1218.007]
    stemma/stated-by: [T1218.007]
  features:
    - command: msiexec http*|-y|-z
---
rule:
  meta:
    name: open a compiled help file
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1218.001]
    stemma/stated-by: [T1218.001]
  features:
    - command: hh *.chm*|http*
---
rule:
  meta:
    name: run a Control Panel item
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1218.002]
    stemma/stated-by: [T1218.002]
  features:
    - or:
      - command: control *.cpl
      - command: rundll32 *control_rundll*
---
rule:
  meta:
    name: run code through cmstp
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1218.003]
    stemma/stated-by: [T1218.003]
  features:
    - command: cmstp *.inf|-s|-au
---
rule:
  meta:
    name: run code through InstallUtil
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1218.004]
    stemma/stated-by: [T1218.004]
  features:
    - command: installutil *.exe|*.dll
---
rule:
  meta:
    name: run code through odbcconf
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1218.008]
    stemma/stated-by: [T1218.008]
  features:
    - command: odbcconf -a|-f
---
rule:
  meta:
    name: run code through RegAsm or RegSvcs
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1218.009]
    stemma/stated-by: [T1218.009]
  features:
    - command: regasm|regsvcs *.dll|*.exe
---
rule:
  meta:
    name: inject a DLL through mavinject
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1218.013]
    stemma/stated-by: [T1218.013]
  features:
    - command: mavinject* -injectrunning
---
rule:
  meta:
    name: run code through another signed tool
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1218]
  features:
    - or:
      - command: register-cimprovider -path
      - command: infdefaultinstall *.inf
      - command: wuauclt -updatedeploymentprovider
      - command: diskshadow -s
      - command: presentationhost *.xbap
      - command: msdt *pcwdiagnostic*
---
rule:
  meta:
    name: run code through a signed script
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1216]
    stemma/stated-by: [T1216]
  features:
    - and:
      - string: /pubprn\.vbs.* "?script:|SyncAppvPublishingServer\.vbs"?/i
      - not: [match: data call]
---
rule:
  meta:
    name: run code through a build tool
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1127]
    stemma/stated-by: [T1127]
  features:
    - or:
      - command: msbuild *.xml|*.txt|*.csproj|*.proj
      - command: microsoft.workflow.compiler *
      - command: cdb -cf
---
rule:
  meta:
    name: run a script in a style sheet
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1220]
    stemma/stated-by: [T1220]
  features:
    - or:
      - command: wmic -format:*.xsl*|-format:http*|-format:\\*
      - command: msxsl *
---
rule:
  meta:
    name: start a program through a go-between
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1202]
  features:
    - or:
      - command: forfiles -c
      - command: pcalua -a
      - command: wsl -e|-exec
      - command: scriptrunner -appvscript
---
rule:
  meta:
    name: compile code on the machine
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1027.004]
    stemma/stated-by: [T1027.004]
  features:
    - command: csc|vbc|jsc *.cs|*.vb|*.js|*.cmdline
---
rule:
  meta:
    name: read a volume directly
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1006]
  features:
    - or:
      - command: esentutl -vss
      - command: invoke-ninjacopy
      - and:
        - string: /GLOBALROOT\\+Device\\+HarddiskVolumeShadowCopy/i
        - not: [match: data call]
---
rule:
  meta:
    name: pose as a domain controller
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1207]
    stemma/stated-by: [T1207]
  features:
    - command: '* lsadump::dcshadow*'
---
rule:
  meta:
    name: change Group Policy
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1484.001]
    stemma/stated-by: [T1484.001]
  features:
    - command: new-gpo|new-gplink|set-gpregistryvalue|set-gpprefregistryvalue|new-gpoimmediatetask|sharpgpoabuse
---
rule:
  meta:
    name: copy a system tool under another name
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1036.003]
    stemma/stated-by: [T1036.003]
  features:
    - command: copy|copy-item|xcopy|cp *\system32\cmd.exe|*\powershell.exe|*\system32\rundll32.exe|*\system32\certutil.exe|*\system32\mshta.exe|*\system32\*script.exe|*\system32\regsvr32.exe|/bin/sh|/bin/bash
---
rule:
  meta:
    name: give a program a double extension
    namespace: defense-evasion
    scopes: {static: unsupported, dynamic: call}
    att&ck: [T1036.007]
    stemma/stated-by: [T1036.007]
  features:
    - or:
      - call:
        - and:
          - match: file change
          - string: /\.(pdf|docx?|xlsx?|jpe?g|png|txt|rtf) *\.(exe|scr|com|pif|bat|vbs|js|hta)$/i
      - call:
        - and:
          - match: process launch
          - string: /\.(pdf|docx?|xlsx?|jpe?g|png|txt|rtf) *\.(exe|scr|com|pif|bat|vbs|js|hta)($|[" ])/i
---
rule:
  meta:
    name: reverse the end of a file name
    namespace: defense-evasion
    scopes: {static: unsupported, dynamic: call}
    att&ck: [T1036.002]
    stemma/stated-by: [T1036.002]
  features:
    - or:
      - call:
        - and:
          - match: file change
          - string: /\u202e/i
      - call:
        - and:
          - match: process launch
          - string: /\u202e/i
---
rule:
  meta:
    name: name a task or service as if it were the system's
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1036.004]
  features:
    - or:
      - command: schtasks -create *windows*update*|*microsoft*update*|win32times|svchost
      - command: sc create svchost|*windows*update*|*microsoft*update*|win32times
---
rule:
  meta:
    name: run a file that is named as a document
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1036.008]
  features:
    - command: rundll32|regsvr32 *.jpg*|*.png*|*.gif*|*.txt,*|*.pdf,*|*.dat,* !*.dll*
---
rule:
  meta:
    name: disguise a command line
    namespace: defense-evasion
    scopes: {static: unsupported, dynamic: call}
    att&ck: [T1027.010]
  features:
    - call:
      - and:
        - match: process launch
        - string: /(\^\w.{0,3}){4}|(`\w.{0,3}){4}|(%\w+:~-?\d+,\d+%.*){3}|(\[char\] ?\d+.{0,4}){4}|"(\{\d+\}){3,}" *-f/i
---
rule:
  meta:
    name: wait by pinging itself
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1497.003]
  features:
    - command: ping 127.0.0.1|localhost -n
---
rule:
  meta:
    name: set up a virtual machine or subsystem
    namespace: defense-evasion
    scopes: {static: file, dynamic: call}
    att&ck: [T1564.006]
    stemma/stated-by: [T1564.006]
  features:
    - or:
      - command: vboxmanage startvm|createvm
      - command: wsl -install|-import
      - command: dism|enable-windowsoptionalfeature *subsystem-linux*|*microsoft-hyper-v* !-disable-feature
      - command: new-vm
