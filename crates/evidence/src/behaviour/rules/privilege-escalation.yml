rule:
  meta:
    name: change its token's privileges
    namespace: privilege-escalation
    scopes: {static: function, dynamic: call}
    att&ck: [T1134]
  features:
    - or: [api: AdjustTokenPrivileges, api: RtlAdjustPrivilege, api: NtAdjustPrivilegesToken]
---
rule:
  meta:
    name: ask for the right to debug any process
    namespace: privilege-escalation
    scopes: {static: function, dynamic: call}
    att&ck: [T1134]
  features:
    - or:
      - string: SeDebugPrivilege
      - basic block:
        - and: [api: RtlAdjustPrivilege, number: 20 = SE_DEBUG_PRIVILEGE]
      - api: System.Diagnostics.Process::EnterDebugMode
---
rule:
  meta:
    name: act with another user's token
    namespace: privilege-escalation
    scopes: {static: function, dynamic: call}
    att&ck: [T1134.001]
    stemma/stated-by: [T1134.001]
  features:
    - or:
      - api: ImpersonateLoggedOnUser
      - api: ImpersonateNamedPipeClient
      - and:
        - or: [api: DuplicateToken, api: DuplicateTokenEx]
        - api: SetThreadToken
      - command: '* token::elevate*'
      - command: invoke-tokenmanipulation|get-system
      - and:
        - string: /echo \w+ *> *\\\\\.\\pipe\\/i
        - not: [match: data call]
---
rule:
  meta:
    name: start a program as another user
    namespace: privilege-escalation
    scopes: {static: function, dynamic: call}
    att&ck: [T1134.002]
    stemma/tasks: [createProc]
    stemma/stated-by: [T1134.002]
  features:
    - or:
      - or: [api: CreateProcessAsUser, api: CreateProcessWithToken, api: CreateProcessWithLogon]
      - command: runas -user|-netonly|-savecred
---
rule:
  meta:
    name: give a new process a false parent
    namespace: privilege-escalation
    scopes: {static: basic block, dynamic: call}
    att&ck: [T1134.004]
    stemma/stated-by: [T1134.004]
  features:
    - and: [api: UpdateProcThreadAttribute, number: 0x20000 = PROC_THREAD_ATTRIBUTE_PARENT_PROCESS]
---
rule:
  meta:
    name: ask to run as administrator
    namespace: privilege-escalation
    scopes: {static: function, dynamic: call}
  features:
    - or:
      - and:
        - string: /^runas$/i
        - or: [api: ShellExecute, api: ShellExecuteEx, property/write: System.Diagnostics.ProcessStartInfo::Verb]
      - and:
        - string: /-Verb +RunAs/i
        - not: [match: data call]
---
rule:
  meta:
    name: bypass User Account Control
    namespace: privilege-escalation
    scopes: {static: file, dynamic: call}
    att&ck: [T1548.002]
    stemma/stated-by: [T1548.002]
  features:
    - or:
      - and:
        - match: registry change
        - string: /Classes\\+(ms-settings|mscfile)\\+shell\\+open\\+command/i
      - string: /3E5FC7F9-9A51-4367-9063-A120244FBEC7|Elevation:Administrator!new:\{3AD05575/i
      - and:
        - match: registry change
        - string: /Classes\\+(Folder|exefile|Launcher\.SystemSettings|AppX\w+)\\+shell\\+(open|runas)\\+command|Classes\\+ms-settings\\+CurVer|^HK(CU|EY_CURRENT_USER)\\Environment\\windir$/i
      - and:
        - string: /^"?[a-z]:\\Windows \\System32\\/i
        - not: [match: data call]
---
rule:
  meta:
    name: turn off User Account Control
    namespace: privilege-escalation
    scopes: {static: function, dynamic: call}
    att&ck: [T1548.002, T1112]
  features:
    - and:
      - match: registry change
      - string: /\b(EnableLUA|ConsentPromptBehaviorAdmin)\b/i
---
rule:
  meta:
    name: switch to another user id
    namespace: privilege-escalation
    scopes: {static: function, dynamic: call}
  features:
    - or: [api: setuid, api: seteuid, api: setreuid, api: setresuid]
---
rule:
  meta:
    name: make a program run as its owner
    namespace: privilege-escalation
    scopes: {static: basic block, dynamic: call}
    att&ck: [T1548.001]
    stemma/stated-by: [T1548.001]
  features:
    - or:
      - and:
        - or: [api: chmod, api: fchmod, api: fchmodat]
        - or: [number: 0x9ED = 04755, number: 0x9FF = 04777, number: 0xDED = 06755]
      - and:
        - string: /\bchmod +([ug]?\+s|[46]7[57][157]) /
        - not: [match: data call]
---
rule:
  meta:
    name: change who may use sudo
    namespace: privilege-escalation
    scopes: {static: function, dynamic: call}
    att&ck: [T1548.003]
    stemma/stated-by: [T1548.003]
  features:
    - or:
      - and:
        - match: file change
        - string: /^/etc/sudoers/
      - and:
        - string: /(>|tee -a) */etc/sudoers/
        - not: [match: data call]
---
rule:
  meta:
    name: break out of a container
    namespace: privilege-escalation
    scopes: {static: file, dynamic: call}
    att&ck: [T1611]
    stemma/stated-by: [T1611]
  features:
    - and:
      - string: /nsenter .*(-t|--target) +1 |> *\S*/release_agent|docker run .*-v +/://
      - not: [match: data call]
