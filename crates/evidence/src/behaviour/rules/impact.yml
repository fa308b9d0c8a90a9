rule:
  meta:
    name: delete shadow copies or backups
    namespace: impact
    scopes: {static: file, dynamic: call}
    att&ck: [T1490]
    stemma/stated-by: [T1490]
  features:
    - or:
      - command: vssadmin delete|resize
      - command: wmic shadowcopy delete
      - command: wbadmin delete
      - command: diskshadow delete
      - and:
        - string: /Win32_ShadowCopy.*(delete|remove-)/i
        - not: [match: data call]
---
rule:
  meta:
    name: turn off system recovery
    namespace: impact
    scopes: {static: file, dynamic: call}
    att&ck: [T1490]
  features:
    - or:
      - and:
        - match: registry change
        - string: /SystemRestore\\+DisableSR/i
      - command: bcdedit recoveryenabled no|off
      - command: bcdedit ignoreallfailures
      - command: reagentc -disable
      - command: disable-computerrestore
---
rule:
  meta:
    name: encrypt files
    namespace: impact
    scopes: {static: function, dynamic: span of calls}
    att&ck: [T1486]
    stemma/tasks: [createModifyFiles]
    stemma/stated-by: [T1486, E1486]
  features:
    - and:
      - match: cipher
      - or:
        - and: [match: file read, match: file change]
        - and:
          - match: file write
          - or: [api: SetFilePointerEx, api: SetEndOfFile, match: file move]
        - match: list files
---
rule:
  meta:
    name: demand a ransom
    namespace: impact
    scopes: {static: file, dynamic: file}
    att&ck: [T1486]
  features:
    - and:
      - string: /files (have been|are|were|has been) (\w+ )?(encrypted|locked)|(decrypt|recover|restore) (all )?your (files|data)/i
      - string: /bitcoin|\bBTC\b|\.onion|tor browser|ransom|decrypt(or|ion (key|tool|software))/i
---
rule:
  meta:
    name: leave decryption instructions
    namespace: impact
    scopes: {static: function, dynamic: call}
    att&ck: [T1486]
  features:
    - string: /(how.?to.?(decrypt|recover|restore)|decrypt.?(instruction|my.?files)|(restore|recover).?(my|your).?files|readme.?(for|to).?decrypt)[\w-]*\.(txt|html?|hta)$/i
---
rule:
  meta:
    name: free files that other programs hold open
    namespace: impact
    scopes: {static: function, dynamic: span of calls}
    att&ck: [T1489]
  features:
    - and:
      - api: RmRegisterResources
      - or: [api: RmShutdown, api: TerminateProcess]
---
rule:
  meta:
    name: stop services
    namespace: impact
    scopes: {static: function, dynamic: call}
    att&ck: [T1489]
    stemma/tasks: [serviceManip]
    stemma/stated-by: [T1489]
  features:
    - or:
      - and:
        - or: [api: ControlService, api: ControlServiceEx]
        - number: 1 = SERVICE_CONTROL_STOP
      - or: [api: System.ServiceProcess.ServiceController::Stop, api: Stop-Service]
      - command: sc|net|systemctl|service stop
      - command: stop-service
      - command: sc config disabled|start=disabled
---
rule:
  meta:
    name: name database and backup programs to stop
    namespace: impact
    scopes: {static: file, dynamic: unsupported}
    att&ck: [T1489]
  features:
    - and:
      - 4 or more:
        - string: /^sqlservr|^mssql/i
        - string: /^veeam/i
        - string: /^backupexec/i
        - string: /^oracle(\.exe)?$|^ocssd/i
        - string: /^msexchange/i
        - string: /^dbsnmp/i
        - string: /^sqbcoreservice/i
        - string: /^thebat/i
      - or: [match: end processes, match: stop services]
---
rule:
  meta:
    name: stop virtual machines
    namespace: impact
    scopes: {static: file, dynamic: call}
    att&ck: [T1489]
  features:
    - and:
      - string: /esxcli vm process kill|vmsvc/power\.off/
      - not: [match: data call]
---
rule:
  meta:
    name: overwrite a disk or its boot record
    namespace: impact
    scopes: {static: function, dynamic: call}
    att&ck: [T1561.002]
    stemma/stated-by: [T1561.001, T1561.002, F0014]
  features:
    - or:
      - and:
        - match: raw disk
        - or:
          - api: WriteFile
          - api: NtWriteFile
          - and:
            - or: [api: open, api: open64]
            - api: write
          - string: O_WRONLY
      - and:
        - api: DeviceIoControl
        - or: [number: 0x7C100 = IOCTL_DISK_DELETE_DRIVE_LAYOUT, number: 0x7C054 = IOCTL_DISK_SET_DRIVE_LAYOUT_EX]
      - and:
        - string: /\bdd .*if=/dev/(zero|u?random) .*of=/dev/([shv]d|nvme|mmc|mtd)/
        - not: [match: data call]
