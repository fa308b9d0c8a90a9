# A command or path in one of these calls' arguments is only text: nothing was run or opened.
rule:
  meta:
    name: data call
    lib: true
    scopes: {static: unsupported, dynamic: call}
  features:
    - or: [api: read, api: write, api: pread64, api: recv, api: recvfrom, api: send, api: sendto, api: fgets,
        api: fputs, api: fwrite, api: puts, api: printf, api: strlen, api: strcmp, api: strstr, api: memcpy,
        api: ReadFile, api: NtReadFile, api: NtWriteFile, api: InternetReadFile, api: ReadProcessMemory,
        api: WriteProcessMemory, api: NtReadVirtualMemory, api: NtWriteVirtualMemory, api: NtMapViewOfSection,
        api: LoadString, api: WriteConsole, api: DrawTextEx, api: CryptHashData, api: RtlDecompressBuffer,
        api: RegQueryValueEx, api: NtQueryValueKey, api: RegEnumValue]
---
# Only scripts and bytecode suit every system. In a script, a word such as "send" is seldom a call of the C library.
rule:
  meta:
    name: script
    lib: true
    scopes: {static: function, dynamic: unsupported}
  features:
    - and: [os: windows, os: linux]
---
rule:
  meta:
    name: registry change
    lib: true
    scopes: {static: function, dynamic: call}
  features:
    - or:
      - or: [api: RegSetValue, api: RegSetValueEx, api: RegSetKeyValue, api: NtSetValueKey, api: ZwSetValueKey,
          api: RtlWriteRegistryValue, api: SHSetValue, api: Microsoft.Win32.RegistryKey::SetValue,
          api: Microsoft.Win32.Registry::SetValue, api: golang.org/x/sys/windows/registry.Key::setValue, api: RegWrite,
          api: Set-ItemProperty, api: New-ItemProperty, api: winreg::SetValueEx, api: winreg::SetValue]
      - command: reg add|import
      - command: set-itemproperty
---
rule:
  meta:
    name: file write
    lib: true
    scopes: {static: function, dynamic: call}
  features:
    - or: [api: WriteFile, api: WriteFileEx, api: NtWriteFile, api: ZwWriteFile, api: System.IO.File::WriteAllBytes,
        api: System.IO.File::WriteAllText, api: System.IO.File::WriteAllLines, api: System.IO.File::AppendAllText,
        api: System.IO.File::Create, api: os::WriteFile, api: os::Create, api: io/ioutil::WriteFile,
        api: java.io.FileOutputStream::ctor, api: java.io.FileWriter::ctor, api: java.nio.file.Files::write,
        api: java.nio.file.Files::writeString, api: java.nio.file.Files::newOutputStream,
        api: java.nio.file.Files::newBufferedWriter, api: std::fs::write, api: std::fs::File::write,
        api: os::CreateTemp, api: java.io.FileOutputStream::write, api: Set-Content, api: Add-Content, api: Out-File,
        api: SaveToFile, api: CreateTextFile, api: writeFileSync, api: creat, api: creat64, api: write_text,
        api: write_bytes]
---
# fwrite alone is no sign of it: compilers use fwrite for messages to stderr.
rule:
  meta:
    name: file change
    lib: true
    scopes: {static: function, dynamic: call}
  features:
    - or:
      - match: file write
      - match: file copy
      - match: file move
      - or: [api: symlink, api: symlinkat]
      - and:
        - or: [api: fopen, api: fopen64]
        - or: [api: fwrite, api: fputs, string: 'w', string: 'a', string: 'wb', string: 'a+']
      - basic block:
        - and:
          - or: [api: fopen, api: fopen64]
          - or: [bytes: 61 00 = mode a, bytes: 77 00 = mode w, bytes: 77 62 00 = mode wb]
      - basic block:
        - and:
          - or: [api: open, api: open64, api: openat]
          - or: [number: 0x41, number: 0x42, number: 0x241, number: 0x242, number: 0x401, number: 0x441, number: 0x442]
      - call:
        - and:
          - or: [api: open, api: openat]
          - or: [string: O_WRONLY, string: O_RDWR]
