rule:
  meta:
    name: connect to network shares
    namespace: lateral-movement
    scopes: {static: function, dynamic: call}
    att&ck: [T1021.002]
  features:
    - or:
      - or: [api: WNetAddConnection2, api: WNetAddConnection3, api: WNetUseConnection, api: NetUseAdd]
      - command: net use \\* !-delete !-del !-d
      - command: new-smbmapping
      - command: new-psdrive \\*
---
rule:
  meta:
    name: reach other machines' administrative shares
    namespace: lateral-movement
    scopes: {static: file, dynamic: call}
    att&ck: [T1021.002]
    stemma/stated-by: [T1021.002]
  features:
    - and:
      - string: /\\\\[^\\ ]+\\(admin\$|ipc\$|[cd]\$)/i
      - not: [match: data call]
---
rule:
  meta:
    name: run commands on other machines
    namespace: lateral-movement
    scopes: {static: file, dynamic: call}
    att&ck: [T1021]
  features:
    - or:
      - command: psexec|sc|at \\*
      - command: wmic -node call
      - command: schtasks -s -create|-run
      - command: invoke-wmimethod -computername
---
rule:
  meta:
    name: turn on Remote Desktop
    namespace: lateral-movement
    scopes: {static: file, dynamic: call}
    att&ck: [T1021.001]
  features:
    - or:
      - and:
        - match: registry change
        - string: /fDenyTSConnections/i
      - command: wmic rdtoggle
      - command: netsh firewall|advfirewall *remote*desktop*|localport=3389
      - and:
        - match: registry change
        - string: /RDP-Tcp\\+(PortNumber|UserAuthentication)|fSingleSessionPerUser/i
---
rule:
  meta:
    name: log in to other machines by SSH
    namespace: lateral-movement
    scopes: {static: function, dynamic: call}
    att&ck: [T1021.004]
    stemma/stated-by: [T1021.004]
  features:
    - or:
      - or: [api: libssh2_userauth_password_ex, api: ssh_userauth_password, api: golang.org/x/crypto/ssh::Dial,
          api: paramiko::SSHClient]
      - command: sshpass -p
      - command: ssh|plink|scp *@*|*stricthostkeychecking=no
---
rule:
  meta:
    name: spread through removable drives
    namespace: lateral-movement
    scopes: {static: function, dynamic: call}
    att&ck: [T1091]
    stemma/stated-by: [T1091]
  features:
    - and:
      - string: /autorun\.inf$|^\[autorun\]/i
      - match: file change
---
rule:
  meta:
    name: log on with a stolen hash or ticket
    namespace: lateral-movement
    scopes: {static: file, dynamic: call}
    att&ck: [T1550]
    stemma/stated-by: [T1550, T1550.002, T1550.003]
  features:
    - or:
      - command: '* sekurlsa::pth*|kerberos::ptt*'
      - command: '* ptt|asktgt|s4u -ticket|-ptt'
      - command: '* -hashes *@*'
      - command: invoke-smbexec|invoke-wmiexec|invoke-thehash
---
rule:
  meta:
    name: copy files to other machines
    namespace: lateral-movement
    scopes: {static: function, dynamic: call}
    att&ck: [T1570]
    stemma/stated-by: [T1570]
  features:
    - or:
      - command: copy|xcopy|robocopy|copy-item|move \\*$\*|\\*$
      - command: psexec -c
      - command: copy-item -tosession
      - call:
        - and:
          - match: file change
          - string: /^\\\\[^\\.?]+[^\\]*\\(admin|[cd])\$\\.*\.(exe|dll|bat|ps1)$/i
---
rule:
  meta:
    name: run commands through PsExec or its like
    namespace: lateral-movement
    scopes: {static: function, dynamic: call}
    att&ck: [T1569.002, T1021.002]
  features:
    - or:
      - command: psexec \\*
      - command: psexesvc|remcomsvc|smbexec*
      - call:
        - and:
          - match: file change
          - string: /\\(PSEXESVC|RemComSvc|PAExec-[^\\]*)\.exe$/i
      - and:
        - match: registry change
        - string: /\\Services\\(PSEXESVC|RemComSvc|BTOBTO)\\/i
---
rule:
  meta:
    name: use Windows Remote Management
    namespace: lateral-movement
    scopes: {static: file, dynamic: call}
    att&ck: [T1021.006]
    stemma/stated-by: [T1021.006]
  features:
    - or:
      - command: invoke-command|enter-pssession -computername|-cn|-session
      - command: enter-pssession|enable-psremoting|wsmprovhost|winrshost|evil-winrm
      - command: winrs -r|-remote
      - command: winrm quickconfig|qc|invoke
---
rule:
  meta:
    name: drive programs through DCOM
    namespace: lateral-movement
    scopes: {static: file, dynamic: call}
    att&ck: [T1021.003]
    stemma/stated-by: [T1021.003]
  features:
    - or:
      - and:
        - string: /MMC20\.Application|GetTypeFrom(ProgID|CLSID)\([^,)]+, *['"$]|9BA05972-F6A8-11CF-A442-00A0C90A8F39.*ShellExecute/i
        - not: [match: data call]
      - command: invoke-dcom|dcomexec*
      - command: mmc -embedding
---
rule:
  meta:
    name: connect through Remote Desktop
    namespace: lateral-movement
    scopes: {static: function, dynamic: call}
    att&ck: [T1021.001]
    stemma/stated-by: [T1021.001]
  features:
    - or:
      - command: mstsc -v|*.rdp
      - command: xfreerdp -v
      - command: cmdkey -generic:termsrv*
      - command: sharprdp
      - and:
        - match: registry change
        - string: /Terminal Server Client\\+Servers\\/i
---
rule:
  meta:
    name: take over a Remote Desktop session
    namespace: lateral-movement
    scopes: {static: file, dynamic: call}
    att&ck: [T1563.002]
    stemma/stated-by: [T1563.002]
  features:
    - or:
      - command: tscon *
      - command: mstsc -shadow
      - and:
        - string: /\btscon(\.exe)? +\d+ +/dest/i
        - not: [match: data call]
---
rule:
  meta:
    name: share a folder
    namespace: lateral-movement
    scopes: {static: function, dynamic: call}
    att&ck: [T1021.002]
  features:
    - or:
      - api: NetShareAdd
      - command: net share *=*
      - command: new-smbshare