---
rule:
  meta:
    name: lock or dismount a volume
    namespace: impact
    scopes: {static: basic block, dynamic: call}
  features:
    - and:
      - or: [api: DeviceIoControl, api: NtFsControlFile]
      - or: [number: 0x90018 = FSCTL_LOCK_VOLUME, number: 0x90020 = FSCTL_DISMOUNT_VOLUME]
---
rule:
  meta:
    name: destroy files in bulk
    namespace: impact
    scopes: {static: file, dynamic: call}
    att&ck: [T1485]
    stemma/stated-by: [T1485]
  features:
    - and:
      - string: '/\brm +-[rf]{2} +(--no-preserve-root|/\*?( |$))|\bcipher(\.exe)? +/w:|\bformat(\.com)? +[a-z]: .*/[qy]|\b(del|rmdir)( +/[sfq])+ +[a-z]:\\(\*|$)/i'
      - not: [match: data call]
---
rule:
  meta:
    name: shut down or restart the machine
    namespace: impact
    scopes: {static: function, dynamic: call}
    att&ck: [T1529]
    stemma/stated-by: [T1529]
  features:
    - or:
      - or: [api: ExitWindowsEx, api: InitiateSystemShutdown, api: InitiateSystemShutdownEx, api: InitiateShutdown,
          api: NtShutdownSystem, api: Restart-Computer, api: Stop-Computer]
      - and:
        - api: reboot
        - not: [match: script]
      - command: shutdown -r|-s|-h|-p|now
      - command: reboot|poweroff|halt|restart-computer|stop-computer
---
rule:
  meta:
    name: crash the system on purpose
    namespace: impact
    scopes: {static: function, dynamic: call}
    att&ck: [T1529]
  features:
    - or:
      - and: [api: NtRaiseHardError, api: RtlAdjustPrivilege]
      - api: RtlSetProcessIsCritical
      - and:
        - string: /echo [bc] *> */proc/sysrq-trigger/
        - not: [match: data call]
---
rule:
  meta:
    name: change the desktop wallpaper
    namespace: impact
    scopes: {static: basic block, dynamic: call}
    att&ck: [T1491.001]
    stemma/stated-by: [T1491.001]
  features:
    - and: [api: SystemParametersInfo, number: 0x14 = SPI_SETDESKWALLPAPER]
---
rule:
  meta:
    name: mine cryptocurrency
    namespace: impact
    scopes: {static: file, dynamic: call}
    att&ck: [T1496.001]
    stemma/stated-by: [T1496, T1496.001, B0018]
  features:
    - string: /stratum\+(tcp|ssl)://|--donate-level|"mining\.subscribe"|\b(supportxmr\.com|minexmr\.com|nanopool\.org|moneroocean\.stream)/i
---
rule:
  meta:
    name: flood a target with traffic
    namespace: impact
    scopes: {static: file, dynamic: unsupported}
    att&ck: [T1498.001]
    stemma/stated-by: [T1498, T1498.001]
  features:
    - and:
      - 2 or more:
        - string: /udp.?flood/i
        - string: /syn.?flood/i
        - string: /http.?flood/i
        - string: /(ack|tcp|icmp).?flood/i
        - string: /slowloris/i
      - match: send data through a socket
---
rule:
  meta:
    name: change the hosts file
    namespace: impact
    scopes: {static: function, dynamic: call}
    att&ck: [T1565.001]
    stemma/tasks: [redirNwTraffic]
  features:
    - or:
      - and:
        - match: file change
        - string: /\\drivers\\+etc\\+hosts$|^/etc/hosts$/i
      - and:
        - string: />> *\S*[\\/]etc[\\/]hosts\b/i
        - not: [match: data call]
---
rule:
  meta:
    name: delete user accounts
    namespace: impact
    scopes: {static: function, dynamic: call}
    att&ck: [T1531]
    stemma/stated-by: [T1531]
  features:
    - or:
      - or: [api: NetUserDel, api: Remove-LocalUser]
      - command: net user -del*
      - command: userdel|deluser|remove-localuser|remove-aduser *
---
rule:
  meta:
    name: show a notice at logon
    namespace: impact
    scopes: {static: function, dynamic: call}
    att&ck: [T1491.001]
  features:
    - and:
      - match: registry change
      - string: /\bLegalNotice(Text|Caption)\b/i
---
rule:
  meta:
    name: encrypt a drive with Windows's own tool
    namespace: impact
    scopes: {static: file, dynamic: call}
    att&ck: [T1486]
  features:
    - or:
      - command: manage-bde -on
      - command: enable-bitlocker
