rule:
  meta:
    name: start at logon through a Run key
    namespace: persistence
    scopes: {static: file, dynamic: call}
    att&ck: [T1547.001]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1547.001, F0012]
  features:
    - and:
      - string: /\\CurrentVersion\\+(Policies\\+Explorer\\+)?Run(Once|OnceEx|Services)?($|[\\"' ])/i
      - match: registry change
---
rule:
  meta:
    name: start at logon from the Startup folder
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1547.001]
    stemma/tasks: [maintPersist]
  features:
    - and:
      - or:
        - string: /\\Programs\\+Startup($|\\)/i
        - basic block:
          - and:
            - or: [api: SHGetFolderPath, api: SHGetSpecialFolderPath]
            - or: [number: 7 = CSIDL_STARTUP, number: 0x18 = CSIDL_COMMON_STARTUP]
      - or: [match: file change, api: CreateShortcut]
---
rule:
  meta:
    name: start through Winlogon
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1547.004]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1547.004]
  features:
    - and:
      - match: registry change
      - or:
        - string: /\\Winlogon(\\|"? +/v +)(Shell|Userinit|Notify)\b/i
        - and:
          - string: /\\Winlogon$/i
          - string: /^(Shell|Userinit)$/i
---
rule:
  meta:
    name: start through Active Setup
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1547.014]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1547.014]
  features:
    - and:
      - match: registry change
      - string: /Active Setup\\Installed Components/i
      - string: /StubPath/i
---
rule:
  meta:
    name: have its DLL loaded into every program
    namespace: persistence
    scopes: {static: file, dynamic: call}
    att&ck: [T1546.010]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1546.010]
  features:
    - and:
      - match: registry change
      - string: /(^|[\\ ])AppInit_DLLs/i
---
rule:
  meta:
    name: start in place of another program
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1546.012]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1546.012]
  features:
    - and:
      - match: registry change
      - string: /Image File Execution Options|SilentProcessExit/i
      - string: /\bDebugger\b|MonitorProcess/i
---
rule:
  meta:
    name: register a COM server for the user
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1546.015]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1546.015]
  features:
    - and:
      - match: registry change
      - string: /(HKCU|CURRENT_USER|S-1-5-21[-\d]+|^Software).*Classes\\CLSID\\.*\\InprocServer32/i
---
rule:
  meta:
    name: install a service
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1543.003]
    stemma/tasks: [serviceManip, maintPersist]
  features:
    - or:
      - or: [api: CreateService, api: New-Service]
      - and:
        - string: /\bsc(\.exe)?"? +(\\\\\S+ +)?create /i
        - not: [match: data call]
      - and:
        - match: registry change
        - string: /\\Services\\.*\\(ImagePath|ServiceDll)$|^ServiceDll$/i
---
rule:
  meta:
    name: change or remove services
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1543.003]
    stemma/tasks: [serviceManip]
  features:
    - or:
      - or: [api: ChangeServiceConfig, api: ChangeServiceConfig2, api: DeleteService, api: Set-Service]
      - and:
        - string: /\bsc(\.exe)?"? +(config|delete) /i
        - not: [match: data call]
---
rule:
  meta:
    name: load a driver or kernel module
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1547.006]
    stemma/stated-by: [T1547.006]
  features:
    - or:
      - or: [api: NtLoadDriver, api: ZwLoadDriver, api: FilterLoad, api: init_module, api: finit_module]
      - and:
        - api: CreateService
        - string: /\.sys$/i
      - and:
        - string: /\binsmod +\S+\.ko|\bcreate .*type= *kernel/i
        - not: [match: data call]
---
rule:
  meta:
    name: schedule a task
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1053.005]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1053.005]
  features:
    - or:
      - or: [api: NetScheduleJobAdd, api: Register-ScheduledTask, api: RegisterTaskDefinition]
      - bytes: 9F 36 87 0F E5 A4 FC 4C BD 3E 73 E6 15 45 72 DD = CLSID TaskScheduler
      - and:
        - string: /schtasks.*[-/]create\b/i
        - not: [match: data call]
      - and:
        - match: file change
        - string: /\\(Windows|System32)\\Tasks\\\w/i
---
rule:
  meta:
    name: start through a WMI event
    namespace: persistence
    scopes: {static: file, dynamic: call}
    att&ck: [T1546.003]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1546.003]
  features:
    - and:
      - string: /__FilterToConsumerBinding|(CommandLine|ActiveScript)EventConsumer/i
      - not: [match: data call]
