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
    - or:
      - and:
        - or:
          - string: /\\Programs\\+Startup($|\\)/i
          - basic block:
            - and:
              - or: [api: SHGetFolderPath, api: SHGetSpecialFolderPath]
              - or: [number: 7 = CSIDL_STARTUP, number: 0x18 = CSIDL_COMMON_STARTUP]
        - or: [match: file change, api: CreateShortcut]
      - command: copy|xcopy|move|copy-item|> *\programs\startup*
      - and:
        - match: registry change
        - string: /Shell Folders\\+(Common )?Startup$/i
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
        - match: registry change
        - string: /\\Services\\.*\\(ImagePath|ServiceDll)$|^ServiceDll$/i
      - command: sc create
      - command: new-service
      - command: nssm install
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
      - command: sc config|delete|failure|sdset
      - command: set-service
      - and:
        - match: registry change
        - string: /\\Services\\[^\\]+\\(FailureCommand|FailureActions)$/i
      - and:
        - match: registry change
        - string: /\\Services\\[^\\]+\\Security\\Security$/i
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
      - command: insmod *.ko
      - command: sc create kernel|type=kernel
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
        - match: file change
        - string: /\\(Windows|System32)\\Tasks\\\w/i
      - command: schtasks -create|-change
      - command: register-scheduledtask|new-scheduledtask*|set-scheduledtask
      - and:
        - match: registry change
        - string: /Schedule\\TaskCache\\Tree\\[^\\]+\\Id$/i
      - call:
        - and:
          - or: [api: CoCreateInstance, api: CoCreateInstanceEx]
          - string: /0F87369F-A4E5-4CFC-BD3E-73E6154572DD|148BD52A-A2AB-11CE-B11F-00AA00530503/i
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
    - or:
      - and:
        - string: /__FilterToConsumerBinding|(CommandLine|ActiveScript)EventConsumer/i
        - not: [match: data call]
      - command: mofcomp *.mof
      - command: scrcons -embedding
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
    att&ck: [T1136]
    stemma/stated-by: [T1136, T1136.001, T1136.002]
  features:
    - or:
      - or: [api: NetUserAdd, api: New-LocalUser]
      - command: net user|users -add
      - command: useradd|adduser|new-localuser|new-aduser *
      - command: dsadd user
      - and:
        - string: />> */etc/passwd/i
        - not: [match: data call]
      - and:
        - match: registry change
        - string: /\\SAM\\Domains\\Account\\Users\\Names\\/i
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
      - command: net group|localgroup -add
      - command: net user -active*|-expires|-passwordchg
      - command: usermod -*g*|-p
      - command: chpasswd|add-localgroupmember|add-adgroupmember|add-domaingroupmember|set-adaccountpassword|set-localuser|set-aduser|set-adaccountcontrol|rename-localuser|enable-localuser|add-domainobjectacl
      - command: wmic useraccount set|rename
      - command: setspn -a|-s
      - command: dsmod user|group
      - command: '* lsadump::setntlm*|lsadump::changentlm*'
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
      - match: file copy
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
---
rule:
  meta:
    name: schedule a job with at
    namespace: persistence
    scopes: {static: unsupported, dynamic: call}
    att&ck: [T1053.002]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1053.002]
  features:
    - command: at *:*|now|-f