---
rule:
  meta:
    name: file read
    lib: true
    scopes: {static: function, dynamic: call}
  features:
    - or:
      - or: [api: ReadFile, api: ReadFileEx, api: NtReadFile, api: ZwReadFile, api: System.IO.File::ReadAllBytes,
          api: System.IO.File::ReadAllText, api: System.IO.File::ReadAllLines, api: System.IO.File::OpenRead,
          api: java.io.FileInputStream::ctor, api: java.io.FileReader::ctor, api: java.nio.file.Files::readAllBytes,
          api: java.nio.file.Files::readAllLines, api: java.nio.file.Files::readString, api: java.nio.file.Files::lines,
          api: java.nio.file.Files::newInputStream, api: java.nio.file.Files::newBufferedReader, api: os::ReadFile,
          api: io/ioutil::ReadFile, api: std::fs::read, api: std::fs::File::read, api: std::fs::File::read_to_end,
          api: std::fs::File::read_to_string, api: java.io.FileInputStream::read, api: Get-Content, api: readFileSync,
          api: fread, api: fread_unlocked, api: __fread_chk, api: read_text, api: read_bytes]
      - and:
        - or: [api: fopen, api: fopen64]
        - or: [api: fgets, api: fgets_unlocked, api: __fgets_chk, api: getline, api: __getdelim, api: fscanf,
            api: __isoc99_fscanf]
      - and: [api: std::fs::OpenOptions::open, api: std::io::Read::read]
      - and:
        - or: [api: os::Open, api: os::OpenFile]
        - or: [api: os.File::Read, api: os.File::ReadAt, api: io::ReadAll, api: io/ioutil::ReadAll,
            api: bufio::NewReader, api: bufio::NewScanner]
      - and:
        - or: [os: linux, os: android, os: macos]
        - or: [api: open, api: open64, api: __open_2]
        - or: [api: read, api: __read_chk]