---
rule:
  meta:
    name: add a cron job
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1053.003]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1053.003]
  features:
    - or:
      - and:
        - match: file change
        - string: /^/etc/cron|^/var/spool/cron/
      - and:
        - string: /\| *crontab +-( |$)|\bcrontab +[/$]|> *(/etc/cron|/var/spool/cron)/
        - not: [match: data call]
---
rule:
  meta:
    name: install a systemd service
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1543.002]
    stemma/tasks: [maintPersist, serviceManip]
    stemma/stated-by: [T1543.002]
  features:
    - or:
      - and:
        - match: file change
        - string: //systemd/(system|user)/.*\.(service|timer)$/
      - and:
        - string: /systemctl (--user )?enable [-\w%$]|> *\S*/systemd/(system|user)//
        - not: [match: data call]
---
rule:
  meta:
    name: start at boot through an init script
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1037.004]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1037.004]
  features:
    - or:
      - and:
        - match: file change
        - string: /^/etc/(rc\.local|rc\.d/|rc\d\.d/|init\.d/)/
      - and:
        - string: /> */etc/(rc\.local|init\.d/)|update-rc\.d \S+ defaults|chkconfig --add/
        - not: [match: data call]
---
rule:
  meta:
    name: add to a shell's startup files
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1546.004]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1546.004]
  features:
    - or:
      - and:
        - match: file change
        - string: //\.(bashrc|bash_profile|zshrc|profile)$|^/etc/profile/
      - and:
        - string: />> *"?\S*(/\.bashrc|/\.bash_profile|/\.zshrc|/\.profile|/etc/profile)/
        - not: [match: data call]
---
rule:
  meta:
    name: start with the Linux desktop
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1547.013]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1547.013]
  features:
    - and:
      - string: /\.config/autostart|/etc/xdg/autostart/
      - match: file change
---
rule:
  meta:
    name: add an SSH key for later access
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1098.004]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1098.004]
  features:
    - or:
      - and:
        - match: file change
        - string: /\.ssh/authorized_keys/
      - and:
        - string: /> *"?\S*authorized_keys/
        - not: [match: data call]
---
# The dynamic loader looks for this file in every process.
rule:
  meta:
    name: preload a library into every program
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1574.006]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1574.006]
  features:
    - or:
      - and:
        - match: file change
        - string: /etc/ld.so.preload
      - and:
        - string: /> */etc/ld\.so\.preload/
        - not: [match: data call]
---
rule:
  meta:
    name: create user accounts
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1136.001]
    stemma/stated-by: [T1136.001]
  features:
    - or:
      - or: [api: NetUserAdd, api: New-LocalUser]
      - and:
        - string: /\bnet1?(\.exe)? +user .* /add|\buseradd +-\w+ \S|^useradd \w+$|>> */etc/passwd/i
        - not: [match: data call]
---
rule:
  meta:
    name: change accounts or their groups
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1098]
    stemma/stated-by: [T1098]
  features:
    - or:
      - or: [api: NetLocalGroupAddMembers, api: NetGroupAddUser, api: NetUserSetInfo, api: NetUserChangePassword,
          api: Add-LocalGroupMember]
      - and:
        - string: /\bnet1?(\.exe)? +(local)?group .* /add|\busermod +-a?G|\| *chpasswd/i
        - not: [match: data call]
---
rule:
  meta:
    name: copy itself elsewhere
    namespace: persistence
    scopes: {static: function, dynamic: span of calls}
    stemma/tasks: [createModifyFiles]
  features:
    - and:
      - or:
        - instruction: [api: GetModuleFileName]
        - string: /proc/self/exe
        - property/read: System.Reflection.Assembly::Location
        - property/read: System.Windows.Forms.Application::ExecutablePath
        - api: ScriptFullName
      - match: copy files
---
rule:
  meta:
    name: run commands sent to a web page
    namespace: persistence
    scopes: {static: instruction, dynamic: unsupported}
    att&ck: [T1505.003]
    stemma/tasks: [exeArbitCmds, shell]
    stemma/stated-by: [T1505.003]
  features:
    - string: /\b(eval|system|passthru|shell_exec|exec) *\( *(base64_decode *\( *)?(\$_(POST|GET|REQUEST)|request(\.getParameter|\.Item|\.Form)? *[\[(])/i
