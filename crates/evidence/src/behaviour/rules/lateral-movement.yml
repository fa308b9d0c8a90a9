rule:
  meta:
    name: connect to network shares
    namespace: lateral-movement
    scopes: {static: function, dynamic: call}
    att&ck: [T1021.002]
  features:
    - or:
      - or: [api: WNetAddConnection2, api: WNetAddConnection3, api: WNetUseConnection, api: NetUseAdd]
      - and:
        - string: /\bnet1?(\.exe)? +use .*\\\\/i
        - not: [match: data call]
---
rule:
  meta:
    name: reach other machines' administrative shares
    namespace: lateral-movement
    scopes: {static: file, dynamic: call}
    att&ck: [T1021.002, T1570]
    stemma/stated-by: [T1021.002]
  features:
    - and:
      - string: /\\\\[^\\]+\\(admin\$|ipc\$)/i
      - not: [match: data call]
---
rule:
  meta:
    name: run commands on other machines
    namespace: lateral-movement
    scopes: {static: file, dynamic: call}
    att&ck: [T1021, T1047]
    stemma/stated-by: [T1021.006]
  features:
    - and:
      - string: /\bpsexec(64)?(\.exe)?"? .*\\\\|wmic.* /node:.* call +create|Invoke-Command.* -ComputerName|\bwinrs(\.exe)? +[-/]r:/i
      - not: [match: data call]
---
rule:
  meta:
    name: turn on Remote Desktop
    namespace: lateral-movement
    scopes: {static: file, dynamic: call}
    att&ck: [T1021.001, T1112]
  features:
    - and:
      - match: registry change
      - string: /fDenyTSConnections/i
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
      - or: [api: libssh2_userauth_password_ex, api: ssh_userauth_password, api: golang.org/x/crypto/ssh::Dial]
      - and:
        - string: /\bsshpass +-p|\bssh .*StrictHostKeyChecking=no/
        - not: [match: data call]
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