---
rule:
  meta:
    name: process launch
    lib: true
    scopes: {static: function, dynamic: call}
  features:
    - or:
      - and:
        - string: /^WScript\.Shell$/i
        - or: [api: Run, api: Exec]
      - and:
        - api: Shell
        - string: /(^|= *|call )Shell[ (]/i
      - or: [api: CreateProcess, api: CreateProcessInternal, api: CreateProcessAsUser, api: CreateProcessWithToken,
          api: CreateProcessWithLogon, api: NtCreateUserProcess, api: WinExec, api: ShellExecute, api: ShellExecuteEx,
          api: _wsystem, api: _popen, api: _wpopen, api: _spawnv, api: _wspawnv, api: system, api: popen, api: execl,
          api: execlp, api: execle, api: execv, api: execvp, api: execvpe, api: execve, api: execveat, api: fexecve,
          api: posix_spawn, api: posix_spawnp, api: System.Diagnostics.Process::Start, api: os/exec::Command,
          api: os/exec::CommandContext, api: os::StartProcess, api: syscall::Exec, api: syscall::ForkExec,
          api: std::process::Command::spawn, api: std::process::Command::output, api: java.lang.Runtime::exec,
          api: java.lang.ProcessBuilder::start, api: Start-Process, api: execSync]
      - or: [api: subprocess::run, api: subprocess::call, api: subprocess::check_call, api: subprocess::check_output,
          api: subprocess::getoutput, api: os::startfile, api: os::spawnl, api: os::spawnv, api: pty::spawn,
          api: spawnSync, api: execFile, api: RtlCreateUserProcess]
---
rule:
  meta:
    name: shell name
    lib: true
    scopes: {static: function, dynamic: call}
  features:
    - or:
      - string: /(^|[\\" ])cmd(\.exe"?( |$)|"? +/[ckq])/i
      - string: /^%?comspec%?$/i
      - string: /^(/usr)?/bin/(ba|da|a|z)?sh( |$)/
---
rule:
  meta:
    name: suspended launch
    lib: true
    scopes: {static: basic block, dynamic: call}
  features:
    - or:
      - and:
        - or: [api: CreateProcess, api: CreateProcessInternal, api: CreateProcessAsUser]
        - or: [number: 4 = CREATE_SUSPENDED, number: 0xC, number: 0x14, number: 0x80004, number: 0x8000004,
            number: 0x800000C]
---
rule:
  meta:
    name: remote write
    lib: true
    scopes: {static: function, dynamic: call}
  features:
    - or: [api: WriteProcessMemory, api: NtWriteVirtualMemory, api: ZwWriteVirtualMemory,
        api: NtWow64WriteVirtualMemory64]
---
# In a run, CreateThread is logged as NtCreateThreadEx too.
rule:
  meta:
    name: remote thread
    lib: true
    scopes: {static: function, dynamic: call}
  features:
    - or:
      - and:
        - or: [api: CreateRemoteThread, api: CreateRemoteThreadEx, api: RtlCreateUserThread]
        - not: [match: own process]
      - instruction:
        - or: [api: NtCreateThreadEx, api: ZwCreateThreadEx]
      - and: [api: NtCreateThreadEx, characteristic: other process]
---
rule:
  meta:
    name: own process
    lib: true
    scopes: {static: unsupported, dynamic: call}
  features:
    - or: [number: 0xFFFFFFFF, number: 0xFFFFFFFFFFFFFFFF]
---
rule:
  meta:
    name: context change
    lib: true
    scopes: {static: function, dynamic: call}
  features:
    - or: [api: SetThreadContext, api: Wow64SetThreadContext, api: NtSetContextThread, api: ZwSetContextThread]
---
rule:
  meta:
    name: network input
    lib: true
    scopes: {static: function, dynamic: call}
  features:
    - or: [match: receive data from a socket, match: read an HTTP response, api: SSL_read]
---
rule:
  meta:
    name: network output
    lib: true
    scopes: {static: function, dynamic: call}
  features:
    - or: [match: send data through a socket, api: SSL_write, api: HttpSendRequest, api: HttpSendRequestEx,
        api: InternetWriteFile, api: WinHttpSendRequest, api: WinHttpWriteData]
---
rule:
  meta:
    name: pause
    lib: true
    scopes: {static: function, dynamic: call}
  features:
    - or: [api: Sleep, api: SleepEx, api: NtDelayExecution, api: usleep, api: nanosleep, api: clock_nanosleep,
        api: System.Threading.Thread::Sleep, api: time::Sleep, api: Start-Sleep, api: asyncio::sleep]
---
rule:
  meta:
    name: cipher
    lib: true
    scopes: {static: function, dynamic: call}
  features:
    - or: [match: encrypt data with a system library, match: use the AES cipher,
        match: use the ChaCha or Salsa20 cipher, match: use the RC4 cipher]
---
rule:
  meta:
    name: raw disk
    lib: true
    scopes: {static: function, dynamic: call}
  features:
    - or:
      - string: /\\PhysicalDrive/i
      - string: /\\Device\\Harddisk[0-9%]+\\(DR|Partition0)/i
      - string: /^/dev/([shv]d[a-z]|xvd[a-z]|nvme\dn\d|mmcblk\d|mtdblock\d)/
---
rule:
  meta:
    name: resource load
    lib: true
    scopes: {static: function, dynamic: span of calls}
  features:
    - or:
      - and:
        - or: [api: FindResource, api: FindResourceEx]
        - or: [api: LoadResource, api: LockResource]
        - api: SizeofResource
      - api: System.Reflection.Assembly::GetManifestResourceStream
---
rule:
  meta:
    name: registry removal
    lib: true
    scopes: {static: function, dynamic: call}
  features:
    - or:
      - or: [api: RegDeleteKey, api: RegDeleteKeyEx, api: RegDeleteValue, api: RegDeleteTree, api: NtDeleteKey,
          api: NtDeleteValueKey, api: SHDeleteKey, api: Microsoft.Win32.RegistryKey::DeleteValue,
          api: Remove-ItemProperty, api: winreg::DeleteValue, api: winreg::DeleteKey]
      - command: reg delete
      - command: remove-itemproperty
---
# Hashes and checksums also XOR in a loop, but they shift or multiply.
rule:
  meta:
    name: xor loop
    lib: true
    scopes: {static: basic block, dynamic: unsupported}
  features:
    - and:
      - characteristic: tight loop
      - characteristic: nzxor
      - not:
        - or: [mnemonic: shr, mnemonic: shl, mnemonic: sar, mnemonic: rol, mnemonic: ror, mnemonic: imul, mnemonic: mul,
            mnemonic: lsl, mnemonic: lsr, mnemonic: sete, mnemonic: setne, number: 0xFFFFFFFF]
---
rule:
  meta:
    name: file copy
    lib: true
    scopes: {static: function, dynamic: call}
  features:
    - or: [api: CopyFile, api: CopyFileEx, api: CopyFile2, api: CopyFileTransacted, api: copy_file_range,
        api: System.IO.File::Copy, api: std::fs::copy, api: java.nio.file.Files::copy, api: Copy-Item,
        api: shutil::copy, api: shutil::copy2, api: shutil::copytree]
---
rule:
  meta:
    name: file move
    lib: true
    scopes: {static: function, dynamic: call}
  features:
    - or: [api: MoveFile, api: MoveFileEx, api: MoveFileWithProgress, api: ReplaceFile, api: _wrename, api: rename,
        api: java.nio.file.Files::move, api: renameat, api: renameat2, api: System.IO.File::Move, api: os::Rename,
        api: std::fs::rename, api: java.io.File::renameTo, api: Move-Item, api: Rename-Item,
        api: MoveFileWithProgressTransacted, api: shutil::move, api: os::replace]
