# A trace begins with the execve of the traced program itself.
rule:
  meta:
    name: start other programs
    namespace: execution
    scopes: {static: function, dynamic: call}
    stemma/tasks: [createProc]
    stemma/stated-by: [C0017]
  features:
    - and:
      - match: process launch
      - not:
        - call: [api: execve]
---
rule:
  meta:
    name: start a process suspended
    namespace: execution
    scopes: {static: basic block, dynamic: call}
    stemma/tasks: [createProc]
    stemma/stated-by: [C0017.003]
  features:
    - match: suspended launch
---
rule:
  meta:
    name: run commands through cmd.exe
    namespace: execution
    scopes: {static: function, dynamic: call}
    att&ck: [T1059.003]
    stemma/tasks: [createProc]
    stemma/stated-by: [T1059.003]
  features:
    - or:
      - and:
        - match: process launch
        - or:
          - string: /(^|[\\" ])cmd(\.exe"?( |$)|"? +/[ckq])/i
          - string: /^%?comspec%?$/i
      - and:
        - format: pe
        - or: [api: system, api: _wsystem, api: _popen, api: _wpopen]
---
rule:
  meta:
    name: run commands through a Unix shell
    namespace: execution
    scopes: {static: function, dynamic: call}
    att&ck: [T1059.004]
    stemma/tasks: [createProc]
    stemma/stated-by: [T1059.004]
  features:
    - or:
      - and:
        - match: process launch
        - string: /^(/usr)?/bin/(ba|da|a|z)?sh( |$)|^(ba)?sh -c /
      - and:
        - or:
          - format: elf
          - and: [os: macos, not: [os: windows]]
          - call: [os: linux]
        - or: [api: system, api: popen]
---
rule:
  meta:
    name: run PowerShell
    namespace: execution
    scopes: {static: file, dynamic: call}
    att&ck: [T1059.001]
    stemma/tasks: [createProc]
    stemma/stated-by: [T1059.001]
  features:
    - or:
      - and:
        - or:
          - string: /powershell(\.exe)?"? +[-/"$&(]/i
          - string: /\bpwsh(\.exe)?"? +-/i
        - not: [match: data call]
      - function: [api: System.Management.Automation.PowerShell::Create]
      - command: powershell *
---
rule:
  meta:
    name: run an encoded PowerShell command
    namespace: execution
    scopes: {static: file, dynamic: call}
    att&ck: [T1059.001, T1027.010]
  features:
    - or:
      - and:
        - string: /powershell.* [-/]e(c|n[a-z]*)?( +("?[a-z0-9+/]{16}|%s| {8})| *$)/i
        - not: [match: data call]
      - command: powershell -e|-ec|-en*
---
rule:
  meta:
    name: run VBScript
    namespace: execution
    scopes: {static: file, dynamic: call}
    att&ck: [T1059.005]
    stemma/stated-by: [T1059.005]
  features:
    - or:
      - command: wscript *.vbs|*.vbe|*e:vbs*
      - command: mshta vbscript:*
---
rule:
  meta:
    name: run text as script code
    namespace: execution
    scopes: {static: instruction, dynamic: call}
    att&ck: [T1059]
  features:
    - or:
      - or: [api: Invoke-Expression, api: iex, api: ExecuteGlobal]
      - string: /(^|[|;(] *)iex( *[($]| *$)/i
      - string: /\b(eval|exec) *\(.{0,30}(atob|unescape|b64decode|fromCharCode|decompress)/i
---
rule:
  meta:
    name: pipe a download into an interpreter
    namespace: execution
    scopes: {static: file, dynamic: call}
    att&ck: [T1059, T1105]
    stemma/tasks: [download]
  features:
    - and:
      - or:
        - string: /(curl|wget) [^|]*\| *(sudo +)?(/bin/)?((ba|da)?sh|python3?|perl)\b/
        - string: /(iex|invoke-expression)\b.*(downloadstring|invoke-webrequest|invoke-restmethod)/i
        - string: /(downloadstring|invoke-webrequest|invoke-restmethod).*\| *(iex|invoke-expression)/i
      - not: [match: data call]
---
# Sandboxes log LdrLoadDll and LdrGetProcedureAddress for Windows's own work in every process.
rule:
  meta:
    name: look up library functions at run time
    namespace: execution
    scopes: {static: function, dynamic: call}
    att&ck: [T1129]
  features:
    - or:
      - or: [api: GetProcAddress, api: dlopen, api: dlsym, api: ctypes::CDLL, api: ctypes::WinDLL, api: ctypes::windll]
      - instruction:
        - or: [api: LoadLibrary, api: LoadLibraryEx, api: LdrLoadDll, api: LdrGetProcedureAddress]
---
# Impacket's wmiexec has each command's output written to such a file.
rule:
  meta:
    name: use WMI
    namespace: execution
    scopes: {static: function, dynamic: call}
    att&ck: [T1047]
    stemma/stated-by: [T1047]
  features:
    - or:
      - or: [api: System.Management.ManagementObjectSearcher::ctor, api: System.Management.ManagementClass::ctor,
          api: IWbemServices_ExecQuery, api: IWbemServices_ExecMethod, api: Get-WmiObject, api: Get-CimInstance,
          api: Invoke-WmiMethod, api: wmi::WMI, api: IWbemServices_ExecQueryAsync, api: IWbemServices_ExecMethodAsync,
          api: WMI_ExecQuery, api: WMI_ExecMethod]
      - bytes: 11 F8 90 45 3A 1D D0 11 89 1F 00 AA 00 4B 2E 24 = CLSID WbemLocator
      - and:
        - or:
          - string: /^root\\+cimv2|winmgmts:|\bwmic(\.exe)?"? +[a-z/]/i
          - string: /select .* from Win32_/i
        - not: [match: data call]
      - command: wmic *
      - command: get-wmiobject|invoke-wmimethod|set-wmiinstance|register-wmievent|wmiexec*
      - call:
        - and:
          - or: [api: CoCreateInstance, api: CoCreateInstanceEx]
          - string: /4590F811-1D3A-11D0-891F-00AA004B2E24/i
      - command: scrcons -embedding
      - command: '> \\127.0.0.1\admin$\__*'
---
rule:
  meta:
    name: start services
    namespace: execution
    scopes: {static: function, dynamic: call}
    att&ck: [T1569.002]
    stemma/tasks: [serviceManip]
    stemma/stated-by: [T1569.002]
  features:
    - or:
      - or: [api: StartService, api: System.ServiceProcess.ServiceController::Start, api: Start-Service]
      - command: sc|net start
      - command: start-service
      - command: systemctl start|restart
---
# Runtimes end their own process with TerminateProcess(GetCurrentProcess()).
rule:
  meta:
    name: end processes
    namespace: execution
    scopes: {static: function, dynamic: span of calls}
    stemma/tasks: [procTerm]
  features:
    - or:
      - and:
        - or: [api: TerminateProcess, api: NtTerminateProcess, api: ZwTerminateProcess]
        - or:
          - instruction: [api: OpenProcess]
          - call:
            - and:
              - or: [api: OpenProcess, api: NtOpenProcess]
              - number: 1 = PROCESS_TERMINATE
      - and:
        - api: TerminateProcess
        - not:
          - or: [api: GetCurrentProcess, match: own process]
      - basic block:
        - and:
          - or: [api: kill, api: killpg]
          - or: [number: 9 = SIGKILL, number: 15 = SIGTERM]
      - call:
        - and:
          - or: [api: kill, api: pidfd_send_signal]
          - or:
            - string: SIGKILL
            - string: SIGTERM
      - or: [api: System.Diagnostics.Process::Kill, api: os.Process::Kill, api: std::process::Child::kill,
          api: Stop-Process]
      - api: os::kill
      - command: taskkill -f|-im|-pid
      - command: pkill|killall|tskill|stop-process *
      - command: wmic process delete|terminate
---
rule:
  meta:
    name: capture the output of a program it starts
    namespace: execution
    scopes: {static: function, dynamic: span of calls}
    stemma/tasks: [createProc]
  features:
    - or:
      - and:
        - or: [api: CreatePipe, api: NtCreateNamedPipeFile]
        - match: process launch
      - and:
        - or: [api: pipe, api: pipe2]
        - api: dup2
        - match: process launch
      - or: [api: popen, api: _popen, api: _wpopen,
          property/write: System.Diagnostics.ProcessStartInfo::RedirectStandardOutput, api: os/exec.Cmd::Output,
          api: os/exec.Cmd::CombinedOutput, api: os/exec.Cmd::StdoutPipe, api: std::process::Command::output]
      - or: [api: subprocess::check_output, api: subprocess::getoutput, api: subprocess::PIPE]
---
rule:
  meta:
    name: run code from memory that it allocated
    namespace: execution
    scopes: {static: function, dynamic: unsupported}
    att&ck: [T1620]
  features:
    - and:
      - match: make memory both writable and executable
      - or: [api: VirtualAlloc, api: VirtualAllocExNuma, api: NtAllocateVirtualMemory, api: mmap, api: mmap64]
      - or:
        - api: CreateThread
        - api: EnumSystemLocales
        - api: EnumChildWindows
        - api: CreateFiber
        - api: CallWindowProc
        - api: QueueUserAPC
        - api: System.Runtime.InteropServices.Marshal::GetDelegateForFunctionPointer
        - and:
          - characteristic: indirect call
          - or: [api: memcpy, api: memmove, api: RtlMoveMemory, mnemonic: movsb]
---
rule:
  meta:
    name: run JScript
    namespace: execution
    scopes: {static: file, dynamic: call}
    att&ck: [T1059.007]
    stemma/stated-by: [T1059.007]
  features:
    - or:
      - command: wscript *.js|*.jse|*e:jscript
      - command: mshta|rundll32 javascript:*
---
rule:
  meta:
    name: run Python
    namespace: execution
    scopes: {static: file, dynamic: call}
    att&ck: [T1059.006]
    stemma/tasks: [createProc]
    stemma/stated-by: [T1059.006]
  features:
    - command: python -c|*.py|*.pyc|*.pyw
---
rule:
  meta:
    name: run an AutoIt or AutoHotkey script
    namespace: execution
    scopes: {static: file, dynamic: call}
    att&ck: [T1059.010]
    stemma/stated-by: [T1059.010]
  features:
    - command: autoit*|autohotkey* *.au3|*.a3x|*.ahk
---
rule:
  meta:
    name: run a command in a container
    namespace: execution
    scopes: {static: file, dynamic: call}
    att&ck: [T1609]
    stemma/stated-by: [T1609]
  features:
    - command: docker|kubectl|podman exec
---
rule:
  meta:
    name: run commands through a SQL server
    namespace: execution
    scopes: {static: file, dynamic: call}
    att&ck: [T1505.001]
  features:
    - and:
      - string: /\b(xp_cmdshell|sp_OACreate|sp_procoption|sp_addextendedproc)\b|clr enabled/i
      - not: [match: data call]
---
rule:
  meta:
    name: drive Office through COM
    namespace: execution
    scopes: {static: file, dynamic: call}
    att&ck: [T1559.001]
  features:
    - or:
      - command: excel|winword|outlook|powerpnt -embedding
      - and:
        - string: /(ComObject|CreateObject|ActiveXObject)[ (]+["']?(Excel|Word|Outlook)\.Application/i
        - not: [match: data call]