---
rule:
  meta:
    name: put a script in a web server's folder
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1505.003]
    stemma/tasks: [maintPersist]
  features:
    - or:
      - call:
        - and:
          - match: file change
          - string: /\\(inetpub\\wwwroot|HttpProxy|webapps|htdocs)\\.*\.(aspx?|ashx|jsp|php)$|^/var/www/.*\.(php|jsp)$/i
      - command: copy|xcopy|copy-item|> *\wwwroot\*.asp*|*\wwwroot\*.jsp|/var/www/*.php
---
rule:
  meta:
    name: add a module to a web server
    namespace: persistence
    scopes: {static: file, dynamic: call}
    att&ck: [T1505.004]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1505.004]
  features:
    - or:
      - command: appcmd install|add module
      - command: new-webglobalmodule|new-webmanagedmodule
---
rule:
  meta:
    name: add an agent to a mail server
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1505.002]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1505.002]
  features:
    - or:
      - command: install-transportagent|enable-transportagent
      - call:
        - and:
          - match: file change
          - string: /\\TransportRoles\\(Shared\\agents\.config|agents\\.*\.dll)$/i
---
rule:
  meta:
    name: start through a logon script
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1037.001]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1037.001]
  features:
    - and:
      - match: registry change
      - string: /\bUserInitMprLogonScript\b/i
---
rule:
  meta:
    name: start through a file association
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1546.001]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1546.001]
  features:
    - or:
      - and:
        - match: registry change
        - string: /\\(exe|txt|bat|com|html?|reg)file\\+shell\\+open\\+command/i
      - command: assoc|ftype .*=*|*file=*
---
rule:
  meta:
    name: start as the screen saver
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1546.002]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1546.002]
  features:
    - and:
      - match: registry change
      - string: /\bSCRNSAVE\.EXE/i
---
rule:
  meta:
    name: start as a helper of netsh
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1546.007]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1546.007]
  features:
    - or:
      - and:
        - match: registry change
        - string: /\\Microsoft\\+NetSh(\\|$)/i
      - command: netsh add helper
---
rule:
  meta:
    name: start in place of an accessibility tool
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1546.008]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1546.008]
  features:
    - or:
      - and:
        - match: registry change
        - string: /Execution Options\\+(sethc|utilman|osk|magnify|narrator|displayswitch|atbroker)\.exe/i
      - call:
        - and:
          - match: file change
          - string: /\\System32\\(sethc|utilman|osk|magnify|narrator|displayswitch|atbroker)\.exe$/i
      - command: copy|move|ren|takeown|icacls|copy-item *sethc.exe|*utilman.exe|*\osk.exe
      - command: cmd|powershell sethc.exe|utilman.exe|osk.exe
---
rule:
  meta:
    name: have its DLL loaded when programs start others
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1546.009]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1546.009]
  features:
    - and:
      - match: registry change
      - string: /\bAppCertDlls\b/i
---
rule:
  meta:
    name: install a compatibility shim
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1546.011]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1546.011]
  features:
    - or:
      - and:
        - match: registry change
        - string: /AppCompatFlags\\+(InstalledSDB|Custom)\\/i
      - command: sdbinst *.sdb
---
rule:
  meta:
    name: add to PowerShell's profile
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1546.013]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1546.013]
  features:
    - or:
      - and:
        - match: file change
        - string: /PowerShell\\([^\\]*\\)?(\w+\.\w+_)?profile\.ps1$/i
      - command: add-content|set-content|> $profile*
---
rule:
  meta:
    name: have the Local Security Authority load a package
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1547]
    stemma/tasks: [maintPersist]
  features:
    - or:
      - api: AddSecurityPackage
      - and:
        - match: registry change
        - string: /\\Lsa\\+(OSConfig\\+)?(Security|Authentication) Packages|\\NTDS\\+LsaDbExtPt/i
      - command: '* misc::memssp*'
---
rule:
  meta:
    name: start as a time provider
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1547.003]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1547.003]
  features:
    - and:
      - match: registry change
      - string: /W32Time\\+TimeProviders\\.*DllName/i
---
rule:
  meta:
    name: start as a port monitor
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1547.010]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1547.010]
  features:
    - or:
      - api: AddMonitor
      - and:
        - match: registry change
        - string: /Control\\+Print\\+Monitors\\.*Driver$/i
---
rule:
  meta:
    name: start as a print processor
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1547.012]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1547.012]
  features:
    - or:
      - api: AddPrintProcessor
      - and:
        - match: registry change
        - string: /\\Print Processors\\.*Driver$/i
---
rule:
  meta:
    name: start through another key that Windows runs
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1547.001]
    stemma/tasks: [maintPersist]
  features:
    - and:
      - match: registry change
      - string: /Session Manager\\+BootExecute|NT\\+CurrentVersion\\+Windows\\+(Load|Run)$|ShellServiceObjectDelayLoad\\|Command Processor\\+AutoRun/i
---
rule:
  meta:
    name: start with Office
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1137]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1137]
  features:
    - or:
      - and:
        - match: registry change
        - string: /\\Office test\\+Special|\\Outlook\\+WebView\\.*URL|\\Office\\.*\\Addins\\.*LoadBehavior/i
      - call:
        - and:
          - match: file change
          - string: /\\(Word\\STARTUP|XLSTART|Microsoft\\AddIns)\\[^~\\]+$|\\VbaProject\.OTM$/i
---
rule:
  meta:
    name: install a browser extension
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1176.001]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1176.001]
  features:
    - or:
      - and:
        - match: registry change
        - string: /\bExtensionInstallForcelist\b|Browser Helper Objects\\/i
      - command: chrome|msedge|brave -load-extension
---
rule:
  meta:
    name: have .NET programs load a profiler
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1574.012]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1574.012]
  features:
    - or:
      - and:
        - match: registry change
        - string: /\bCOR(ECLR)?_PROFILER(_PATH)?\b/i
      - command: setx|set cor_profiler*|cor_enable_profiling*
---
rule:
  meta:
    name: plant a DLL that programs load by name
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1574.001]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1574.001]
  features:
    - call:
      - and:
        - match: file change
        - string: /\\(version|wlbsctrl|wbemcomn|oci|TSMSISrv|TSVIPSrv|ualapi|WptsExtensions|dwmapi|cryptbase|uxtheme|winmm|msimg32|secur32|amsi|fxsst|phoneinfo|mpclient)\.dll$/i
---
rule:
  meta:
    name: make a service load other code
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1574]
    stemma/tasks: [maintPersist]
  features:
    - or:
      - and:
        - match: registry change
        - string: /\bServerLevelPluginDll\b|\\Services\\[^\\]+\\Performance\\Library$|\\MSDTC\\+MTxOCI\\+Oracle/i
      - command: dnscmd -serverlevelplugindll
---
rule:
  meta:
    name: start as a launch agent or daemon
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1543]
    stemma/tasks: [maintPersist]
  features:
    - or:
      - and:
        - match: file change
        - string: //Library/Launch(Agents|Daemons)//i
      - command: launchctl load|bootstrap
---
rule:
  meta:
    name: add a udev rule
    namespace: persistence
    scopes: {static: function, dynamic: call}
    att&ck: [T1546.017]
    stemma/tasks: [maintPersist]
    stemma/stated-by: [T1546.017]
  features:
    - or:
      - call:
        - and:
          - match: file change
          - string: /^/(etc|lib|usr/lib)/udev/rules\.d//i
      - command: '> */udev/rules.d/*'
---
rule:
  meta:
    name: keep the machine from sleeping
    namespace: persistence
    scopes: {static: file, dynamic: call}
    att&ck: [T1653]
    stemma/stated-by: [T1653]
  features:
    - command: powercfg -change|-x|-hibernate|-h|-setacvalueindex
